"""The user's limits and knowledge, in the search's terms."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.features import NumberFeature
from rapidrules.coverage.rows import Rows
from rapidrules.errors import RulesError
from rapidrules.learners.search.losses import Vector
from rapidrules.settings import SearchSettings


@dataclass(frozen=True, eq=False)
class Limits:
    max_rules: float
    max_conditions: float
    """Besides those of the kept rules."""
    max_length: int
    min_support: float
    min_precision: float
    sides: NDArray[np.int64]
    """For each feature: 1 if a rule may only bound it from below, -1 only from above, else 0."""

    @classmethod
    def of(cls, settings: SearchSettings, rows: Rows) -> "Limits":
        max_rules = settings.max_rules or math.inf
        room = (settings.max_conditions or math.inf) - sum(
            c.size for kept in rows.kept for c in kept.conditions
        )
        if room < 0 or len(rows.kept) > max_rules:
            raise RulesError(
                "the kept rules alone pass max_rules or max_conditions: raise the limit, or keep fewer"
            )
        directions = getattr(settings, "monotone", None) or {}
        sides = [
            directions.get(f.column.name, 0) if isinstance(f, NumberFeature) else 0 for f in rows.searched
        ]
        return cls(
            max_rules,
            room,
            int(max(1, min(settings.max_length, room))),
            settings.min_support,
            getattr(settings, "min_precision", 0.0),
            np.array(sides, np.int64),
        )

    @property
    def bind_each_rule(self) -> bool:
        return bool(self.min_support or self.min_precision)

    def fill(self, n_rules: int, size: int) -> float:
        """The share of the tighter cap that so many rules and conditions take."""
        return max(n_rules / self.max_rules, size / max(self.max_conditions, 1e-9))

    def allow(self, covered: Vector, outcome: int, total: float) -> bool:
        support = covered.sum()
        return bool(
            support > 0
            and support >= self.min_support * total
            and covered[outcome] >= self.min_precision * support
        )


@dataclass
class Reach:
    """How near the rules that were tried came to the limits on each rule."""

    precision: float = 0.0
    """The best, among those with enough support."""
    support: float = 0.0

    def note(self, support: float, precision: float, limits: Limits) -> None:
        self.support = max(self.support, support)
        if support >= limits.min_support:
            self.precision = max(self.precision, precision)

    def check(self, limits: Limits, at_precision: float) -> None:
        """Raise if no rule could meet them."""
        if 0 < self.support < limits.min_support:
            raise RulesError(
                f"no useful rule has min_support {limits.min_support:g}: the best is {self.support:.3f}"
            )
        for name, wanted in ("min_precision", limits.min_precision), ("at_precision", at_precision):
            if self.support and self.precision < wanted:
                given = f" with min_support {limits.min_support:g}" * bool(limits.min_support)
                raise RulesError(f"no rule{given} has {name} {wanted:g}: the best is {self.precision:.3f}")
