"""The moves on one rule that is out of the book: grow it, and improve it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import Direct, subkernel
from rapidrules.coverage.bin_tests import FEATURE, N_LISTED
from rapidrules.coverage.covers import Words
from rapidrules.learners.search.book import TRIAL, Book, judge, stake
from rapidrules.learners.search.grid import Grid, Sample, Slots, narrow
from rapidrules.learners.search.losses import Loss, Vector
from rapidrules.learners.search.scan import Taste, best_test, gather

MAX_REFUSALS = 2  # estimates come from a sample and a fixed rank, so the exact judge may refuse a move

GOOD, BAD, ROWS, FAILED_ONE, FIRST_PASSING = range(5)
"""The desk's bitsets. The last of these is followed by one for each further condition."""


class Desk(NamedTuple):
    """Scratch space."""

    bitsets: Words
    histograms: NDArray[np.float64]
    proposals: NDArray[np.int32]
    estimates: Vector


@subkernel
def copy(source: NDArray[np.generic], target: NDArray[np.generic]) -> None:
    for place in range(min(len(source), len(target))):
        target[place] = source[place]


@subkernel
def size_of(slots: Slots, test: NDArray[np.int32]) -> float:
    return 1 + slots.value_prices[test[FEATURE]] * max(test[N_LISTED] - 1, 0)


@Direct
def mark_stake(grid: Grid, book: Book, desk: Desk, page: int) -> None:
    """Find the rows that would gain, and those that would lose, by the prediction and rank on `page`."""
    for word in range(desk.bitsets.shape[1]):
        good = bad = np.uint64(0)
        for row in range(np.uint64(64 * word), np.uint64(min(64 * word + 64, len(grid.labels)))):
            gain = stake(book, page, np.uint64(row), grid.labels[row], 0.0)
            good |= np.uint64(gain > 0) << (row & np.uint64(63))
            bad |= np.uint64(gain < 0) << (row & np.uint64(63))
        desk.bitsets[GOOD, word], desk.bitsets[BAD, word] = good, bad


@Direct
def grow(slots: Slots, grid: Grid, sample: Sample, book: Book, desk: Desk, page: int, taste: Taste) -> float:
    """Add the conditions of most merit on the marked stake, and keep the prefix that is worth most.

    The good rows that it covers leave the stake, so that the next rule grows elsewhere.
    Returns the worth, as estimated from samples, and leaves the number of conditions grown in `estimates`.
    """
    cover, rows, histogram, rule = book.covers[page], desk.bitsets[ROWS], desk.histograms[0], book.rules[page]
    copy(sample.levels[0], cover)
    best, best_cover, size, rule.length = -np.inf, desk.bitsets[FIRST_PASSING], 0.0, 0
    for length in range(taste.max_length):
        histogram[:] = 0.0
        for side in range(2):
            for word in range(len(rows)):
                rows[word] = cover[word] & desk.bitsets[side, word]
            gather(grid, sample, book, page, taste, rows, histogram)
        if histogram[-2] - taste.penalty * (size + 1) <= max(0.0 if taste.thorough else best, 0.0) or (
            length and histogram[-1] == 0
        ):
            break
        merit, (good, bad) = best_test(slots, histogram, taste, desk.proposals[0])
        if not merit > 0:
            break
        copy(desk.proposals[0], book.tests[page, length])
        narrow(cover, grid, book.tests[page, length])
        size, desk.estimates[0] = size + size_of(slots, desk.proposals[0]), length + 1
        if good - bad - taste.penalty * size > best:
            best, rule.length = good - bad - taste.penalty * size, length + 1
            copy(cover, best_cover)
    if rule.length:
        for word in range(len(rows)):
            desk.bitsets[GOOD, word] &= ~best_cover[word]
    return best


@subkernel
def _appraise(
    slots: Slots, grid: Grid, sample: Sample, book: Book, loss: Loss, page: int, penalty: float
) -> float:
    """A rule's exact worth: its gain less the price of its conditions. Finds its cover and its rank."""
    copy(sample.levels[0], book.covers[page])
    size = 0.0
    for place in range(book.rules[page].length):
        narrow(book.covers[page], grid, book.tests[page, place])
        size += size_of(slots, book.tests[page, place])
    return judge(book, grid.labels, sample, loss, page) - penalty * size


@subkernel
def _propose(
    slots: Slots, grid: Grid, sample: Sample, book: Book, desk: Desk, page: int, taste: Taste
) -> None:
    """Estimate the best change to each condition, and last the best one to add. No feature means a drop."""
    length, rows, failed_one = book.rules[page].length, desk.bitsets[ROWS], desk.bitsets[FAILED_ONE]
    cover, of_cover, histogram = book.covers[page], desk.histograms[1], desk.histograms[0]
    # `rows` holds those that have failed no condition so far.
    copy(sample.levels[0], rows)
    failed_one[:] = 0
    for place in range(length):
        passing = desk.bitsets[FIRST_PASSING + place]
        for word in range(len(rows)):
            passing[word] = rows[word] | failed_one[word]
        narrow(passing, grid, book.tests[page, place])
        for word in range(len(rows)):
            failed_one[word] = failed_one[word] & passing[word] | rows[word] & ~passing[word]
            rows[word] &= passing[word]
    of_cover[:] = 0.0
    gather(grid, sample, book, page, taste, cover, of_cover)
    for place in range(length + 1):
        copy(of_cover, histogram)
        saved, dropped = 0.0, -np.inf
        if place < length:
            for word in range(len(rows)):
                rows[word] = failed_one[word] & ~desk.bitsets[FIRST_PASSING + place, word]
            gather(grid, sample, book, page, taste, rows, histogram)
            saved = taste.penalty * size_of(slots, book.tests[page, place])
            if length > 1:
                dropped = histogram[-2] - histogram[-1]
        replaced = -np.inf
        if place < taste.max_length:
            replaced = best_test(slots, histogram, taste, desk.proposals[place])[0] - taste.penalty
        if dropped >= replaced:
            desk.proposals[place, FEATURE] = -1
        desk.estimates[place] = max(dropped, replaced) + saved - (of_cover[-2] - of_cover[-1])


@Direct
def improve(
    slots: Slots,
    grid: Grid,
    sample: Sample,
    book: Book,
    desk: Desk,
    loss: Loss,
    page: int,
    taste: Taste,
    n_moves: int,
) -> float:
    """Drop, replace or add one condition while that pays. Returns the rule's exact worth."""
    rule, trial = book.rules[page], book.rules[TRIAL]
    worth = _appraise(slots, grid, sample, book, loss, page, taste.penalty)
    breadth = taste.breadth if rule.support * taste.breadth < 1 else 0.0
    taste = Taste(
        False, taste.penalty, taste.max_length, taste.max_rows, taste.max_level, breadth, False, False
    )
    for _ in range(n_moves if rule.support > 0 or worth > -np.inf else 0):
        _propose(slots, grid, sample, book, desk, page, taste)
        for _ in range(MAX_REFUSALS):
            place, better = 0, False
            for other in range(rule.length + 1):
                if desk.estimates[other] > desk.estimates[place]:
                    place = other
            if not desk.estimates[place] > 1e-6:
                break
            desk.estimates[place] = 0.0
            trial.length, trial.outcome = 0, rule.outcome
            for other in range(max(rule.length, place + 1)):
                test = desk.proposals[place] if other == place else book.tests[page, other]
                if test[FEATURE] >= 0:
                    copy(test, book.tests[TRIAL, trial.length])
                    trial.length += 1
            copy(book.losses[page], book.losses[TRIAL])
            trial_worth = _appraise(slots, grid, sample, book, loss, int(np.int64(TRIAL)), taste.penalty)
            broader = trial.support * (2 * trial.precision - 1) - rule.support * (2 * rule.precision - 1)
            better = trial_worth + breadth * broader > worth + 1e-6
            if better:
                worth = trial_worth
                break
        if not better:
            break
        rule.length, rule.rank, rule.precision, rule.support = (
            trial.length,
            trial.rank,
            trial.precision,
            trial.support,
        )
        for place in range(rule.length):
            copy(book.tests[TRIAL, place], book.tests[page, place])
        copy(book.covers[TRIAL], book.covers[page])
        copy(book.losses[TRIAL], book.losses[page])
    return worth
