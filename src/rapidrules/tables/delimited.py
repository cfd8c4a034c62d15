"""CSV and TSV as a table in which every cell is text."""

import codecs
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rapidrules.errors import RulesError
from rapidrules.tables.layout import Layout, find_layout
from rapidrules.tables.messages import count, shown
from rapidrules.tables.options import FileOptions
from rapidrules.tables.tidying import tidy

HEAD_BYTES = 1 << 20  # holds the header and some rows of a table with tens of thousands of columns
BLOCK_BYTES = 4 << 20
BLOCK_BYTES_PER_COLUMN = 8 << 10  # wide rows need larger blocks, or each column comes in tiny pieces
WIDE_TEXT_NULS = 0.2  # UTF-16 read as UTF-8 has a NUL beside each Latin letter, digit and separator


def read_delimited(data: bytes, options: FileOptions) -> pa.Table:
    """An empty cell is null. The message of a `RulesError` follows the file's name."""
    encoding = options.encoding
    try:
        if codecs.lookup(encoding).name != "utf-8":
            data = data.decode(encoding).encode()
        data = data.removeprefix(codecs.BOM_UTF8)
        head = codecs.getincrementaldecoder("utf-8")().decode(data[:HEAD_BYTES], len(data) <= HEAD_BYTES)
    except LookupError:
        raise RulesError(f"there is no encoding {encoding!r}. Try --encoding cp1252 or utf-16.") from None
    except UnicodeError:
        raise _not_encoded(encoding) from None
    if (nul := data.find(b"\0")) >= 0:
        if head.count("\0") > WIDE_TEXT_NULS * len(head) and "\0" in head.rstrip("\0"):
            raise _not_encoded(encoding)
        raise RulesError(
            f"line {_line_at(data, nul):,} holds a NUL byte, so the file may be damaged. "
            "Remove the byte, or export the file again."
        )
    layout = find_layout(head, options.header)
    return tidy(_split(data, layout, encoding), layout.names)


def _not_encoded(encoding: str) -> RulesError:
    return RulesError(
        f"it is not {encoding} text. Name its encoding with --encoding, such as cp1252 or utf-16."
    )


def _split(data: bytes, layout: Layout, encoding: str) -> pa.Table:
    keys = [str(position) for position in range(len(layout.names))]
    body: Any = memoryview(data)[layout.start :]
    if not re.search(rb"\S", body):
        return pa.Table.from_arrays([pa.nulls(0, pa.string())] * len(keys), names=keys)
    quoted = data.find(b'"', layout.start) >= 0
    if layout.padded and quoted:  # Arrow takes a quote after a space for part of the cell
        body = re.sub(rb'("[^"]*")|(?<![^%b\r\n]) +' % layout.separator.encode(), rb"\1", bytes(body))
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.replace(layout.separator, "").strip(' \t\x1a\xa0"'):
            return "skip"
        ragged.append(row)
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(body)),
            pyarrow.csv.ReadOptions(
                column_names=keys, block_size=max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * len(keys))
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=quoted, invalid_row_handler=skip_if_blank
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid as error:
        if ragged:
            raise _ragged(ragged[0], data, layout) from None
        if "UTF8" in str(error):
            raise _not_encoded(encoding) from None
        raise
    # An open quote in the last column swallows the rest of the file, and still makes a whole row.
    last = (table.num_rows and table.column(len(keys) - 1)[-1].as_py()) or ""
    if re.search(r"[\r\n]", last) and data.count(b'"') % 2:
        raise RulesError(f"the quote before {shown(last)} is never closed. Close or remove it.")
    if layout.padded:
        return pa.Table.from_arrays([pc.utf8_trim_whitespace(cells) for cells in table.columns], names=keys)
    return table


def _line_at(data: bytes, position: int) -> int:
    return 1 + (data.count(b"\n", 0, position) or data.count(b"\r", 0, position))


def _ragged(row: Any, data: bytes, layout: Layout) -> RulesError:
    whole_line = re.compile(rb"(?<=[\r\n])%b(?![^\r\n])" % re.escape(row.text.encode()[:HEAD_BYTES]))
    where = "a row"
    if found := whole_line.search(data, layout.start):
        where = f"line {_line_at(data, found.start()):,}"
    return RulesError(
        f"{where} has {count(row.actual_columns, 'cell')} where {row.expected_columns} are expected: "
        f"{shown(row.text)}. Mend or remove it, and quote any cell that holds {layout.separator!r}."
    )
