"""What people put round the rows of a table, in a text file or a sheet: filler, units and totals."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.errors import RulesError
from rapidrules.tables.buffers import Arrow, from_numpy, from_strings, matches, select, to_numpy
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.frames import check_names, positional_names
from rapidrules.tables.messages import SHOWN, and_more, shown, some, warn
from rapidrules.tables.numerals import parse_numerals
from rapidrules.tables.text import clean, placeholders

UNITS_SAMPLE_ROWS = 100  # enough to tell which columns hold numbers
FOOTER_ROWS = 10  # notes under a table are no longer than this
ROUNDING = 0.01  # a sum of rounded cells is this near to the rounded sum

NOTE = re.compile(
    r"[#*©] ?\w+ |(sources?|notes?)\b.*:|(generated|exported|printed|created|downloaded|copyright)\b.* "
    r"|end of |\(?\d+ (rows?|records?)\b|(total )?(rows|records): ",
    re.IGNORECASE,
)
_NO_LABEL = re.compile(r"\(.*\)|\[.*\]|[ymd]{2,4}([-./][ymd]{2,4}){2}", re.IGNORECASE)
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)


def tidy(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Name the columns of the all-text rows under a header, and leave out what is not data."""
    check_names([name for name in names if name])
    table = _named(_without_filler(_without_footer(table), names), names)
    if tuple(names) != positional_names(len(names)):
        table = _without_units(_without_underline(table))
    return _without_total(table)


def warn_of_footer(text: str) -> None:
    warn(f"Left out the end of the file, taken for a note under the table: {shown(text)}.")


def _row(table: pa.Table, at: int) -> list[str]:
    return [(cells[at].as_py() or "").strip() for cells in table.columns]


def _without_footer(table: pa.Table) -> pa.Table:
    """Last rows that fill only their first cell, from one that reads as a note."""
    cut = table.num_rows
    for at in range(table.num_rows - 1, max(table.num_rows - 1 - FOOTER_ROWS, 0), -1):
        first, *others = _row(table, at)
        if any(others) or not others:
            break
        if NOTE.match(first) or (" " in first and not any(_row(table, at - 1))):
            cut = at
    if cut < table.num_rows:
        warn_of_footer(_row(table, cut)[0])
    return table.slice(0, cut)


def _without_filler(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Drop rows with no values, and the repeats of the header that joining files leaves."""
    first = table.column(0)
    empty = to_numpy(pc.utf8_is_space(first), True)
    repeats = np.empty(0, np.intp)
    if table.num_columns > 1:  # in a single column, "" is how a missing value is written
        empty |= to_numpy(pc.binary_length(first), 0) == 0
        named = next((at for at, name in enumerate(names) if name), 0)
        cells = table.column(named)
        repeats = _rows_equal_to(names, table, to_numpy(pc.ends_with(cells, names[named]), False))
        if repeats.size and len(cells.unique().drop_null()) == 1:  # tick boxes hold their own names
            repeats = repeats[:0]
    blank = _rows_equal_to([""] * len(names), table, empty)
    if blank.size:
        warn(f"Left out {_numbered(blank)}, with no values. To keep such a row, write N/A in a cell of it.")
    if repeats.size:
        warn(f"Left out {_numbered(repeats)}, where the header is repeated.")
    if not (blank.size or repeats.size):
        return table
    keep = np.ones(table.num_rows, dtype=np.bool_)
    keep[blank] = keep[repeats] = False
    return select(table, keep)


def _rows_equal_to(row: Sequence[str], table: pa.Table, suspect: NDArray[np.bool_]) -> NDArray[np.intp]:
    rows = np.flatnonzero(suspect)
    for cells, text in zip(table.columns, row, strict=True):
        if not rows.size:
            break
        picked = pc.utf8_trim(cells.take(from_numpy(rows)), ' \t\xa0\ufeff"')
        rows = rows[to_numpy(pc.is_in(picked, value_set=from_strings([text, text or None])))]
    return rows


def _numbered(rows: NDArray[np.intp]) -> str:
    numbers = ", ".join(str(row + 1) for row in rows[:SHOWN])
    return f"data row{'s' * (rows.size > 1)} {numbers}{and_more(rows.size)}"


def _without_underline(table: pa.Table) -> pa.Table:
    """A first row of dashes is a line or stands for no units, unless other rows use them for missing."""
    if table.num_rows < 2 or table.num_columns < 2:
        return table
    if not all(re.fullmatch(r"(:?[-=]+:?)?", cell) for cell in _row(table, 0)):
        return table
    if any(cells[0].as_py() and _recurs(cells) for cells in table.columns):
        return table
    warn("Left out the row under the header: it is only dashes.")
    return table.slice(1)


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
        if _number_share(top) or _recurs(cells):
            return table
        if _number_share(clean(distinct(cells.slice(1, UNITS_SAMPLE_ROWS)))) == 1:
            units.append(word)
        else:
            n_labels += not _NO_LABEL.fullmatch(word)
    # Beside a name, one word among numbers is as likely a real row's "unknown".
    if len(units) < (2 if n_labels or table.num_columns == 1 else 1):
        return table
    warn(f"Left out the row under the header: it has {some(units)} over numbers, so it was taken for units.")
    return table.slice(1)


def _recurs(cells: Arrow) -> bool:
    return bool(to_numpy(pc.equal(cells, cells[0]), False).sum() > 1)


def _number_share(found: Distinct) -> float:
    present = found.without(placeholders(found)).values
    return float(np.mean(~np.isnan(parse_numerals(present).numbers))) if len(present) else 0.0


def _without_total(table: pa.Table) -> pa.Table:
    """A spreadsheet's last row of sums, unless it is like the rows above it."""
    if table.num_rows < 3 or table.num_columns < 2:
        return table
    label = (table.column(0)[-1].as_py() or "").strip()
    if not _TOTAL.fullmatch(label):
        return table
    has_gap = has_sum = False
    for cells in table.columns:
        found = clean(distinct(cells))
        found = found.without(placeholders(found))
        numbers = found.spread(parse_numerals(found.values).numbers)
        if found.codes[-1] < 0:
            has_gap = True
        elif not np.isnan(numbers[-1]):
            has_sum |= bool(np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=ROUNDING))
        elif found.codes[-1] in found.codes[:-1]:
            return table  # it has a category of the other rows
    if not (has_gap or has_sum) and not _number_share(clean(distinct(table.column(0)[:UNITS_SAMPLE_ROWS]))):
        return table
    warn(f"Left out the last row: it starts with {label!r}, so it was taken for a row of totals.")
    return table.slice(0, table.num_rows - 1)


def _named(table: pa.Table, names: Sequence[str]) -> pa.Table:
    for position, name in enumerate(names):
        cells = table.column(position)
        if name or cells.null_count == len(cells) or not matches(cells, r"\S").any():
            continue
        if position:
            raise RulesError(f"column {position + 1} has values but no name. Name it in the header.")
        warn("Left out the first column: it has no name, so it was taken for row numbers.")
    named = [position for position, name in enumerate(names) if name]
    return table.select(named).rename_columns([names[position] for position in named])
