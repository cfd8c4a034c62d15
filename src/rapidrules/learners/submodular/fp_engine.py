"""The objective's counts, taken as in the RAPID paper's section IV: from support tables and FP-trees."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import BinTest
from rapidrules.coverage.covers import members
from rapidrules.coverage.distinct import number_distinct
from rapidrules.coverage.runs import Runs
from rapidrules.learners.submodular.count_tree import TreePair, covered_only_by, find_tops, refer, supports_in
from rapidrules.learners.submodular.fp_tree import (
    Counts,
    FPTree,
    Nodes,
    Supports,
    Transactions,
    build_tree,
    fp_growth,
)
from rapidrules.learners.submodular.mining import Candidates, can_join, gather, least_frequent
from rapidrules.run import Run

MAX_CELLS = 50_000_000  # distinct rows times items: a tree may need a node of 32 bytes for half of these
MAX_ITEMS = 2000  # paths are about half this long, and each move walks one for every row
MAX_GLOBAL_ITEMSETS = 20_000


class Database:
    """The rows as transactions of items. Rows of one class that hold the same items are merged."""

    def __init__(self, runs: Runs, items: list[BinTest]) -> None:
        self.runs, self.items = runs, items
        self._covers = runs.covers([(item,) for item in items])
        salts = np.random.default_rng(0).integers(2**64, size=len(items) + runs.rows.n_classes, dtype="u8")
        keys = salts[len(items) + runs.rows.labels]
        for cover, salt in zip(self._covers, salts, strict=False):
            keys[members(cover)] ^= salt
        real = np.flatnonzero(runs.rows.counts)
        numbers, firsts = number_distinct(keys[real])
        self._sources = real[firsts]
        self.labels = runs.rows.labels[self._sources]
        self.counts = np.bincount(numbers, np.rint(runs.rows.counts[real] / runs.unit)).astype(np.int64)

    @cached_property
    def transactions(self) -> Transactions:
        held = self._covers.view(np.uint8)[:, self._sources >> 3] >> (self._sources & 7).astype(np.uint8) & 1
        return np.ascontiguousarray(held.view(bool).T)

    def of_class(self, label: int) -> tuple[Transactions, Counts]:
        own = self.labels == label
        return self.transactions[own], self.counts[own]

    def floors(self, min_support: float) -> dict[int, int]:
        labels = np.unique(self.labels).tolist()
        return {
            label: least_frequent(min_support, self.counts[self.labels == label].sum()) for label in labels
        }

    def class_tables(self, min_support: float, max_length: int, budget: int) -> dict[int, Supports] | None:
        """The paper's F_c, by FP-Growth on each class. None if they pass the budget."""
        tables, joinable = {}, can_join(self.items, self.items)
        for label, floor in self.floors(min_support).items():
            table = fp_growth(*self.of_class(label), floor, max_length, joinable, budget)
            if table is None:
                return None
            tables[label], budget = table, budget - len(table)
        return tables

    def candidates(self, tables: dict[int, Supports]) -> Candidates:
        by_class = (tables.get(label, {}) for label in range(self.runs.rows.n_classes))
        return gather(
            [sorted(table, key=lambda itemset: (len(itemset), itemset)) for table in by_class],
            self.items,
            True,
        )

    def global_floor(self, min_support: float, overlap_support: float | None) -> int:
        """The threshold of G. As published, half the smallest class's."""
        if overlap_support is None:
            return math.ceil(min(self.floors(min_support).values()) / 2)
        return least_frequent(overlap_support, self.counts.sum())


def fits_trees(runs: Runs, items: list[BinTest]) -> bool:
    most_rows = MAX_CELLS / max(1, len(items))
    return len(items) <= MAX_ITEMS and (
        len(runs.rows) <= most_rows or len(Database(runs, items).counts) <= most_rows
    )


class FPTreeEngine:
    def __init__(self, database: Database, candidates: Candidates, global_floor: int, run: Run) -> None:
        self.unit, self.total, self.labels = (
            database.runs.unit,
            int(database.counts.sum()),
            candidates.labels,
        )
        numbers = {item: number for number, item in enumerate(database.items)}
        holds = np.zeros((len(candidates), len(numbers)), bool)
        for row, tests in zip(holds, candidates.conjunctions, strict=True):
            row[[numbers[test] for test in tests]] = True

        self.trees: dict[int, FPTree] = {}
        tops = [np.empty(0, np.int32)]
        for label in np.unique(self.labels).tolist():
            (transactions, counts), own = database.of_class(label), holds[candidates.labels == label]
            used = np.flatnonzero(own.any(axis=0))
            used = used[np.argsort(-(counts @ transactions[:, used]), kind="stable")]
            self.trees[label] = tree = build_tree(transactions[:, used], counts)
            found = np.empty_like(tree.items)
            for row in own[:, used]:
                tops.append(found[: find_tops(tree, np.flatnonzero(row).astype(np.int32), found)].copy())
        # The nodes never change, so each candidate follows its header links only once.
        self.tops, self.starts = np.concatenate(tops), np.cumsum(list(map(len, tops)))
        self.correct = self.recall(full=False).newly_covered_by(np.arange(len(candidates)))

        shared = _look_up_unions(database, holds, global_floor)
        if shared is None or not shared.diagonal().all():
            # G would not fit, or lacks a candidate. Bitsets give the very entries that it would hold.
            covers = database.runs.covers(candidates.conjunctions)
            shared = database.runs.count_shared(covers, covers, run)
        self.support = shared.diagonal().copy()
        # As published, an overlap that G lacks is taken as its threshold, unless it has to be zero.
        possible = ~(holds @ _contradictions(database.items).astype(np.float32) @ holds.T > 0)
        self.overlap = np.where(shared >= global_floor, shared, global_floor * possible * (global_floor > 1))
        np.fill_diagonal(self.overlap, 0)

    def recall(self, full: bool) -> "TreeRecall":
        if full:
            return TreeRecall(self, {label: pair.copy() for label, pair in self._full_pairs.items()})
        return TreeRecall(
            self, {label: TreePair.with_nothing_covered(tree) for label, tree in self.trees.items()}
        )

    def covered_by(self, rules: NDArray[np.intp]) -> int:
        recall, covered = self.recall(full=False), 0
        for rule in rules.tolist():
            covered += recall.newly_covered(rule)
            recall.add(rule)
        return covered

    @cached_property
    def _full_pairs(self) -> dict[int, TreePair]:
        recall = self.recall(full=False)
        for rule in range(len(self.labels)):
            recall.add(rule)
        return recall.pairs


class TreeRecall:
    def __init__(self, engine: FPTreeEngine, pairs: dict[int, TreePair]) -> None:
        self.pairs, self._engine = pairs, engine

    def newly_covered(self, rule: int) -> int:
        _, pair, tops = self._of(rule)
        return int(pair.uncovered[tops].sum())

    def newly_covered_by(self, rules: NDArray[np.intp]) -> Counts:
        engine, supports = self._engine, rules.astype(np.int64)
        labels = engine.labels[rules]  # they rise, as the rules do
        for label, pair in self.pairs.items():
            own = supports[labels.searchsorted(label) : labels.searchsorted(label, "right")]
            supports_in(pair.uncovered, engine.tops, engine.starts, own)
        return supports

    def only_covered(self, rule: int) -> int:
        return covered_only_by(*self._of(rule))

    def add(self, rule: int) -> None:
        refer(*self._of(rule), 1)

    def drop(self, rule: int) -> None:
        refer(*self._of(rule), -1)

    def _of(self, rule: int) -> tuple[FPTree, TreePair, Nodes]:
        engine, label = self._engine, self._engine.labels.item(rule)
        return (
            engine.trees[label],
            self.pairs[label],
            engine.tops[engine.starts[rule] : engine.starts[rule + 1]],
        )


def _look_up_unions(database: Database, holds: NDArray[np.bool_], floor: int) -> Counts | None:
    """Mine the table G, and read from it the support of the union of each two candidates' items, or zero."""
    used = np.flatnonzero(holds.any(axis=0))
    longest, anything = 2 * int(holds.sum(axis=1).max(initial=0)), np.ones((len(used), len(used)), bool)
    table = fp_growth(
        database.transactions[:, used], database.counts, floor, longest, anything, MAX_GLOBAL_ITEMSETS
    )
    if table is None:
        return None
    by_bits = {sum(1 << item for item in itemset): support for itemset, support in table.items()}
    keys = [sum(1 << item for item in np.flatnonzero(row).tolist()) for row in holds[:, used]]
    supports = [by_bits.get(one | other, 0) for one in keys for other in keys]
    return np.array(supports, np.int64).reshape(len(keys), len(keys))


def _contradictions(items: list[BinTest]) -> NDArray[np.bool_]:
    """Pairs of items that no row could hold together."""
    spans = [
        (item.feature, *(item.listed * 2 or ((-1, -1) if item.or_null else (item.low, item.high))))
        for item in items
    ]
    feature, low, high = np.array(spans, np.int64).reshape(-1, 3).T
    return (feature[:, None] == feature) & ((low[:, None] > high) | (high[:, None] < low))
