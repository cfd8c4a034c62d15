"""Look at every row for a rule so rare that it vanishes from the samples on which rules are grown."""

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel
from rapidrules.coverage.bin_tests import FEATURE, HIGH, LOW, MISSING_BIN
from rapidrules.coverage.covers import Words, narrow_covers
from rapidrules.learners.search import moves
from rapidrules.learners.search.book import DEFAULT, Book
from rapidrules.learners.search.grid import Grid, Sample, Slots
from rapidrules.learners.search.losses import Vector, aims
from rapidrules.learners.search.scan import Kept, Taste, Test, best_test, gather
from rapidrules.learners.search.searcher import MAX_MOVES, Searcher
from rapidrules.learners.search.sliding import can_slide

N_STARTS = 8  # a rare rule's first condition barely stands out, so chance may put a few others ahead of it
PROMISING = 0.5  # good for each bad: finer thresholds may yet make such a rule pay


class CloseSearcher(Searcher):
    """For a set whose thresholds have slid, so that what it still gets wrong is noise or a missing rule."""

    def look_closely(self, penalty: float) -> bool:
        """Add at most one rule, and say whether there was one."""
        task, clear = self.task, ~self._borders()
        for outcome, losses in aims(task.loss, self._totals, self._book.decided[DEFAULT], task.only):
            others = self._outcomes[self._book.order[self._n_kept : self.n_rules]] != outcome
            below = [self.n_rules] * bool(outcome != self._outcomes[DEFAULT])
            for rank in below + [self._n_kept] * bool(others.any()):
                if not self._free or task.run.should_stop():
                    return False
                page = self._open(outcome, losses, rank)
                found = self._find(page, clear, penalty)
                self._settle(page, found)
                if found:
                    return True
        return False

    def _borders(self) -> Words:
        """The rows within a bin of a threshold. No cut puts them all right, so they look like a rare rule."""
        borders = np.zeros_like(self.task.sample.levels[0])
        for page in self._book.order[self._n_kept : self.n_rules]:
            tests = self._book.tests[page, : self._lengths[page]]
            above = can_slide(tests) & (tests[:, LOW] > 0)
            below = can_slide(tests) & ~above
            wide, narrow = tests.copy(), tests.copy()
            for moved, step in (wide, 1), (narrow, -1):
                moved[above, LOW] = np.minimum(tests[above, LOW] - step, tests[above, HIGH])
                moved[below, HIGH] = np.clip(tests[below, HIGH] + step, 0, tests[below, MISSING_BIN] - 1)
            borders |= self._passing(wide, ~borders) & ~self._passing(narrow, ~borders)
        return borders

    def _find(self, page: int, clear: Words, penalty: float) -> bool:
        """Grow from each of the best first conditions, on different features, until a rule pays."""
        task, rank = self.task, self._ranks[page]
        taste = Taste(True, penalty, self._room(), 0, 0, 0.0, False, True)
        moves.mark_stake.call(task.grid, self._book, self._desk, page)
        rows = (self._desk.bitsets[moves.GOOD] | self._desk.bitsets[moves.BAD]) & clear
        of_all = self._histogram(page, taste, rows)
        for _ in range(N_STARTS):
            self._ranks[page] = rank
            good, bad = self._grow(page, taste, rows, of_all)
            if not self._lengths[page] or task.run.should_stop():
                break
            first = self._book.tests[page, 0, FEATURE]
            of_all[2 * task.slots.firsts[first] : 2 * task.slots.firsts[first + 1]] = 0.0
            if good > PROMISING * bad:
                self._slide(page, penalty)
                self._improve(page, penalty, MAX_MOVES)
                self._slide(page, penalty)
                if self._improve(page, penalty, 0) > 0:
                    return True
        return False

    def _grow(self, page: int, taste: Taste, rows: Words, histogram: Vector) -> Kept:
        """From these rows and their histogram, while a condition keeps more than its price in excess."""
        tests, test, kept = self._book.tests[page], self._desk.proposals[0], (0.0, 0.0)
        self._lengths[page] = 0
        for place in range(taste.max_length):
            if histogram[-2] <= taste.penalty:
                break
            merit, keeps = _best_test(self.task.slots, histogram.copy(), taste, test)
            if not merit > 0:
                break
            tests[place], self._lengths[page], kept = test[: tests.shape[1]], place + 1, keeps
            rows = self._passing(tests[place : place + 1], rows)
            histogram = self._histogram(page, taste, rows)
        return kept

    def _histogram(self, page: int, taste: Taste, rows: Words) -> Vector:
        histogram = np.zeros_like(self._desk.histograms[0])
        _gather(self.task.grid, self.task.sample, self._book, page, taste, rows, histogram)
        return histogram

    def _passing(self, tests: NDArray[np.int32], rows: Words) -> Words:
        covers = rows[None].copy()
        narrow_covers(covers, self.task.grid.bins, tests, np.zeros(len(tests), np.intp))
        return np.asarray(covers[0])


# The scans have no entry from Python of their own, which only tall tables would use.
@kernel
def _gather(
    grid: Grid, sample: Sample, book: Book, page: int, taste: Taste, rows: Words, histogram: Vector
) -> None:
    gather(grid, sample, book, page, taste, rows, histogram)


@kernel
def _best_test(slots: Slots, histogram: Vector, taste: Taste, test: Test) -> tuple[float, Kept]:
    return best_test(slots, histogram, taste, test)
