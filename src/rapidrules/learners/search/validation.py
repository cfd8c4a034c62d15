"""Measure the points of a path on held-back rows, and choose one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.covers import Words, first_to_fire, narrow_covers, to_words
from rapidrules.coverage.rows import Rows
from rapidrules.learners.search.efforts import Pace
from rapidrules.learners.search.goals import Alerts, Goal
from rapidrules.learners.search.losses import Vector
from rapidrules.learners.search.task import Snapshot

CHANCE_DEVIATIONS = 3.3  # high, since the folds learn from each other's rows and the best point is picked
GAIN_DEVIATIONS = 1.0
TIE = 0.3  # of the price of a doubling
SIZE_OFFSET, SURE_ROWS = 2, 20_000  # a first few conditions cost less, as far as validation is sure of them
LOSS_OFFSET = 0.15  # of the loss with no rules; it keeps the last few errors from being worth any size
PLATEAU_STEPS = 2  # halvings of the penalty that must bring nothing, before a path is known to be complete


@dataclass(frozen=True)
class Point:
    """One penalty's rules on each fold, and how they did together on the folds' held-back rows."""

    penalty: float
    snapshots: Sequence[Snapshot]
    loss: float
    bare_loss: float
    """With no rules. Both are for each observation."""
    n_held: float
    improves: bool
    """Whether `loss` is below `bare_loss` by more than the luck of a few rows."""
    beats_chance: bool
    """Whether the predictions tell the labels apart better than they would shuffled labels."""
    alerts: Alerts | None = None
    """With a goal, whose shortfall is then the loss."""
    settled: bool = False
    """Whether the search, even on a close look, found no more rules at this penalty."""

    @property
    def share(self) -> float:
        """For a set, its accuracy or its goal's score. For a list, the share of the loss that it explains."""
        is_set = self.snapshots[0].outcomes[self.snapshots[0].n_kept : -1].min(initial=0) >= 0
        return 1 - self.loss / (1 if is_set else self.bare_loss or 1)

    @property
    def size(self) -> float:
        return sum(snapshot.size for snapshot in self.snapshots) / len(self.snapshots)

    def score(self, price: float) -> float:
        """Lower is better. Under the root, a point of accuracy is worth more size the rarer errors are."""
        size = max(self.size, 1) + SIZE_OFFSET * min(self.n_held / SURE_ROWS, 1)
        return math.sqrt(self.loss + LOSS_OFFSET * self.bare_loss) + price * math.log2(size)


@dataclass(frozen=True)
class Validator:
    rows: Rows
    held: Sequence[Vector]
    """For each fold, each row's held-back count."""
    goal: Goal | None
    bare: Snapshot
    """A fold's model before any rule is learned."""

    def measure(self, penalty: float, snapshots: Sequence[Snapshot]) -> Point:
        tallies = [
            self.rows.tally_decided(_covers(snapshot, self.rows, held), held)
            for snapshot, held in zip(snapshots, self.held, strict=True)
        ]
        sums = sum(map(self._sum_fold, snapshots, tallies, self.held), np.zeros(6))
        count, loss, gain, gain_variance, lead, lead_variance = sums.tolist()
        # Even perfect rules lead by only the root of the count, so a handful of rows must ask for less.
        needed = min(CHANCE_DEVIATIONS, 0.65 * math.sqrt(count))
        point = Point(
            penalty,
            snapshots,
            loss / count,
            (loss + gain) / count,
            count,
            improves=gain > GAIN_DEVIATIONS * math.sqrt(gain_variance) + 1e-9,
            beats_chance=lead > needed * math.sqrt(lead_variance) + 1e-9,
        )
        if self.goal is None:
            return point
        positive = self.rows.positive
        alerts = Alerts(
            *np.sum([s.alerts(positive, t) for s, t in zip(snapshots, tallies, strict=True)], axis=0).tolist()
        )
        score = self.goal.score(snapshots[0].threshold(positive), alerts)
        return replace(point, loss=max(1 - score, 0.0), bare_loss=1.0, alerts=alerts)

    def plateau(self, points: Sequence[Point]) -> int | None:
        """The place of the first settled point that no later one beats: the table is just those rules."""
        for place, point in enumerate(points):
            if point.settled and not any(self.beats(later, point) for later in points[place + 1 :]):
                return place
        return None

    def is_complete(self, points: Sequence[Point]) -> bool:
        return self.plateau(points) in range(len(points) - PLATEAU_STEPS)

    def beats(self, point: Point, other: Point) -> bool:
        """Whether it loses less by far more than chance, on the rows where the two differ."""
        if point.loss >= other.loss:
            return False
        rows, gain, variance = self.rows, 0.0, 0.0
        for ours, theirs, held in zip(point.snapshots, other.snapshots, self.held, strict=True):
            own, rivals = (first_to_fire(_covers(s, rows, held), to_words(held > 0)) for s in (ours, theirs))
            squares = held if rows.divisible else held**2  # copies vary together
            for decided, losses in zip(own, ours.losses, strict=True):
                both, gains = decided & rivals, theirs.losses - losses
                gain += (rows.tally(both, held) * gains).sum()
                variance += (rows.tally(both, squares) * gains**2).sum()
        return gain > CHANCE_DEVIATIONS * math.sqrt(variance)

    def _sum_fold(self, snapshot: Snapshot, tally: NDArray[np.float64], counts: Vector) -> Vector:
        count, loss = tally.sum(), (tally * snapshot.losses).sum()
        clumping = 1.0 if self.rows.divisible else (counts**2).sum() / count  # copies vary together
        tally, losses = tally[snapshot.n_kept :], snapshot.losses[snapshot.n_kept :]
        gains, open_count = self.bare.losses[-1] - losses, max(tally.sum(), 1e-9)
        by_rule, by_label = tally.sum(axis=1) / open_count, tally.sum(axis=0) / open_count
        # Centred both ways, the losses sum to zero on average if the labels are shuffled.
        centred = losses - (losses @ by_label)[:, None]
        centred -= by_rule @ centred
        gain, gain_variance = (tally * gains).sum(), (tally * gains**2).sum() * clumping
        lead, lead_variance = (
            -(tally * centred).sum(),
            by_rule @ centred**2 @ by_label * open_count * clumping,
        )
        return np.array([count, loss, gain, gain_variance, lead, lead_variance])


def choose(points: Sequence[Point], price: float) -> Point | None:
    """Of the points that have rules, the first that is as good as any. Its higher penalty keeps noise out."""
    best = min((point.score(price) for point in points if point.size), default=math.inf)
    return next((point for point in points if point.size and point.score(price) <= best + TIE * price), None)


def is_past_its_best(points: Sequence[Point], price: float, pace: Pace) -> bool:
    best = choose(points, price)
    if best is None or points[-1].size <= pace.overgrowth * best.size + pace.few_conditions:
        return False
    return points[-1].score(price) >= points[-2].score(price)


def _covers(snapshot: Snapshot, rows: Rows, counts: Vector) -> Words:
    covers = np.tile(to_words(counts > 0), (snapshot.n_rules, 1))
    written = np.arange(snapshot.tests.shape[1]) < snapshot.lengths[:-1, None]
    narrow_covers(covers, rows.bins, snapshot.tests[:-1][written], np.nonzero(written)[0].copy())
    return covers
