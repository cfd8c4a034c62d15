"""What a search works on, and what it hands back."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import Conjunction, merge_tests, unpack
from rapidrules.learners.search.efforts import CAREFUL, Pace
from rapidrules.learners.search.goals import Alerts
from rapidrules.learners.search.grid import Grid, Sample, Slots
from rapidrules.learners.search.limits import Limits, Reach
from rapidrules.learners.search.losses import Loss, Vector
from rapidrules.run import Run


@dataclass(frozen=True)
class Task:
    slots: Slots
    grid: Grid
    sample: Sample
    loss: Loss
    limits: Limits
    run: Run
    only: int | None = None
    """The one class that new rules may favour."""
    kept: tuple[int, ...] = ()
    """The outcomes of the user's rules, which stay on top. Their features follow those of `slots`."""
    reach: Reach = field(default_factory=Reach)
    pace: Pace = CAREFUL

    @cached_property
    def totals(self) -> Vector:
        """The count of each label."""
        return np.bincount(self.grid.labels, self.sample.counts, len(self.loss.by_label)).astype(np.float64)


@dataclass(frozen=True)
class Snapshot:
    """Rules in order, with the kept ones first and the default last."""

    tests: NDArray[np.int32]
    """(rules, max_length, packed test)"""
    lengths: NDArray[np.int64]
    outcomes: NDArray[np.int64]
    losses: NDArray[np.float64]
    decided: NDArray[np.float64]
    costs: Vector
    """The loss's `by_label`."""
    n_kept: int

    @property
    def n_rules(self) -> int:
        return len(self.lengths) - 1

    @cached_property
    def size(self) -> int:
        return int(self.lengths[self.n_kept :].sum())

    @property
    def training_loss(self) -> float:
        return float((self.losses * self.decided).sum())

    def cost(self, penalty: float) -> float:
        return self.training_loss + penalty * self.size

    def conjunctions(self) -> list[Conjunction]:
        rules = zip(self.tests[:-1], self.lengths[:-1].tolist(), strict=True)
        return [merge_tests(map(unpack, tests[:length].tolist())) for tests, length in rules]

    def threshold(self, positive: int) -> float:
        return float(self.costs[1 - positive] / self.costs.sum())

    def alerts(self, positive: int, decided: NDArray[np.float64] | None = None) -> Alerts:
        """On the rows that it was learned from, or on others of which each rule has `decided` these."""
        decided = self.decided if decided is None else decided
        return Alerts.of(decided[self.outcomes == positive].sum(axis=0), decided.sum(axis=0), positive)
