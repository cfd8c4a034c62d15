"""Conditions on one column. They mean what SQL means: a comparison with a missing value is false."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from rapidrules.rules.arrays import Mask
from rapidrules.rules.table import Categories, Cells, Value

MAX_SET_VALUES = 6  # a longer list no longer reads as one condition


COMPARE = {">": operator.gt, ">=": operator.ge, "<=": operator.le, "<": operator.lt, "!=": operator.ne}
_OPPOSITE = {">": "<=", ">=": "<", "<=": ">", "<": ">="}


@dataclass(frozen=True)
class Range:
    """A lower bound (`above` or `at_least`), an upper bound (`at_most` or `below`), or one of each."""

    column: str
    above: float | None = None
    at_most: float | None = None
    or_null: bool = False
    at_least: float | None = None
    below: float | None = None
    excluding: tuple[float, ...] = ()
    """Special codes, such as -1 for "not asked", which fall in no range."""

    @classmethod
    def of(cls, column: str, bounds: Mapping[str, float], or_null: bool = False) -> "Range":
        """`bounds` are keyed by their signs."""
        return cls(column, bounds.get(">"), bounds.get("<="), or_null, bounds.get(">="), bounds.get("<"))

    @property
    def bounds(self) -> dict[str, float]:
        """Keyed by their signs, with the lower bound first."""
        given = {">": self.above, ">=": self.at_least, "<=": self.at_most, "<": self.below}
        return {sign: bound for sign, bound in given.items() if bound is not None}

    @property
    def size(self) -> int:
        return 4 - (self.above, self.at_most, self.at_least, self.below).count(None)

    @property
    def has_two_bounds_on_a_side(self) -> bool:
        return len({sign[0] for sign in self.bounds}) < self.size

    @property
    def is_empty(self) -> bool:
        """Whether its two bounds leave no number between them."""
        if self.size != 2:
            return False
        low, high = self.bounds.values()
        return low > high or (low == high and (self.at_least is None or self.at_most is None))

    def holds(self, cells: Cells) -> Mask:
        assert not isinstance(cells, Categories)
        tests = [*self.bounds.items(), *(("!=", code) for code in self.excluding)]
        # A float64 scalar makes NumPy compare narrower columns as float64 too.
        passed: Mask = reduce(operator.iand, (COMPARE[sign](cells, np.float64(to)) for sign, to in tests))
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
    column, or_null = condition.column, not condition.or_null
    sides = [Range.of(column, {_OPPOSITE[sign]: bound}, or_null) for sign, bound in condition.bounds.items()]
    codes = [OneOf(column, condition.excluding, or_null=or_null)] if condition.excluding else []
    return [*sides, *codes]


def is_missing(cells: Cells) -> Mask:
    return cells.codes < 0 if isinstance(cells, Categories) else np.isnan(cells)
