"""What people put round the rows of a table, in a text file or a sheet: filler, units and totals."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.errors import RulesError
from rapidrules.tables.buffers import from_numpy, from_strings, matches, select, to_numpy
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.frames import check_names
from rapidrules.tables.messages import some, warn
from rapidrules.tables.numerals import parse_numerals
from rapidrules.tables.text import clean, placeholders

UNITS_SAMPLE_ROWS = 100  # enough to tell which columns hold numbers

_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_TOTAL = re.compile(r"\s*(grand )?totals?:?\s*", re.IGNORECASE)


def tidy(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Name the columns of the all-text rows under a header, and leave out what is not data."""
    check_names([name for name in names if name])
    return _without_total(_without_units(_named(_without_filler(table, names), names)))


def _without_filler(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Drop blank rows, and the repeats of the header that joining files leaves."""
    first = table.column(0)
    suspect = ~matches(first, r"\S")
    if table.num_columns > 1 and names[0]:
        suspect |= to_numpy(pc.ends_with(first, names[0]), False)
    if not suspect.any():
        return table
    rows = np.flatnonzero(suspect)
    for cells, name in zip(table.columns, names, strict=True):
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


def _named(table: pa.Table, names: Sequence[str]) -> pa.Table:
    for position, name in enumerate(names):
        if name or not matches(table.column(position), r"\S").any():
            continue
        if position:
            raise RulesError(f"column {position + 1} has values but no name. Name it in the header.")
        warn("Left out the first column: it has no name, so it was taken for row numbers.")
    named = [position for position, name in enumerate(names) if name]
    return table.select(named).rename_columns([names[position] for position in named])
