"""The seven-term objective of IDS and RAPID, worked in gains: its constants would swamp every comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel
from rapidrules.coverage.runs import Totals
from rapidrules.learners.submodular.mining import Candidates


class Terms(NamedTuple):
    """A number for each term, f1 to f7 in the RAPID paper's Table II: their weights, or their values."""

    few_rules: float
    short_rules: float
    low_overlap_within_class: float
    low_overlap_across_classes: float
    every_class: float
    precision: float
    recall: float


class Recall(Protocol):
    """Follows which rows some selected rule of their own class covers. It counts in the engine's units."""

    def newly_covered(self, rule: int) -> int:
        """For a rule that is not selected."""

    def newly_covered_by(self, rules: NDArray[np.intp]) -> NDArray[np.int64]:
        """The same, for each of many, in rising order."""

    def only_covered(self, rule: int) -> int:
        """For a rule that is selected."""

    def add(self, rule: int) -> None: ...

    def drop(self, rule: int) -> None: ...


class Engine(Protocol):
    """Counts for a list of candidates, in whole units, so that sums of them never drift."""

    unit: float
    total: int
    correct: NDArray[np.int64]
    support: NDArray[np.int64]
    overlap: NDArray[np.int64]
    """(candidates, candidates), with zeros on the diagonal."""

    def recall(self, full: bool) -> Recall:
        """With every candidate selected, or none."""

    def covered_by(self, rules: NDArray[np.intp]) -> int:
        """The units that some of these rules cover correctly."""


@dataclass(frozen=True, eq=False)
class Problem:
    """All that does not depend on the weights, so that tuning counts it once."""

    candidates: Candidates
    engine: Engine

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.array([len(tests) for tests in self.candidates.conjunctions], np.int64)

    @cached_property
    def classmates(self) -> NDArray[np.intp]:
        """For each candidate, the first candidate of its class, and the end."""
        labels = self.candidates.labels
        return np.column_stack([labels.searchsorted(labels), labels.searchsorted(labels, "right")])

    @cached_property
    def full_overlaps(self) -> NDArray[np.int64]:
        """Each candidate's overlap with all others of its class, and with all others, as (2, candidates)."""
        return self.overlaps_with(np.arange(len(self.candidates)))

    def overlaps_with(self, rules: NDArray[np.intp]) -> NDArray[np.int64]:
        """The same, with only these rules."""
        sums = np.zeros((2, len(self.candidates)), np.int64)
        for rule in rules.tolist():
            _shift_overlaps(sums, self.engine.overlap, self.classmates, rule, 1)
        return sums

    def terms(self, rules: Sequence[int]) -> Terms:
        """The values of Table II, constants included. Overlap sums over unordered pairs."""
        engine, chosen = self.engine, np.array(rules, np.intp)
        k, n_rows, labels = len(self.candidates), engine.total * engine.unit, self.candidates.labels[chosen]
        within, overall = self.overlaps_with(chosen)[:, chosen].sum(axis=1, dtype=float) * (engine.unit / 2)
        return Terms(
            few_rules=float(k - len(rules)),
            short_rules=float(self.lengths.max(initial=0) * k - self.lengths[chosen].sum()),
            low_overlap_within_class=n_rows * k * k - float(within),
            low_overlap_across_classes=n_rows * k * k - float(overall - within),
            every_class=float(len(set(labels.tolist()))),
            precision=n_rows * k - float((engine.support - engine.correct)[chosen].sum()) * engine.unit,
            recall=engine.covered_by(chosen) * engine.unit,
        )


class RuleSelection:
    """A set of candidates that knows the exact gain of adding or dropping any one."""

    def __init__(self, problem: Problem, weights: Terms, full: bool = False) -> None:
        engine, labels = problem.engine, problem.candidates.labels
        self._problem, self._labels, self._class_reward = problem, labels, weights.every_class
        self._chosen = np.full(len(labels), full)
        self._per_class = np.bincount(labels) * full
        self._overlaps = problem.full_overlaps * full
        self._within, self._overall = self._overlaps
        self._recall = engine.recall(full)
        self._within_price = weights.low_overlap_within_class * engine.unit
        self._across_price = weights.low_overlap_across_classes * engine.unit
        self._recall_reward = weights.recall * engine.unit
        self._best_reward = self._recall_reward * engine.correct
        wrong = (engine.support - engine.correct) * engine.unit
        self._price = weights.few_rules + weights.short_rules * problem.lengths + weights.precision * wrong

    @property
    def rules(self) -> list[int]:
        return np.flatnonzero(self._chosen).tolist()

    def gain_of_adding(self, rule: int) -> float:
        first_of_class = self._per_class.item(self._labels.item(rule)) == 0
        reward = self._recall_reward * self._recall.newly_covered(rule) + self._class_reward * first_of_class
        return reward - self._cost(rule)

    def gain_of_dropping(self, rule: int) -> float:
        last_of_class = self._per_class.item(self._labels.item(rule)) == 1
        reward = self._recall_reward * self._recall.only_covered(rule) + self._class_reward * last_of_class
        return self._cost(rule) - reward

    def best_addition(self, above: float, barred: int | None) -> int | None:
        costs = self._price + self._within_price * self._within
        costs += self._across_price * (self._overall - self._within)
        class_rewards = self._class_reward * (self._per_class[self._labels] == 0)
        hopeful = (self._best_reward + class_rewards - costs > above) & ~self._chosen
        if barred is not None:
            hopeful[barred] = False
        rules = np.flatnonzero(hopeful)
        if not len(rules):
            return None
        gains = (
            self._recall_reward * self._recall.newly_covered_by(rules) + class_rewards[rules] - costs[rules]
        )
        return int(rules[gains.argmax()]) if gains.max() > above else None

    def add(self, rule: int) -> None:
        self._recall.add(rule)
        self._move(rule, True)

    def drop(self, rule: int) -> None:
        self._recall.drop(rule)
        self._move(rule, False)

    def _cost(self, rule: int) -> float:
        within = self._within.item(rule)
        across = self._overall.item(rule) - within
        return self._price.item(rule) + self._within_price * within + self._across_price * across

    def _move(self, rule: int, chosen: bool) -> None:
        problem, sign = self._problem, 1 if chosen else -1
        _shift_overlaps(self._overlaps, problem.engine.overlap, problem.classmates, rule, sign)
        self._per_class[self._labels.item(rule)] += sign
        self._chosen[rule] = chosen


@kernel
def _shift_overlaps(
    sums: Totals, overlap: Totals, classmates: NDArray[np.intp], rule: int, sign: int
) -> None:
    """Add a rule's overlaps to `sums`, or take them away. `sums` is as in `full_overlaps`."""
    first, end = classmates[rule, 0], classmates[rule, 1]
    for own, shared in ((sums[0][first:end], overlap[rule][first:end]), (sums[1], overlap[rule])):
        for other in range(len(own)):
            own[other] += shared[other] if sign > 0 else -shared[other]
