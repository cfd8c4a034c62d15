"""CSV and TSV as a table in which every cell is text."""

import codecs
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rapidrules.errors import RulesError
from rapidrules.tables.buffers import from_numpy, from_strings, matches, select, to_numpy
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.frames import check_names
from rapidrules.tables.layout import Layout, find_layout
from rapidrules.tables.messages import count, shown, some, warn
from rapidrules.tables.numerals import parse_numerals
from rapidrules.tables.options import FileOptions
from rapidrules.tables.text import clean, placeholders

HEAD_BYTES = 1 << 20  # holds the header and some rows of a table with tens of thousands of columns
BLOCK_BYTES = 4 << 20
BLOCK_BYTES_PER_COLUMN = 8 << 10  # wide rows need larger blocks, or each column comes in tiny pieces
WIDE_TEXT_NULS = 0.2  # UTF-16 read as UTF-8 has a NUL beside each Latin letter, digit and separator
UNITS_SAMPLE_ROWS = 100  # enough to tell which columns hold numbers

_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_TOTAL = re.compile(r"\s*(grand )?totals?:?\s*", re.IGNORECASE)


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
    layout = find_layout(head)
    check_names([name for name in layout.names if name])
    table = _without_filler(_split(data, layout, encoding), layout)
    return _without_total(_without_units(_named(table, layout)))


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


def _without_filler(table: pa.Table, layout: Layout) -> pa.Table:
    """Drop blank rows, and the repeats of the header that joining files leaves."""
    first = table.column(0)
    suspect = ~matches(first, r"\S")
    if table.num_columns > 1 and layout.names[0]:
        suspect |= to_numpy(pc.ends_with(first, layout.names[0]), False)
    if not suspect.any():
        return table
    rows = np.flatnonzero(suspect)
    for cells, name in zip(table.columns, layout.names, strict=True):
        picked = pc.utf8_trim(cells.take(from_numpy(rows)), " \t\xa0\ufeff")
        rows = rows[to_numpy(pc.is_in(picked, value_set=from_strings([None, "", name])))]
        if not rows.size:
            return table
    keep = np.ones(table.num_rows, dtype=np.bool_)
    keep[rows] = False
    return select(table, keep)


def _without_units(table: pa.Table) -> pa.Table:
    """A first row with no number over any column of numbers, and no word that its column repeats."""
    if table.num_rows < 3:
        return table
    units, n_labels = [], 0
    for cells in table.columns:
        top = clean(distinct(cells.slice(0, 1)))
        if not len(top.values) or placeholders(top).all():
            continue
        word = top.values[0].as_py()
        if _number_share(top) or to_numpy(pc.equal(cells, cells[0]), False).sum() > 1:
            return table
        if _number_share(clean(distinct(cells.slice(1, UNITS_SAMPLE_ROWS)))) == 1:
            units.append(word)
        else:
            n_labels += not _BRACKETED.fullmatch(word)
    # Beside a name, one word among numbers is as likely a real row's "unknown".
    if len(units) < (2 if n_labels or table.num_columns == 1 else 1):
        return table
    warn(f"Left out the row under the header: it has {some(units)} over numbers, so it was taken for units.")
    return table.slice(1)


def _number_share(found: Distinct) -> float:
    present = found.without(placeholders(found)).values
    return float(np.mean(~np.isnan(parse_numerals(present).numbers))) if len(present) else 0.0


def _without_total(table: pa.Table) -> pa.Table:
    """A spreadsheet's last row of sums, unless other rows have the same word as a category."""
    if table.num_rows < 3 or table.num_columns < 2:
        return table
    first = table.column(0)
    label = first[-1].as_py() or ""
    if not _TOTAL.fullmatch(label) or to_numpy(pc.equal(first, first[-1]), False).sum() > 1:
        return table
    warn(f"Left out the last row: it starts with {label!r}, so it was taken for a row of totals.")
    return table.slice(0, table.num_rows - 1)


def _named(table: pa.Table, layout: Layout) -> pa.Table:
    for position, name in enumerate(layout.names):
        if name or not matches(table.column(position), r"\S").any():
            continue
        if position:
            raise RulesError(f"column {position + 1} has values but no name. Name it in the header.")
        warn("Left out the first column: it has no name, so it was taken for row numbers.")
    named = [position for position, name in enumerate(layout.names) if name]
    return table.select(named).rename_columns([layout.names[position] for position in named])
