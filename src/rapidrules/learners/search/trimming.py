"""Shed just enough alerts to meet a goal's limit, at the least cost in hits."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rapidrules.coverage.bin_tests import BinTest, Conjunction, merge_tests, size_of
from rapidrules.coverage.covers import Words, first_to_fire, members
from rapidrules.coverage.features import Bins, CategoryFeature, Feature, NumberFeature
from rapidrules.coverage.rows import Rows
from rapidrules.learners.search.goals import Alerts, Goal
from rapidrules.learners.search.limits import Limits
from rapidrules.learners.search.losses import Vector

N_TIGHTENED = 3  # the least precise rules, among which the cheapest tightening is sought
LEAST_SHED = 0.4  # of the excess, by one tightening: many small ones would only pick at noise
CONDITION_PRICE = 2.0  # in hits, so that a bound moves before a new one is added


@dataclass(frozen=True)
class Trimmer:
    """For the user's kept rules, and after them rules for the positive class."""

    rows: Rows
    goal: Goal
    limits: Limits

    def alerts(self, rules: list[Conjunction], covers: Words | None = None) -> Alerts:
        rows = self.rows
        kept = [feature.outcome == rows.positive for feature in rows.kept]
        raised = rows.tally_decided(rows.covers(rules) if covers is None else covers)[:-1][
            [*kept, *[True] * (len(rules) - len(kept))]
        ].sum(axis=0)
        return Alerts.of(raised, rows.class_counts, rows.positive)

    def trim(self, rules: list[Conjunction], finely: bool) -> list[Conjunction]:
        """Drop the least precise rules. If `finely`, weigh that against tightening one of them."""
        rows, n_kept = self.rows, len(self.rows.kept)
        rules, covers = list(rules), rows.covers(rules)
        while len(rules) > n_kept and (excess := self.goal.excess(self.alerts(rules, covers))) > 1e-9:
            above, below = (first_to_fire(some, rows.everyone)[:-1] for some in (covers, covers[::-1]))
            alone = (above & below[::-1])[n_kept:]
            tally = rows.tally(alone)
            weakest = np.argsort(tally[:, rows.positive] / (tally.sum(axis=1) + 1e-9), kind="stable").tolist()
            relief = np.cumsum(self._relief(tally[weakest, rows.positive], tally[weakest, 1 - rows.positive]))
            # Half of the excess can go in whole rules, with no danger of shedding too much.
            n_whole = max(int(np.argmax(np.append(relief, np.inf) > excess / 2)) // 2, not finely)
            if n_whole:
                changed = dict.fromkeys(weakest[:n_whole], Conjunction())
            else:
                room = self.limits.max_conditions - sum(map(self._size, rules[n_kept:]))
                moves = [
                    (*move, rule)
                    for rule in weakest[:N_TIGHTENED]
                    for move in self._moves(rules[n_kept + rule], alone[rule], excess, room)
                ]
                _, tests, rule = min(moves, key=lambda move: move[0])
                changed = {rule: tests}
            for rule, tests in changed.items():
                rules[n_kept + rule], covers[n_kept + rule] = tests, rows.covers([tests])[0]
            rules, covers = [tests for tests in rules if tests], covers[[bool(tests) for tests in rules]]
        return rules

    def _relief(self, hits: Vector, false: Vector) -> Vector:
        """What shedding these alerts takes off the excess."""
        return hits * self.goal.excess(Alerts(1, 0, 0, 0)) + false * self.goal.excess(Alerts(0, 1, 0, 0))

    def _size(self, tests: Conjunction) -> int:
        return size_of(tests, self.rows.features)

    def _moves(
        self, tests: Conjunction, alone: Words, excess: float, room: float
    ) -> list[tuple[float, Conjunction]]:
        """Dropping the rule, and its best tightening, each with the hits lost for a unit of excess shed."""
        rows, own = self.rows, members(alone)
        hits = rows.counts[own] * (rows.labels[own] == rows.positive)
        relief = self._relief(hits, rows.counts[own] - hits)
        options = [
            option
            for place in range(len(rows.searched))
            for option in self._tightenings(tests, place, rows.bins[place, own], (hits, relief), excess)
        ]
        moves: list[tuple[float, Conjunction]] = [(hits.sum() / np.clip(relief.sum(), 1e-9, excess), ())]
        for cost, test in sorted(options):
            tighter = merge_tests((*tests, test))
            fits = self._size(tighter) <= min(self.limits.max_length, self._size(tests) + room)
            if fits and self.limits.allow(
                rows.tally(rows.covers([tighter]))[0], rows.positive, rows.counts.sum()
            ):
                return [*moves, (cost, tighter)]
        return moves

    def _tightenings(
        self, tests: Conjunction, place: int, bins: Bins, stakes: tuple[Vector, Vector], excess: float
    ) -> Iterator[tuple[float, BinTest]]:
        """One feature's cheapest test on each side. `stakes` are the rows' hits and their relief."""
        feature, last = self.rows.features[place], self.rows.features[place].n_bins - 1
        sums = np.array([np.bincount(bins, part, feature.n_bins + 1)[:-1] for part in stakes], np.float64)
        for side, (lost, shed) in _shed_by_side(feature, sums).items():
            enough = shed > LEAST_SHED * excess
            if side * self.limits.sides[place] < 0 or not enough.any():
                continue
            ranges = [test for test in tests if test.feature == place and not test.listed]
            bounded = any(test.low > 0 if side > 0 else test.high < last for test in ranges)
            price = 0.0 if bounded else CONDITION_PRICE * self.rows.grain
            costs = np.where(enough, (lost + price + 1e-3 * shed) / np.clip(shed, 1e-9, excess), np.inf)
            cut = int(costs.argmin())
            low, high = {1: (cut + 1, last), -1: (0, cut), 0: (0, -1)}[side]
            yield (
                float(costs[cut]),
                BinTest(place, low, high, feature.has_missing, not side, () if side else (cut,)),
            )


def _shed_by_side(feature: Feature, sums: Vector) -> dict[int, Vector]:
    """What each test would shed: 1 for lower bounds, -1 for upper bounds, 0 for leaving out a category."""
    if isinstance(feature, CategoryFeature):
        return {0: sums[:, : len(feature.categories)]}
    if not isinstance(feature, NumberFeature) or feature.special:
        return {}
    below = sums.cumsum(axis=1)
    return {1: below[:, :-1], -1: below[:, -1:] - below[:, :-1]}
