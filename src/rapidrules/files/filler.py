"""Rows among the data that hold none: blank ones, and repeats of the header."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.errors import SHOWN, and_more
from rapidrules.rules.arrays import Indices, Mask
from rapidrules.tables.buffers import from_numpy, from_strings, select, to_numpy
from rapidrules.tables.messages import warn

QUICK_ROWS = 100  # most columns show two values in these, which saves reading the rest


@dataclass
class _RowNumbers:
    first: list[int] = field(default_factory=list)
    n_rows: int = 0

    def add(self, rows: Indices) -> None:
        self.first = [*self.first, *rows[:SHOWN].tolist()][:SHOWN]
        self.n_rows += rows.size

    def __str__(self) -> str:
        numbers = ", ".join(str(row + 1) for row in self.first)
        return f"data row{'s' * (self.n_rows > 1)} {numbers}{and_more(self.n_rows)}"


def without_filler(tables: Iterable[pa.Table], names: Sequence[str]) -> Iterator[pa.Table]:
    """Drop rows with no values, and the repeats of the header that joining files leaves."""
    all_blank, all_repeats, n_rows = _RowNumbers(), _RowNumbers(), 0
    seen: set[str] = set()
    for table in tables:
        blank, repeats = find_filler(table, names, seen)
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


def find_filler(table: pa.Table, names: Sequence[str], seen: set[str] | None) -> tuple[Indices, Indices]:
    """The blank rows, and the header's repeats. `seen` gathers two values of the first named column."""
    first = table.column(0)
    empty = to_numpy(pc.utf8_is_space(first), True)
    repeats = np.empty(0, np.intp)
    if table.num_columns > 1:  # in a single column, "" is how a missing value is written
        empty |= to_numpy(pc.binary_length(first), 0) == 0
        named = first_named(names)
        cells = table.column(named)
        repeats = _rows_equal_to(names, table, to_numpy(pc.ends_with(cells, names[named]), False))
        for part in (cells[:QUICK_ROWS], cells):
            if seen is not None and len(seen) < 2:
                seen.update(part.unique().drop_null()[:2].to_pylist())
        if seen is not None and len(seen) == 1:  # tick boxes hold their own names
            repeats = repeats[:0]
    return _rows_equal_to([""] * len(names), table, empty), repeats


def first_named(names: Sequence[str]) -> int:
    """The column in which a repeat of the header is looked for."""
    return next((at for at, name in enumerate(names) if name), 0)


def _rows_equal_to(row: Sequence[str], table: pa.Table, suspect: Mask) -> Indices:
    rows = np.flatnonzero(suspect)
    for cells, text in zip(table.columns, row, strict=True):
        if not rows.size:
            break
        picked = pc.utf8_trim(cells.take(from_numpy(rows)), ' \t\xa0\ufeff"')
        rows = rows[to_numpy(pc.is_in(picked, value_set=from_strings([text, text or None])))]
    return rows
