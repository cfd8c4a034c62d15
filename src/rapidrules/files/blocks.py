"""A text file of any size, a block of whole rows at a time. A `RulesError` follows the file's name."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from rapidrules.errors import RulesError
from rapidrules.files import delimited
from rapidrules.files.decoding import not_encoded
from rapidrules.files.dialects import Dialect, as_standard
from rapidrules.files.formats import GZIP
from rapidrules.files.layout import Layout
from rapidrules.files.options import FileOptions
from rapidrules.files.tidying import tidy_blocks
from rapidrules.tables.messages import next_quietly

BLOCK_BYTES = 16 << 20
LONGEST_ROW = 64 << 20  # past this, a row is the rest of the file behind a stray quote
NEAR_BYTES = 16 << 10  # in a file with quotes, some cell closes this near to any place


@contextmanager
def unzipped(path: str) -> Iterator[Any]:
    with open(path, "rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP) else file


def pieces(path: str, encoding: str, size: int, skip: int = 0) -> Iterator[bytes]:
    """The text as UTF-8, after its first `skip` bytes, cut anywhere."""
    with unzipped(path) as file:
        recoded = not delimited.is_utf8(encoding)
        source = io.TextIOWrapper(file, encoding, newline="") if recoded else file
        try:
            while piece := source.read(size):
                data = piece.encode() if isinstance(piece, str) else piece
                if skip < len(data):
                    yield data[skip:]
                skip = max(skip - len(data), 0)
        except UnicodeError:
            raise not_encoded(encoding) from None


def line_blocks(path: str, encoding: str) -> Iterator[tuple[bytes, int]]:
    """Whole lines, with the number of the first."""
    data, line = b"", 1
    for piece in pieces(path, encoding, BLOCK_BYTES):
        data += piece
        if cut := _line_start(data, len(data) - 1):
            yield data[:cut], line
            data, line = data[cut:], line + delimited.count_lines(data, 0, cut)
    if data:
        yield data, line


def delimited_blocks(path: str, options: FileOptions) -> Iterator[pa.Table]:
    """The rows of `read_delimited`, in at least one table."""
    try:
        layout, start = delimited.layout_of(_head(path, options.encoding), options.header)

        def again() -> Iterator[pa.Table]:
            return _quietly(tidy_blocks(_split(path, options.encoding, layout, start), layout.names, None))

        yield from tidy_blocks(_split(path, options.encoding, layout, start), layout.names, again)
    except UnicodeError:
        raise not_encoded(options.encoding) from None


def _quietly(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    while (table := next_quietly(tables)[0]) is not None:
        yield table


def _head(path: str, encoding: str) -> bytes:
    head = b""
    for piece in pieces(path, encoding, delimited.HEAD_BYTES):
        head += piece
        if delimited.count_lines(head, delimited.HEAD_BYTES, len(head)) > 2 or len(head) > LONGEST_ROW:
            return head[: _line_start(head, len(head) - 1)] or head
    return head


def _split(path: str, encoding: str, layout: Layout, start: int) -> Iterator[pa.Table]:
    data, line = b"", layout.line
    for piece in pieces(path, encoding, BLOCK_BYTES, start):
        data += piece
        delimited.check_no_nul(data, line)
        if cut := _end_of_block(data, layout.dialect):
            yield delimited.split_rows(data, layout, slice(0, cut), line)
            data, line = data[cut:], line + delimited.count_lines(data, 0, cut)
        elif len(data) > LONGEST_ROW:
            raise RulesError(
                f"the row on line {line:,} runs on for megabytes. Look for a quote that is never closed."
            )
    yield delimited.split_rows(data, layout, slice(0, delimited.end_of_rows(data, 0, layout)), line)


def _end_of_block(data: bytes, dialect: Dialect) -> int:
    """The start of a row, or 0. What follows it holds any footer, in case the file ends here."""
    standard = as_standard(data, dialect)
    cut = _line_start(standard, len(standard) - 2 * delimited.TAIL_BYTES)
    while (opened := _open_quote(standard, cut, dialect.separator)) is not None:
        cut = _line_start(standard, opened)
    if standard is data or not cut:
        return cut
    return len(data) - sum(map(len, data.splitlines(keepends=True)[len(standard[:cut].splitlines()) :]))


def _line_start(data: bytes, at: int) -> int:
    """Of the line that holds the byte `at`."""
    if at <= 0:
        return 0
    at -= data[at - 1 : at + 1] == b"\r\n"
    feed = data.rfind(b"\n", 0, at)
    return max(feed, data.rfind(b"\r", feed + 1, at)) + 1


def _open_quote(data: bytes, stop: int, separator: str) -> int | None:
    """Where the quoted cell that is open at `stop` begins. The quote of 5" nail opens none."""
    if data.find(b'"', 0, stop) < 0:
        return None
    edge = re.escape(separator).encode() + rb"\r\n"
    # Whatever came before it, no cell is open after a lone quote that follows plain text.
    closed = re.compile(rb'[^"%b]"(?=[^"])' % edge).search(data, max(stop - NEAR_BYTES, 0), stop)
    cells = re.compile(rb'(?:[^"]++|(?<=[^%b])"|"(?:[^"]++|"")*+")*+' % edge)
    found = cells.match(data, closed.end() if closed else 0, stop)
    return found.end() if found and found.end() < stop else None
