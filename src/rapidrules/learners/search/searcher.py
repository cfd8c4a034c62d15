"""Local search for the rules that minimise loss + penalty * conditions, on one sample of the rows."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from rapidrules.coverage.bin_tests import PACKED_WIDTH, kept_test
from rapidrules.coverage.covers import to_words
from rapidrules.coverage.cuts import MAX_CUTS
from rapidrules.learners.search import moves
from rapidrules.learners.search.book import (
    DEFAULT,
    FIRST_FREE,
    RULE,
    Book,
    put_in,
    refit_predictions,
    take_out,
)
from rapidrules.learners.search.grid import N_LEVELS
from rapidrules.learners.search.losses import ERRORS, NO_OUTCOME, Vector, aims, class_losses
from rapidrules.learners.search.scan import Taste
from rapidrules.learners.search.sliding import can_slide, slide
from rapidrules.learners.search.task import Snapshot, Task
from rapidrules.rules.conditions import MAX_SET_VALUES

MAX_RULES = 3000
MAX_COVER_BYTES = 128 << 20  # on tall tables the rules' bitsets lower that number
MAX_MOVES = 10
GROWING_ROWS = 512  # of each side: a growing rule only has to get near, and refining does the rest
BREADTH = 0.002  # only breaks ties, which abound among small rules: the broader one holds up better


class Searcher:
    def __init__(self, task: Task, default: int) -> None:
        self.task, self.max_rules, self.max_conditions = task, math.inf, math.inf
        n_words, n_labels = task.sample.levels.shape[1], len(task.loss.by_label)
        n_pages = FIRST_FREE + min(MAX_RULES, max(100, MAX_COVER_BYTES // (8 * n_words)))
        self._book = book = Book(
            rules=np.zeros(n_pages, RULE),
            tests=np.empty((n_pages, task.limits.max_length, PACKED_WIDTH), np.int32),
            covers=np.empty((n_pages, n_words), np.uint64),
            losses=np.empty((n_pages, n_labels)),
            decided=np.zeros((n_pages, n_labels)),
            taken=np.zeros((n_pages, n_labels)),
            order=np.zeros(n_pages, np.int64),
            owners=np.zeros(len(task.grid.labels), np.uint16),
        )
        self._desk = moves.Desk(
            bitsets=np.zeros((moves.FIRST_PASSING + task.limits.max_length, n_words), np.uint64),
            histograms=np.zeros((2, max(2 * len(task.slots.last_bins) + 2, MAX_CUTS // 4))),
            proposals=np.zeros((task.limits.max_length + 1, PACKED_WIDTH + 2 * MAX_SET_VALUES), np.int32),
            estimates=np.zeros(task.limits.max_length + 1),
        )
        self._ranks, self._lengths, self._outcomes = (
            book.rules[name] for name in ("rank", "length", "outcome")
        )
        self._free = list(range(n_pages - 1, FIRST_FREE - 1, -1))
        self.n_rules = self.size = 0
        book.covers[DEFAULT] = task.sample.levels[0]
        book.decided[DEFAULT] = self._totals = task.totals
        self._total, book.rules["precision"][DEFAULT] = float(self._totals.sum()), -1
        self._outcomes[DEFAULT], book.losses[DEFAULT] = default, class_losses(task.loss, default)
        self._n_kept, self._may_be_refused = (
            len(task.kept),
            task.limits.bind_each_rule or task.only is not None,
        )
        for place, outcome in enumerate(task.kept):
            self._pin(len(task.slots.commonest) + place, outcome)
        self._refit()

    def _pin(self, feature: int, outcome: int) -> None:
        """Put in a kept rule. No other outranks it, and nothing takes it out."""
        book, page = self._book, self._open(outcome, class_losses(self.task.loss, outcome), 0)
        book.tests[page, 0], self._lengths[page] = kept_test(feature), 1
        book.covers[page] = self.task.sample.levels[0] & to_words(self.task.grid.bins[feature] == 1)
        book.rules["precision"][page], self._ranks[page] = math.inf, self.n_rules
        self._put_in(page)
        self.size = 0

    @classmethod
    def resume(cls, task: Task, snapshot: Snapshot) -> Self:
        """From the rules of another search, perhaps on other rows."""
        searcher = cls(task, int(snapshot.outcomes[-1]))
        for rule in range(snapshot.n_kept, min(snapshot.n_rules, len(searcher._free))):
            outcome = int(snapshot.outcomes[rule])
            page = searcher._open(outcome, class_losses(task.loss, outcome), 0)  # a list's are fitted next
            searcher._book.tests[page], searcher._lengths[page] = snapshot.tests[rule], snapshot.lengths[rule]
            possible = searcher._improve(page, 0.0, 0) > -math.inf
            if task.loss.kind != ERRORS:
                searcher._ranks[page] = searcher.n_rules
            searcher._settle(page, possible)
        return searcher

    def snapshot(self) -> Snapshot:
        pages, book = self._book.order[: self.n_rules + 1], self._book
        return Snapshot(
            book.tests[pages],
            self._lengths[pages],
            self._outcomes[pages],
            book.losses[pages],
            book.decided[pages],
            self.task.loss.by_label,
            self._n_kept,
        )

    def step(self, penalty: float) -> None:
        """Grow new rules, then refine the old ones, and keep each rule that still pays."""
        old = set(self._book.order[: self.n_rules].tolist())
        self._extend(penalty)
        for page in self._take_each_out():
            self._settle(
                page, self._improve(page, penalty, self.task.pace.old_moves if page in old else 0) > 0
            )

    def _extend(self, penalty: float) -> None:
        """Grow new rules while they pay: exceptions above the rules so far, and more rules below them."""
        for outcome, losses in aims(
            self.task.loss, self._totals, self._book.decided[DEFAULT].copy(), self.task.only
        ):
            had_rules = self.n_rules > self._n_kept
            self._cover(outcome, losses, True, penalty)
            if had_rules and (self.task.loss.kind != ERRORS or outcome != self._outcomes[DEFAULT]):
                self._cover(outcome, losses, False, penalty)

    def refine(self, penalty: float) -> None:
        """Take each rule out, improve it, and put it back if it pays."""
        for page in self._take_each_out():
            self._settle(page, self._improve(page, penalty, MAX_MOVES) > 0)

    def slide_thresholds(self, penalty: float) -> None:
        for page in self._take_each_out():
            self._settle(page, self._slide(page, penalty) > -math.inf)

    def _slide(self, page: int, penalty: float) -> float:
        """Gives the worth that the rule had before."""
        tests = self._book.tests[page, : self._lengths[page]]
        before, worth = tests.copy(), self._improve(page, penalty, 0)
        places = np.flatnonzero(can_slide(tests)).tolist()
        for place in places:
            slide.call(self.task.grid, self.task.sample, self._book, self._desk, page, place)
        if places and self._improve(page, penalty, 0) < worth - 1:  # it lost its rank
            tests[:] = before
            self._improve(page, penalty, 0)
        return worth

    def obey_caps(self) -> None:
        self.max_rules, self.max_conditions = self.task.limits.max_rules, self.task.limits.max_conditions

    def drop_weakest(self, n_rules: int) -> None:
        worths = {}
        for page in self._book.order[self._n_kept : self.n_rules].tolist():
            self._take_out(page)
            worths[page] = self._improve(page, 0.0, 0)
            self._put_in(page)
        for page in sorted(worths, key=worths.__getitem__)[:n_rules]:
            self._take_out(page)
            self._settle(page, False)

    def _cover(self, outcome: int, losses: Vector, on_top: bool, penalty: float) -> None:
        """Grow rules for one prediction, each on the good rows that those before it left."""
        task, book, failures, marked = self.task, self._book, 0, False
        if outcome != NO_OUTCOME:
            pages = book.order[: self.n_rules + 1] if on_top else book.order[self.n_rules : self.n_rules + 1]
            if book.decided[pages, outcome] @ book.losses[pages, outcome] <= penalty:
                return  # too few of the class are wrong to pay for a condition
        while (
            failures < task.pace.patience and self._free and self._has_room() and not task.run.should_stop()
        ):
            page = self._open(outcome, losses, self._n_kept if on_top else self.n_rules)
            if not marked:
                moves.mark_stake.call(task.grid, book, self._desk, page)
                marked = True
            taste = Taste(
                True, penalty, self._room(), GROWING_ROWS, N_LEVELS - 1, 0.0, task.limits.bind_each_rule
            )
            worth = moves.grow.call(task.slots, task.grid, task.sample, book, self._desk, page, taste)
            if task.limits.bind_each_rule and self._lengths[page]:
                worth = self._best_allowed_prefix(page, penalty)
            if self._lengths[page] and worth > -penalty * self._lengths[page]:
                worth = self._improve(page, penalty, task.pace.new_moves)
                self._note_reach(page)
            self._settle(page, worth > 0)
            if not self._lengths[page]:
                break  # too little is at stake to pay for even one condition
            if worth > 0:
                self._desk.bitsets[moves.GOOD] &= ~book.covers[page]
            failures = 0 if worth > 0 else failures + 1

    def _best_allowed_prefix(self, page: int, penalty: float) -> float:
        """Of all the conditions that a rule has just grown: only a longer one may be precise enough."""
        worths = []
        for length in range(1, int(self._desk.estimates[0]) + 1):
            self._lengths[page] = length
            worths.append(self._improve(page, penalty, 0))
            self._note_reach(page)
        self._lengths[page] = 1 + int(np.argmax(worths))
        return max(worths)

    def _note_reach(self, page: int) -> None:
        if not self._may_be_refused:
            return
        _, _, _, precision, support, _ = self._book.rules.item(page)
        self.task.reach.note(support / self._total, precision, self.task.limits)

    def _improve(self, page: int, penalty: float, n_moves: int) -> float:
        task = self.task
        level = min(int(math.log2(max(penalty * task.pace.thinning, 1))), N_LEVELS - 1)
        breadth = BREADTH if task.loss.kind == ERRORS else 0.0
        taste = Taste(False, penalty, self._room(), task.pace.refining_rows, level, breadth, False)
        return moves.improve.call(
            task.slots, task.grid, task.sample, self._book, self._desk, task.loss, page, taste, n_moves
        )

    def _room(self) -> int:
        """The most conditions for the rule that is out."""
        return int(min(self.task.limits.max_length, self.max_conditions - self.size))

    def _has_room(self) -> bool:
        return self.n_rules < self.max_rules and self.size < self.max_conditions

    def _open(self, outcome: int, losses: Vector, rank: int) -> int:
        page = self._free.pop()
        self._outcomes[page], self._book.losses[page], self._ranks[page] = outcome, losses, rank
        return page

    def _take_each_out(self) -> Iterator[int]:
        """From the bottom up, since the lower rules are the weaker."""
        for page in self._book.order[self._n_kept : self.n_rules][::-1].tolist():
            if self.task.run.should_stop():
                return
            self._take_out(page)
            yield page

    def _take_out(self, page: int) -> None:
        take_out.call(self._book, self.task.grid.labels, self.task.sample.counts, page)
        self.n_rules, self.size = self.n_rules - 1, self.size - self._lengths.item(page)

    def _put_in(self, page: int) -> None:
        put_in.call(self._book, self.task.grid.labels, self.task.sample.counts, page)
        self.n_rules, self.size = self.n_rules + 1, self.size + self._lengths.item(page)

    def _settle(self, page: int, keep: bool) -> None:
        if keep:
            self._put_in(page)
        else:
            self._free.append(page)
        self._refit()

    def _refit(self) -> None:
        if self.task.loss.kind != ERRORS:
            refit_predictions.call(self._book, self.task.loss)
