"""The distinct values of a column, and which of them a model may store."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.rules.conditions import is_missing
from rapidrules.rules.table import Categories, Cells, Column, Kind, Value

MIN_STORED_COPIES = 5  # models get passed around, and a rarer category may identify someone


def count_values(
    cells: Cells, kind: Kind | None, copies: NDArray[np.int64] | None = None
) -> dict[Value, int]:
    """How many rows have each value, in the values' sorted order. A row counts for its `copies`."""
    present = ~is_missing(cells)
    if isinstance(cells, Categories):
        values: Sequence[Value] = cells.values
        codes: NDArray[np.integer] = cells.codes[present]
    else:
        found, codes = np.unique(cells[present], return_inverse=True)
        values = (found.astype(bool) if kind == "boolean" else found.astype(np.float64) + 0.0).tolist()
    counts = np.bincount(codes, None if copies is None else copies[present], len(values)).astype(np.int64)
    return {value: n for value, n in sorted(zip(values, counts.tolist(), strict=True)) if n}


def with_values(column: Column, copies: Mapping[Value, int]) -> Column:
    known = tuple(value for value, n in copies.items() if n >= MIN_STORED_COPIES)
    return replace(column, known=known, rare=frozenset(copies).difference(known))


def with_scale(column: Column, values: NDArray[Any]) -> Column:
    """After whole numbers that reach the thousands, 60.000 is unlikely to be sixty."""
    if column.convention:
        return column
    values = values[np.isfinite(values)]
    is_large_and_whole = np.abs(values).max(initial=0) >= 1000 and (values == np.rint(values)).all()
    return replace(column, convention="whole thousands") if is_large_and_whole else column


def without_values(column: Column) -> Column:
    """For a column that no rule uses."""
    return replace(column, known=()) if column.known else column
