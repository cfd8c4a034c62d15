"""The problem of one batch, and a greedy answer to it.

All is said in terms of a DNF: rules that cover one class's own rows and no others. A CNF for a class is
the DNF for the other class, with every literal negated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

NEVER = 0
"""The literal that no row passes. It costs nothing, and lets a formula leave a rule unused."""

Term = frozenset[int]
"""One rule's literals."""
Formula = tuple[Term, ...]
UNUSED: Term = frozenset([NEVER])
RowSet = NDArray[Any]
"""Booleans or a bitset: anything with `&`, `|` and `~`."""


class Ground(Protocol):
    """Rows to judge rules on, each worth what it costs to get it wrong."""

    @property
    def passing(self) -> RowSet:
        """(literals, rows)"""

    @property
    def everyone(self) -> RowSet: ...

    def weigh(self, rows: RowSet, within: RowSet) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each set in `rows`, the worth of its own rows and of the others, `within` these."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Minimise the literals that differ from `previous`, plus the worth of the rows that are wrong."""

    passing: NDArray[np.bool_]
    own: NDArray[np.bool_]
    worths: NDArray[np.float64]
    """The slides' λ times each row's weight."""
    previous: Formula

    @cached_property
    def everyone(self) -> RowSet:
        return np.ones(len(self.own), bool)

    def weigh(self, rows: RowSet, within: RowSet) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        worths = self.worths * within
        own, other = (rows @ np.column_stack([worths * self.own, worths * ~self.own])).T
        return own, other

    def prices(self, place: int) -> NDArray[np.float64]:
        """What choosing each literal adds to the cost of one rule: the slides' indicator."""
        prices = np.ones(len(self.passing))
        prices[list(self.previous[place])] = -1
        prices[NEVER] = 0
        return prices

    def cost(self, formula: Formula) -> float:
        changes = sum(len((new ^ old) - UNUSED) for new, old in zip(formula, self.previous, strict=True))
        return changes + wrong_worth(self, formula)


def cover_of(ground: Ground, term: Term) -> RowSet:
    return np.bitwise_and.reduce(ground.passing[sorted(term)]) if term else ground.everyone


def left_by(ground: Ground, terms: Sequence[Term]) -> RowSet:
    left = ground.everyone
    for term in terms:
        left = left & ~cover_of(ground, term)
    return left


def wrong_worth(ground: Ground, formula: Formula) -> float:
    left = left_by(ground, formula)
    own, other = ground.weigh(np.array([left, ~left]), ground.everyone)
    return float(own[0] + other[1])


def n_literals(formula: Formula) -> int:
    return sum(len(term) for term in formula if NEVER not in term)
