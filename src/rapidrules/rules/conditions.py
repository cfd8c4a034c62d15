"""Conditions on one column. They mean what SQL means: a comparison with a missing value is false."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rapidrules.rules.table import Categories, Cells, Value

MAX_SET_VALUES = 6  # a longer list no longer reads as one condition

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Range:
    """`above < column <= at_most`, where at least one bound is given."""

    column: str
    above: float | None = None
    at_most: float | None = None
    or_null: bool = False

    @property
    def size(self) -> int:
        return (self.above is not None) + (self.at_most is not None)

    def holds(self, cells: Cells) -> Mask:
        assert not isinstance(cells, Categories)
        # A float64 scalar makes NumPy compare narrower columns as float64 too.
        if self.above is None:
            passed = cells <= np.float64(self.at_most)
        else:
            passed = cells > np.float64(self.above)
            if self.at_most is not None:
                passed &= cells <= np.float64(self.at_most)
        return passed | is_missing(cells) if self.or_null else passed


@dataclass(frozen=True)
class OneOf:
    """`column in values`, or `not in` when negated."""

    column: str
    values: tuple[Value, ...]
    negated: bool = False
    or_null: bool = False

    @property
    def size(self) -> int:
        return 1

    def holds(self, cells: Cells) -> Mask:
        if isinstance(cells, Categories):
            by_code = [(value in self.values) != self.negated for value in cells.values]
            return np.array([*by_code, self.or_null]).take(cells.codes)  # code -1 takes the last
        listed = np.isin(cells, np.array(self.values, dtype=np.float64))
        return np.where(is_missing(cells), self.or_null, listed != self.negated)


@dataclass(frozen=True)
class IsNull:
    """`column is null`, or `is not null` when negated."""

    column: str
    negated: bool = False

    @property
    def size(self) -> int:
        return 1

    def holds(self, cells: Cells) -> Mask:
        return is_missing(cells) != self.negated


Condition = Range | OneOf | IsNull


def opposites(condition: Condition) -> list[Condition]:
    """Conditions of which one holds exactly where `condition` does not, missing values included."""
    if isinstance(condition, IsNull):
        return [replace(condition, negated=not condition.negated)]
    if isinstance(condition, OneOf):
        return [replace(condition, negated=not condition.negated, or_null=not condition.or_null)]
    sides = Range(condition.column, at_most=condition.above), Range(condition.column, above=condition.at_most)
    return [replace(side, or_null=not condition.or_null) for side in sides if side.size]


def is_missing(cells: Cells) -> Mask:
    return cells.codes < 0 if isinstance(cells, Categories) else np.isnan(cells)
