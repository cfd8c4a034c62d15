"""Each class's frequent itemsets, mined level by level on bitsets, within a budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import BinTest, Conjunction
from rapidrules.coverage.covers import Words
from rapidrules.coverage.runs import Runs, Totals
from rapidrules.run import Run

CUT_SHARES = np.arange(1, 6) / 6  # finer cuts fill the budget of candidates with near twins
MAX_CANDIDATES = 2000  # their table of overlaps takes 32 MB
MAX_COVER_BYTES = 256 << 20  # on tall tables the candidates' bitsets lower that number


@dataclass(frozen=True)
class Itemsets:
    """Itemsets of one length, for one class."""

    members: NDArray[np.intp]
    """(itemsets, length): item numbers, rising within an itemset."""
    correct: Totals
    support: Totals

    def __len__(self) -> int:
        return len(self.members)

    def take(self, places: NDArray[np.intp]) -> "Itemsets":
        return Itemsets(self.members[places], self.correct[places], self.support[places])

    def best(self, quota: int) -> "Itemsets":
        """Those with the most correct rows, discounted twice by precision."""
        merit = self.correct * (self.correct / self.support) ** 2
        return self.take(np.sort(np.argsort(-merit, kind="stable")[:quota]))


@dataclass(frozen=True)
class Candidates:
    """The rules to choose from, sorted by class."""

    conjunctions: tuple[Conjunction, ...]
    labels: NDArray[np.intp]
    complete: bool
    """False if the budget left some frequent itemsets out."""

    def __len__(self) -> int:
        return len(self.labels)


def candidate_budget(runs: Runs) -> int:
    return min(MAX_CANDIDATES, max(100, MAX_COVER_BYTES // runs.everyone.nbytes))


def least_frequent(min_support: float, total: int) -> int:
    """The smallest frequent count. In floating point 0.28 * 25 is above 7, yet 7 rows must do."""
    return max(1, math.ceil(min_support * total * (1 - 1e-12)))


def mine_by_class(
    runs: Runs,
    items: list[BinTest],
    min_support: float,
    max_length: int,
    budget: int,
    run: Run,
    overall_floor: int = 0,
) -> Candidates:
    """Every itemset that covers `min_support` of a class. Past `budget`, each class's best of each length.

    An itemset must also cover `overall_floor` units of all the rows.
    """
    covers = runs.covers([(item,) for item in items])
    miners = [
        _ClassMiner(runs, items, covers, label, min_support, overall_floor)
        for label in range(runs.rows.n_classes)
    ]
    complete, quota = True, max(1, budget // (len(miners) * max_length))
    n_found = 0
    for length in range(max_length):
        if length and run.should_stop():
            break
        for miner in miners:
            n_found += miner.add_level(run)
            if n_found > budget:
                for trimmed in miners if complete else [miner]:
                    trimmed.levels = [level.best(quota) for level in trimmed.levels]
                complete = False
    return gather(
        [[row for level in miner.levels for row in level.members.tolist()] for miner in miners],
        items,
        complete,
    )


def can_join(left: list[BinTest], right: list[BinTest]) -> NDArray[np.bool_]:
    """Which pairs of items may share a rule: on one column, only a lower bound with an upper bound."""

    def features_and_sides(items: list[BinTest]) -> NDArray[np.int64]:
        sides = [(item.feature, 1 if item.low else -1 if item.high >= 0 else 0) for item in items]
        return np.array(sides, np.int64).reshape(-1, 2).T

    (feature, side), (other_feature, other_side) = features_and_sides(left), features_and_sides(right)
    return (feature[:, None] != other_feature) | (side[:, None] * other_side < 0)


def gather(itemsets: Sequence[Sequence[Sequence[int]]], items: list[BinTest], complete: bool) -> Candidates:
    """From each class's itemsets, as item numbers."""
    conjunctions = tuple(tuple(items[item] for item in itemset) for own in itemsets for itemset in own)
    return Candidates(conjunctions, np.repeat(np.arange(len(itemsets)), list(map(len, itemsets))), complete)


class _ClassMiner:
    def __init__(
        self,
        runs: Runs,
        items: list[BinTest],
        covers: Words,
        label: int,
        min_support: float,
        overall_floor: int,
    ) -> None:
        self.runs, self.items, self.covers, self.label = runs, items, covers, label
        self.floor = least_frequent(min_support, runs.count(runs.everyone[None], label)[0])
        self.overall_floor = overall_floor
        self.levels: list[Itemsets] = []

    def add_level(self, run: Run) -> int:
        """Find the frequent itemsets that are one item longer, and say how many there are."""
        if self.levels:
            self.levels.append(self._extend(self.levels[-1].members, self.levels[0].members[:, 0], run))
        else:
            correct = self.runs.count(self.covers, self.label)
            singles = Itemsets(np.arange(len(correct))[:, None], correct, self.runs.count(self.covers))
            self.levels.append(
                singles.take(
                    np.flatnonzero((correct >= self.floor) & (singles.support >= self.overall_floor))
                )
            )
        return len(self.levels[-1])

    def _extend(self, parents: NDArray[np.intp], singles: NDArray[np.intp], run: Run) -> Itemsets:
        parent_covers, single_covers = self.covers[parents[:, 0]], self.covers[singles]
        for members in parents.T[1:]:
            parent_covers &= self.covers[members]
        correct = self.runs.count_shared(parent_covers, single_covers, run, self.label)
        support = self.runs.count_shared(parent_covers, single_covers, run)
        frequent = (correct >= self.floor) & (support >= self.overall_floor)
        for members in parents.T:
            frequent &= can_join([self.items[i] for i in members], [self.items[i] for i in singles])
        parent, single = np.nonzero(frequent)
        longer = np.sort(np.column_stack([parents[parent], singles[single]]), axis=1)
        order = np.lexsort(longer.T[::-1])
        firsts = order[np.diff(longer[order], axis=0, prepend=-1).any(axis=1)]
        return Itemsets(longer, correct[frequent], support[frequent]).take(firsts)
