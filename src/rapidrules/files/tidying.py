"""What people put round the rows of a table, in a text file or a sheet: filler, units and totals."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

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
OPENING_ROWS = 1_000  # of a file read in blocks, at least these show whether its first row is like the others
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
    table = pa.concat_tables(tidy_blocks([table], names, None))
    return _without_total(table, lambda: [table])


def tidy_some(some: pa.Table, names: Sequence[str]) -> pa.Table | None:
    """What `tidy` gives, with blanks for the other columns, if these show that it would keep every row.

    They are two or more, named by position: the first, the first with a name, and all with none.
    """
    check_names([name for name in names if name])
    if not some.num_rows or not any(map(_opens_with_data, some.columns)):
        return None
    label, *others = _row(some, some.num_rows - 1)
    if _TOTAL.fullmatch(label) or not any(others):
        return None
    found = dict(zip(map(int, some.column_names), some.columns, strict=True))
    if any(rows.size for rows in _filler(some, [names[at] for at in found], None)):
        return None
    blank = pa.nulls(some.num_rows)
    return _named(pa.Table.from_arrays([found.get(at, blank) for at in range(len(names))], names), names)


def tidy_blocks(
    blocks: Iterable[pa.Table], names: Sequence[str], again: Callable[[], Iterable[pa.Table]] | None
) -> Iterator[pa.Table]:
    """`tidy`, for rows that come in blocks. At least one table comes out.

    A row of totals is known by the rows above it, which `again` reads afresh. With None, it is kept.
    """
    check_names([name for name in names if name])
    tables = _without_filler(_at_end(blocks, _without_footer), names)
    tables = (_named(table, names) for table in tables)
    if tuple(names) != positional_names(len(names)):
        tables = _at_start(tables, lambda table: _without_units(_without_underline(table)))
    return tables if again is None else _at_end(tables, lambda table: _without_total(table, again))


def _at_start(tables: Iterator[pa.Table], trim: Callable[[pa.Table], pa.Table]) -> Iterator[pa.Table]:
    first = next(tables)
    while first.num_rows < OPENING_ROWS and (more := next(tables, None)) is not None:
        first = pa.concat_tables([first, more])
    yield trim(first)
    del first
    yield from tables


def _at_end(blocks: Iterable[pa.Table], trim: Callable[[pa.Table], pa.Table]) -> Iterator[pa.Table]:
    """`trim` gets the last table, which has more rows than any footer if the file has."""
    tables = iter(blocks)
    last = next(tables)
    for table in tables:
        if table.num_rows > FOOTER_ROWS:
            yield last
            last = table
        elif table.num_rows:
            kept = max(last.num_rows - FOOTER_ROWS, 0)
            yield last.slice(0, kept)
            last = pa.concat_tables([last.slice(kept), table])
    yield trim(last)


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


@dataclass
class _RowNumbers:
    first: list[int] = field(default_factory=list)
    n_rows: int = 0

    def add(self, rows: NDArray[np.intp]) -> None:
        self.first = [*self.first, *rows[:SHOWN].tolist()][:SHOWN]
        self.n_rows += rows.size

    def __str__(self) -> str:
        numbers = ", ".join(str(row + 1) for row in self.first)
        return f"data row{'s' * (self.n_rows > 1)} {numbers}{and_more(self.n_rows)}"


def _without_filler(tables: Iterable[pa.Table], names: Sequence[str]) -> Iterator[pa.Table]:
    """Drop rows with no values, and the repeats of the header that joining files leaves."""
    all_blank, all_repeats, n_rows = _RowNumbers(), _RowNumbers(), 0
    seen: set[str] = set()
    for table in tables:
        blank, repeats = _filler(table, names, seen)
        all_blank.add(n_rows + blank)
        all_repeats.add(n_rows + repeats)
        n_rows += table.num_rows
        keep = np.ones(table.num_rows, dtype=np.bool_)
        keep[blank] = keep[repeats] = False
        yield table if keep.all() else select(table, keep)
    if all_blank.n_rows:
        warn(f"Left out {all_blank}, with no values. To keep such a row, write N/A in a cell of it.")
    if all_repeats.n_rows:
        warn(f"Left out {all_repeats}, where the header is repeated.")


def _filler(
    table: pa.Table, names: Sequence[str], seen: set[str] | None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The blank rows, and the header's repeats. `seen` gathers two values of the first named column."""
    first = table.column(0)
    empty = to_numpy(pc.utf8_is_space(first), True)
    repeats = np.empty(0, np.intp)
    if table.num_columns > 1:  # in a single column, "" is how a missing value is written
        empty |= to_numpy(pc.binary_length(first), 0) == 0
        named = next((at for at, name in enumerate(names) if name), 0)
        cells = table.column(named)
        repeats = _rows_equal_to(names, table, to_numpy(pc.ends_with(cells, names[named]), False))
        for part in (cells[:UNITS_SAMPLE_ROWS], cells):
            if seen is not None and len(seen) < 2:
                seen.update(part.unique().drop_null()[:2].to_pylist())
        if seen is not None and len(seen) == 1:  # tick boxes hold their own names
            repeats = repeats[:0]
    return _rows_equal_to([""] * len(names), table, empty), repeats


def _rows_equal_to(row: Sequence[str], table: pa.Table, suspect: NDArray[np.bool_]) -> NDArray[np.intp]:
    rows = np.flatnonzero(suspect)
    for cells, text in zip(table.columns, row, strict=True):
        if not rows.size:
            break
        picked = pc.utf8_trim(cells.take(from_numpy(rows)), ' \t\xa0\ufeff"')
        rows = rows[to_numpy(pc.is_in(picked, value_set=from_strings([text, text or None])))]
    return rows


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
        if _opens_with_data(cells):
            return table
        if not len(top := _top(cells).values):
            continue
        word = top[0].as_py()
        if _number_share(clean(distinct(cells.slice(1, UNITS_SAMPLE_ROWS)))) == 1:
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


def _opens_with_data(cells: Arrow) -> bool:
    """Then the first row is neither units nor an underline."""
    top = _top(cells)
    return bool(len(top.values)) and (bool(_number_share(top)) or _recurs(cells))


def _recurs(cells: Arrow) -> bool:
    return bool(to_numpy(pc.equal(cells, cells[0]), False).sum() > 1)


def _number_share(found: Distinct) -> float:
    present = found.without(placeholders(found)).values
    return float(np.mean(~np.isnan(parse_numerals(present).numbers))) if len(present) else 0.0


def _without_total(table: pa.Table, whole: Callable[[], Iterable[pa.Table]]) -> pa.Table:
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
        opening = block.column(0)[:UNITS_SAMPLE_ROWS] if opening is None else opening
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


def _values_and_numbers(cells: Arrow) -> tuple[Distinct, NDArray[np.float64]]:
    found = clean(distinct(cells))
    found = found.without(placeholders(found))
    return found, found.spread(parse_numerals(found.values).numbers)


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
