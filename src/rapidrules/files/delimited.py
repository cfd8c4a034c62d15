"""CSV and TSV as a table in which every cell is text."""

import codecs
import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.errors import RulesError, shown
from rapidrules.files.decoding import not_encoded
from rapidrules.files.dialects import Dialect, as_standard
from rapidrules.files.end_rows import FOOTER_ROWS, NOTE, warn_of_footer
from rapidrules.files.layout import Layout, find_layout
from rapidrules.files.options import ChooseColumns, FileOptions
from rapidrules.files.splitting import split_cells, split_some
from rapidrules.files.tidying import columns_to_tidy, tidy, tidy_some
from rapidrules.tables.buffers import count_byte, matches, select
from rapidrules.tables.messages import count, warn

HEAD_BYTES = 1 << 20
TAIL_BYTES = 4 << 10  # holds any footer
WIDE_TEXT_NULS = 0.2  # UTF-16 read as UTF-8 has a NUL beside each Latin letter, digit and separator

_REST_OF_TWO_LINES = re.compile(rb"(?:[^\r\n]*[\r\n]*){2}")


def read_delimited(data: bytes, options: FileOptions, choose: ChooseColumns | None = None) -> pa.Table:
    """An empty cell is null. The message of a `RulesError` follows the file's name."""
    try:
        if not is_utf8(options.encoding):
            data = data.decode(options.encoding).encode()
        layout, start = layout_of(data, options.header)
        rows = slice(start, end_of_rows(data, start, layout))
        chosen = choose([name for name in layout.names if name]) if choose else None
        if chosen is not None and (table := _read_some(data, layout, rows, chosen)) is not None:
            return table
        table = split_rows(data, layout, rows, layout.line)
    except UnicodeError:
        raise not_encoded(options.encoding) from None
    return tidy(table, layout.names)


def _read_some(data: bytes, layout: Layout, rows: slice, chosen: Collection[str]) -> pa.Table | None:
    """The quick way. None if the other columns could make any difference."""
    names, dialect = layout.names, layout.dialect
    quoted = _is_quoted(data, dialect, rows)
    if len(names) < 2 or dialect.padded or _needs_rewriting(data, dialect, quoted):
        return None
    only = columns_to_tidy(names, chosen)
    table = split_some(memoryview(data)[rows], len(names), dialect.separator, only, quoted)
    return None if table is None else tidy_some(table, names)


def _is_quoted(data: bytes, dialect: Dialect, rows: slice) -> bool:
    return dialect.single_quotes or data.find(b'"', rows.start, rows.stop) >= 0


def _needs_rewriting(data: bytes, dialect: Dialect, quoted: bool) -> bool:
    return bool(dialect.gap) or dialect.single_quotes or (quoted and (dialect.padded or b"\\" in data))


def is_utf8(encoding: str) -> bool:
    try:
        "".encode(encoding)  # unlike a look-up, this refuses codecs that are not for text
    except LookupError:
        raise RulesError(f"there is no encoding {encoding!r}. Try --encoding cp1252 or utf-16.") from None
    return codecs.lookup(encoding).name == "utf-8"


def layout_of(data: bytes, header: bool) -> tuple[Layout, int]:
    """With the byte at which the rows begin."""
    mark = len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8)
    layout = find_layout(_head(data, mark), header)
    return layout, mark + layout.start


def _head(data: bytes, start: int) -> str:
    """Whole lines, so a header and a row however long they are."""
    more = _REST_OF_TWO_LINES.match(data, HEAD_BYTES)
    head = data[start : more.end() if more else None].decode()
    if head.count("\0") > WIDE_TEXT_NULS * len(head) and "\0" in head.rstrip("\0"):
        raise UnicodeError
    check_no_nul(data, 1)
    return head


def check_no_nul(data: bytes, line: int) -> None:
    if (nul := data.find(b"\0")) >= 0:
        raise RulesError(
            f"line {line + count_lines(data, 0, nul):,} holds a NUL byte, so the file may be damaged. "
            "Remove the byte, or export the file again."
        )


def end_of_rows(data: bytes, start: int, layout: Layout) -> int:
    """Before the blank lines at the end, and any lines of notes, which have too few cells to be rows."""
    lines = data[max(start, len(data) - TAIL_BYTES) :].rstrip(b"\r\n\x1a").splitlines(keepends=True)
    end = max(start, len(data) - TAIL_BYTES) + sum(map(len, lines))
    separator, width = layout.dialect.separator.encode(), len(layout.names)
    cut = at = end
    for before, line in reversed(list(pairwise(lines))[-FOOTER_ROWS:]):
        n_cells = as_standard(line, layout.dialect).count(separator) + 1
        if line.strip() and (n_cells >= width or line.count(b'"') % 2):
            break
        at -= len(line)
        text = line.decode().strip(' "\r\n')
        if NOTE.match(text) or (text and n_cells == 1 and not before.strip()):
            cut = at
    if cut == end or data.count(b'"', start, cut) % 2:  # the lines may be the end of a quoted cell
        return end
    warn_of_footer(data[cut:end].decode().strip())
    return cut


def split_rows(data: bytes, layout: Layout, rows: slice, line: int) -> pa.Table:
    """Any block of whole rows, which begins on `line`. It needs nothing from the blocks before it."""
    keys = [str(position) for position in range(len(layout.names))]
    body = memoryview(data)[rows]
    if not re.search(rb"\S", body):
        return pa.Table.from_arrays([pa.nulls(0, pa.string())] * len(keys), names=keys)
    dialect = layout.dialect
    quoted = _is_quoted(data, dialect, rows)
    if _needs_rewriting(data, dialect, quoted):
        body = memoryview(as_standard(bytes(body), dialect))
    ragged = []

    def skip_if_blank(row: Any) -> str:
        text = row.text.replace(dialect.separator, "").strip(' \t\x1a\xa0"')
        if not text or re.fullmatch(r"[-=+]{3,}", text):
            return "skip"
        ragged.append(row)
        return "error"

    try:
        table = split_cells(body, len(keys), dialect.separator, multiline=quoted, if_ragged=skip_if_blank)
    except pa.ArrowInvalid as error:
        if ragged:
            raise _ragged(ragged[0], bytes(body), layout, line) from None
        if "UTF8" in str(error):
            raise UnicodeError from None
        if "straddl" in str(error):
            raise RulesError("a row runs on for megabytes. Look for a quote that is never closed.") from None
        raise
    if quoted:
        _check_quotes(table, body, dialect.separator)
    if dialect.padded:
        return pa.Table.from_arrays([pc.utf8_trim_whitespace(cells) for cells in table.columns], names=keys)
    return table


def _check_quotes(table: pa.Table, body: memoryview, separator: str) -> None:
    """A stray quote swallows the lines up to the next, or to the end, and may still make a whole row."""
    last = (table.num_rows and table.column(table.num_columns - 1)[-1].as_py()) or ""
    written = last.replace('"', '""').encode()
    if re.search(r"[\r\n]", last) and body[-len(written) - 1 :] == b'"' + written:
        raise RulesError(f"the quote before {shown(last)} is never closed. Close or remove it.")
    for position, cells in enumerate(table.columns if table.num_columns > 1 else []):
        if not count_byte(cells, "\n"):
            continue
        after = table.num_columns - 1 - position
        for cell in select(cells, matches(cells, rf"(?s)\n.*[{separator}]|[{separator}].*\n"))[:1000]:
            counts = [line.count(separator) for line in cell.as_py().split("\n")]
            if counts == [after, *[after + position] * (len(counts) - 2), position]:
                warn(
                    f"One quoted cell holds what look like {len(counts):,} rows: {shown(cell.as_py())}. "
                    "If they are rows, remove the stray quotes."
                )
                return


def count_lines(data: bytes, start: int, stop: int) -> int:
    return data.count(b"\n", start, stop) or data.count(b"\r", start, stop)


def _ragged(row: Any, body: bytes, layout: Layout, line: int) -> RulesError:
    found = re.search(rb"(?<![^\r\n])%b(?![^\r\n])" % re.escape(row.text.encode()[:HEAD_BYTES]), body)
    where = f"line {line + count_lines(body, 0, found.start()):,}" if found else "a row"
    way_out = f"Mend or remove it, and quote any cell that holds {layout.dialect.separator!r}."
    if layout.dialect.gap:
        way_out = "Where spaces part the cells, write NA in an empty one, and quote one that holds a space."
    elif re.search(r"[\r\n]", row.text) and row.text.count('"') % 2:
        way_out = "A quote in it is never closed. Close or remove it."
    elif row.actual_columns < row.expected_columns:
        way_out = f"Mend or remove it: an empty cell needs its {layout.dialect.separator!r} too."
    return RulesError(
        f"{where} has {count(row.actual_columns, 'cell')} where {row.expected_columns} are expected: "
        f"{shown(row.text)}. {way_out}"
    )
