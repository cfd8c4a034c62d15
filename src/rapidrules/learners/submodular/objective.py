"""The seven-term objective of IDS and RAPID, worked in gains: its constants would swamp every comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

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


@dataclass(frozen=True, eq=False)
class Problem:
    """All that does not depend on the weights, so that tuning counts it once."""

    candidates: Candidates
    engine: Engine

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.array([len(tests) for tests in self.candidates.conjunctions], np.int64)

    @cached_property
    def classmates(self) -> list[slice]:
        """For each candidate, the candidates of its class."""
        labels = self.candidates.labels
        starts, stops = labels.searchsorted(labels).tolist(), labels.searchsorted(labels, "right").tolist()
        return list(map(slice, starts, stops))

    @cached_property
    def full_overlaps(self) -> NDArray[np.int64]:
        """Each candidate's overlap with all others of its class, and with all others, as (2, candidates)."""
        within = [self.engine.overlap[rule, mates].sum() for rule, mates in enumerate(self.classmates)]
        return np.array([within, self.engine.overlap.sum(axis=1)], np.int64)

    def terms(self, rules: Sequence[int]) -> Terms:
        """The values of Table II, constants included. Overlap sums over unordered pairs."""
        engine, chosen = self.engine, np.array(rules, np.intp)
        k, n_rows, labels = len(self.candidates), engine.total * engine.unit, self.candidates.labels[chosen]
        pairs = engine.overlap[np.ix_(chosen, chosen)] * (engine.unit / 2)
        within = float(pairs[labels[:, None] == labels].sum())
        recall, covered = engine.recall(full=False), 0
        for rule in rules:
            covered += recall.newly_covered(rule)
            recall.add(rule)
        return Terms(
            few_rules=float(k - len(rules)),
            short_rules=float(self.lengths.max(initial=0) * k - self.lengths[chosen].sum()),
            low_overlap_within_class=n_rows * k * k - within,
            low_overlap_across_classes=n_rows * k * k - (float(pairs.sum()) - within),
            every_class=float(len(set(labels.tolist()))),
            precision=n_rows * k - float((engine.support - engine.correct)[chosen].sum()) * engine.unit,
            recall=covered * engine.unit,
        )


class RuleSelection:
    """A set of candidates that knows the exact gain of adding or dropping any one."""

    def __init__(self, problem: Problem, weights: Terms, full: bool = False) -> None:
        engine, labels = problem.engine, problem.candidates.labels
        self._problem, self._labels, self._class_reward = problem, labels, weights.every_class
        self._chosen = np.full(len(labels), full)
        self._per_class = np.bincount(labels) * full
        self._within, self._overall = problem.full_overlaps * full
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
        overlap, mates = self._problem.engine.overlap[rule], self._problem.classmates[rule]
        change, within = np.add if chosen else np.subtract, self._within[mates]
        change(self._overall, overlap, self._overall)
        change(within, overlap[mates], within)
        self._per_class[self._labels.item(rule)] += 1 if chosen else -1
        self._chosen[rule] = chosen
