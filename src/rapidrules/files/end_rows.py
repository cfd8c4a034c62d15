"""First and last rows that are not data: an underline, units, totals and notes."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.errors import shown, some
from rapidrules.rules.arrays import Floats
from rapidrules.tables.buffers import Arrow, to_numpy
from rapidrules.tables.cleaning import clean, placeholders
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.messages import warn
from rapidrules.tables.numerals import parse_numerals

SAMPLE_ROWS = 100  # enough to tell which columns hold numbers
FOOTER_ROWS = 10  # notes under a table are no longer than this
ROUNDING = 0.01  # a sum of rounded cells is this near to the rounded sum

NOTE = re.compile(
    r"[#*©] ?\w+ |(sources?|notes?)\b.*:|(generated|exported|printed|created|downloaded|copyright)\b.* "
    r"|end of |\(?\d+ (rows?|records?)\b|(total )?(rows|records): ",
    re.IGNORECASE,
)
_NO_LABEL = re.compile(r"\(.*\)|\[.*\]|[ymd]{2,4}([-./][ymd]{2,4}){2}", re.IGNORECASE)
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)


def warn_of_footer(text: str) -> None:
    warn(f"Left out the end of the file, taken for a note under the table: {shown(text)}.")


def _row(table: pa.Table, at: int) -> list[str]:
    return [(cells[at].as_py() or "").strip() for cells in table.columns]


def without_footer(table: pa.Table) -> pa.Table:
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


def without_underline(table: pa.Table) -> pa.Table:
    """A first row of dashes is a line or stands for no units, unless other rows use them for missing."""
    if table.num_rows < 2 or table.num_columns < 2:
        return table
    filled = list(filter(None, _row(table, 0)))
    if not filled or not all(re.fullmatch(r":?[-=]+:?", cell) for cell in filled):
        return table
    if any(cells[0].as_py() and _recurs(cells) for cells in table.columns):
        return table
    warn("Left out the row under the header: it is only dashes.")
    return table.slice(1)


def without_units(table: pa.Table) -> pa.Table:
    """A first row with no number over any column of numbers, and no word that its column repeats."""
    if table.num_rows < 3:
        return table
    units, n_labels = [], 0
    for cells in table.columns:
        if opens_with_data(cells):
            return table
        if not len(top := _top(cells).values):
            continue
        word = top[0].as_py()
        if _number_share(clean(distinct(cells.slice(1, SAMPLE_ROWS)))) == 1:
            units.append(word)
        else:
            n_labels += not _NO_LABEL.fullmatch(word)
    # Beside a name, one word among numbers is as likely a real row's "unknown".
    if len(units) < (2 if n_labels or table.num_columns == 1 else 1):
        return table
    warn(f"Left out the row under the header: it has {some(units)} over numbers, so it was taken for units.")
    return table.slice(1)


def _top(cells: Arrow) -> Distinct:
    top = clean(distinct(cells.slice(0, 1)))
    return top.without(placeholders(top))


def opens_with_data(cells: Arrow) -> bool:
    """Then the first row is neither units nor an underline."""
    top = _top(cells)
    return bool(len(top.values)) and (bool(_number_share(top)) or _recurs(cells))


def ends_with_data(table: pa.Table) -> bool:
    """Then the last row is neither totals nor a note. Row numbers may stand before the word Total."""
    cells = _row(table, table.num_rows - 1)
    return any(cells[1:]) and not any(map(_TOTAL.fullmatch, cells))


def _recurs(cells: Arrow) -> bool:
    return bool(to_numpy(pc.equal(cells, cells[0]), False).sum() > 1)


def _number_share(found: Distinct) -> float:
    present = found.without(placeholders(found)).values
    return float(np.mean(~np.isnan(parse_numerals(present).numbers))) if len(present) else 0.0


def without_total(table: pa.Table, whole: Callable[[], Iterable[pa.Table]]) -> pa.Table:
    """A spreadsheet's last row of sums, unless it is like the rows above it. `table` ends the `whole`."""
    if table.num_rows < 3 or table.num_columns < 2:
        return table
    label = (table.column(0)[-1].as_py() or "").strip()
    if not _TOTAL.fullmatch(label):
        return table
    lasts = [_values_and_numbers(cells) for cells in table.columns]
    sums, times = np.zeros(len(lasts)), np.zeros(len(lasts), np.int64)
    opening = None
    for block in whole():
        opening = block.column(0)[:SAMPLE_ROWS] if opening is None else opening
        for at, (own, _) in enumerate(lasts):
            found, numbers = lasts[at] if block is table else _values_and_numbers(block.column(at))
            sums[at] += np.nansum(numbers)
            if own.codes[-1] >= 0:
                same = to_numpy(pc.equal(found.values, own.values[int(own.codes[-1])]))
                times[at] += found.counts()[same].sum()
    gaps = np.array([found.codes[-1] < 0 for found, _ in lasts])
    totals = np.array([numbers[-1] for _, numbers in lasts])
    if (np.isnan(totals) & (times > 1)).any():
        return table  # it has a category of the other rows
    has_sum = np.isclose(sums - totals, totals, rtol=ROUNDING).any()
    if not (gaps.any() or has_sum) and not _number_share(clean(distinct(opening))):
        return table
    warn(f"Left out the last row: it starts with {label!r}, so it was taken for a row of totals.")
    return table.slice(0, table.num_rows - 1)


def _values_and_numbers(cells: Arrow) -> tuple[Distinct, Floats]:
    found = clean(distinct(cells))
    found = found.without(placeholders(found))
    return found, found.spread(parse_numerals(found.values).numbers)
