"""The distinct values of a column, and which of them a model may store."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rapidrules.rules.table import Categories, Cells, Column, Kind, Value

MIN_STORED_COPIES = 5  # models get passed around, and a rarer category may identify someone


def count_values(cells: Cells, kind: Kind | None) -> dict[Value, int]:
    """How many rows have each value, in the values' sorted order."""
    if isinstance(cells, Categories):
        counts = np.bincount(cells.codes[cells.codes >= 0], minlength=len(cells.values))
        return {value: n for value, n in sorted(zip(cells.values, counts.tolist(), strict=True)) if n}
    found, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    values = found.astype(bool) if kind == "boolean" else found.astype(np.float64) + 0.0
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def with_values(column: Column, copies: Mapping[Value, int]) -> Column:
    known = tuple(value for value, n in copies.items() if n >= MIN_STORED_COPIES)
    return replace(column, known=known, rare=frozenset(copies).difference(known))


def without_values(column: Column) -> Column:
    """For a column that no rule uses."""
    return replace(column, known=()) if column.known else column
