"""One pass over some rows gives a histogram of what is at stake in them, and from it the best condition."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import subkernel
from rapidrules.coverage.bin_tests import FEATURE, HIGH, LISTED, LOW, MISSING_BIN, N_LISTED, NEGATED, OR_NULL
from rapidrules.coverage.covers import Words
from rapidrules.coverage.intrinsics import lowest_bit, on_stack, popcount, prefetch
from rapidrules.learners.search.book import Book, stake
from rapidrules.learners.search.grid import Grid, Sample, Slots
from rapidrules.learners.search.losses import Vector
from rapidrules.rules.conditions import MAX_SET_VALUES

BATCH_ROWS = 256
BATCH_ROOM = BATCH_ROWS + 64 + 2  # one more word, and the rows that are listed ahead

Test = NDArray[np.int32]
Kept = tuple[float, float]
"""The good and the bad that a condition keeps."""


class Taste(NamedTuple):
    growing: bool
    """A rule that is still growing prefers purer rows to a gain now: later conditions will shed the bad."""
    penalty: float
    """The loss that one condition must save."""
    max_length: int
    max_rows: int
    """A scan of more rows than this takes a sample..."""
    max_level: int
    """...though never a thinner one than this level."""
    breadth: float
    thorough: bool
    """Keep growing past the best worth, since limits may forbid the shorter rule."""
    closely: bool = False
    """Grow toward the surest excess of good rows, however few they are. Only all the rows can show it."""


class Scale(NamedTuple):
    """What the rows that a condition keeps are measured against."""

    base_rate: float
    least_excess: float


@subkernel
def gather(
    grid: Grid, sample: Sample, book: Book, page: int, taste: Taste, rows: Words, histogram: Vector
) -> None:
    """Add what each of `rows` gains, or loses, if the rule on `page` covers it at the rank that it has.

    `histogram` has a good and a bad sum for each slot, and last for all rows.
    """
    level = _level_for(rows, sample, taste)
    least, word = float(1 << level) if level else 0.0, 0
    listed, gains = on_stack(BATCH_ROOM, np.uint64), on_stack(BATCH_ROOM, np.float64)
    good, bad, sampled = histogram[-2], histogram[-1], sample.levels[level]
    # A batch takes each step together, so that no row waits for its own cells to come from memory.
    while word < len(rows):
        n_listed = n_staked = np.uint64(0)
        while word < len(rows) and n_listed < BATCH_ROWS:
            bits = rows[np.uint64(word)] & sampled[np.uint64(word)]
            n_listed = _list_rows(bits, 64 * word, listed, n_listed)
            word += 1
        for place in range(n_listed):
            row = listed[place]
            gain = stake(book, page, row, grid.labels[row], taste.breadth)
            listed[n_staked], gains[n_staked] = row, gain * max(sample.counts[row], least)
            n_staked += np.uint64(gain != 0)
            prefetch(grid.cells, grid.starts[row])
            prefetch(grid.cells, grid.starts[row + np.uint64(1)])
        for place in range(n_staked):
            row, gain = listed[place], gains[place]
            good, bad = good + max(gain, 0.0), bad + max(-gain, 0.0)
            sums = histogram[np.uint64(gain < 0) :]
            for cell in range(np.uint64(grid.starts[row]), np.uint64(grid.starts[row + np.uint64(1)])):
                sums[grid.cells[cell]] += abs(gain)
    histogram[-2], histogram[-1] = good, bad


@subkernel
def _level_for(rows: Words, sample: Sample, taste: Taste) -> int:
    """That of the fullest sample in which these rows are few enough."""
    level = 0
    while level < taste.max_level:
        n_rows = 0
        for word in range(len(rows)):
            n_rows += popcount(rows[word] & sample.levels[level, word])
        if n_rows <= taste.max_rows:
            break
        level += 1
        while n_rows >= 4 * taste.max_rows and level < taste.max_level:
            level, n_rows = level + 1, n_rows // 2
    return level


@subkernel
def _list_rows(bits: np.uint64, first: int, listed: NDArray[np.uint64], filled: np.uint64) -> np.uint64:
    """Two at a time, wanted or not, since the processor can't foresee how many a word holds."""
    end = filled + np.uint64(popcount(bits))
    while True:
        for _ in range(2):
            listed[filled] = first + lowest_bit(bits)
            bits, filled = bits & bits - np.uint64(1), filled + np.uint64(1)
        if not bits:
            return end


@subkernel
def _excess(good: float, bad: float, scale: Scale) -> float:
    return good - (scale.base_rate * (good + bad) if scale.base_rate else bad)


@subkernel
def _merit(good: float, bad: float, scale: Scale) -> float:
    """With no base rate, the net gain. With one, the good above that rate, discounted by its purity.

    With a least excess too, it is discounted by the root of the rows instead, as chance grows that way.
    """
    excess = _excess(good, bad, scale)
    if scale.base_rate == 0:
        return excess
    if scale.least_excess:
        return excess / math.sqrt(good + bad) if excess > scale.least_excess else 0.0
    return excess * math.sqrt(good / (good + bad)) if good > 1e-9 else 0.0


@subkernel
def best_test(slots: Slots, histogram: Vector, taste: Taste, test: Test) -> tuple[float, Kept]:
    """Write the best condition into `test`, and give its merit and what it keeps.

    `test` has room for a second list of values, which is scratch space.
    """
    all_good, all_bad = histogram[-2], histogram[-1]
    base_rate = all_good / (all_good + all_bad) if taste.growing else 0.0
    scale = Scale(base_rate, taste.penalty if taste.closely else 0.0)
    best, best_kept, listed = -np.inf, (0.0, 0.0), test[LISTED + MAX_SET_VALUES :]
    for feature in range(len(slots.commonest)):
        first, missing = slots.firsts[feature], slots.firsts[feature + 1] - 1
        if slots.commonest[feature] >= 0:
            good, bad = all_good, all_bad
            for slot in range(np.uint64(2 * first), np.uint64(2 * missing + 2), np.uint64(2)):
                good, bad = good - histogram[slot], bad - histogram[slot + np.uint64(1)]
            histogram[2 * slots.commonest[feature]] = good * (good > 1e-9)
            histogram[2 * slots.commonest[feature] + 1] = bad * (bad > 1e-9)

        null_good, null_bad = histogram[2 * missing], histogram[2 * missing + 1]
        or_null = _merit(null_good, null_bad, scale) > 0
        # What a condition keeps if no value passes it, and if every value does.
        none = null_good * or_null, null_bad * or_null
        every = all_good - null_good + none[0], all_bad - null_bad + none[1]
        end = missing - slots.has_special[feature]
        if end < missing:
            every = every[0] - histogram[2 * end], every[1] - histogram[2 * end + 1]
        sums, low, high, n_listed, negated = histogram[2 * first : 2 * end], 0, -1, 0, False
        if slots.n_named[feature]:
            price = slots.value_prices[feature] * taste.penalty * (1 - base_rate)
            if taste.closely:
                price /= math.sqrt(all_good + all_bad)
            merit, kept, n_listed, negated = _best_value_set(
                sums, slots.n_named[feature], none, every, scale, price, listed
            )
        else:
            merit, kept, cut, above = _best_threshold(sums, none, every, scale, slots.sides[feature], best)
            low = slots.last_bins[first + cut] + 1 if above else 0
            high = slots.last_bins[end - 1 if above else first + cut]
        alone = none if or_null else every
        if null_good + null_bad > 0 and _merit(alone[0], alone[1], scale) >= merit:
            merit, kept, n_listed, negated = _merit(alone[0], alone[1], scale), alone, 0, False
            low, high = 0, -1 if or_null else slots.last_bins[end - 1]
        if merit > best:
            best, best_kept = merit, kept
            test[FEATURE], test[MISSING_BIN], test[OR_NULL] = feature, slots.last_bins[missing], or_null
            test[LOW], test[HIGH], test[N_LISTED], test[NEGATED] = low, high, n_listed, negated
            for place in range(n_listed):
                test[LISTED + place] = listed[negated * MAX_SET_VALUES + place]
    return best, best_kept


@subkernel
def _best_threshold(
    sums: Vector, none: Kept, every: Kept, scale: Scale, side: int, floor: float
) -> tuple[float, Kept, int, bool]:
    """Gives the merit, what is kept, the slot to cut after, and whether to keep the side above it.

    If no cut beats `floor`, the merit is just that.
    """
    best, kept, cut, above = floor, none, 0, False
    good = bad = 0.0
    for slot in range(len(sums) // 2 - 1):
        good, bad = good + sums[2 * slot], bad + sums[2 * slot + 1]
        for upper in False, True:
            own = (every[0] - good, every[1] - bad) if upper else (none[0] + good, none[1] + bad)
            # Purity only discounts the excess, so most cuts fail with no root taken.
            if best < 0 or scale.least_excess or _excess(own[0], own[1], scale) > best:
                merit = _merit(own[0], own[1], scale)
                if merit > best and side != (-1 if upper else 1):
                    best, kept, cut, above = merit, own, slot, upper
    return best, kept, cut, above


@subkernel
def _best_value_set(
    sums: Vector, n_named: int, none: Kept, every: Kept, scale: Scale, price: float, listed: Test
) -> tuple[float, Kept, int, bool]:
    """List the best values in turn, then the worst. Gives the merit, what is kept, and the list to use."""
    best, kept, length, negated = -np.inf, none, 0, False
    even = scale.base_rate if scale.base_rate else 0.5
    for worst in range(2):
        good, bad = every if worst else none
        sign, previous, previous_slot = 1.0 - 2 * worst, np.inf, -1
        for place in range(min(MAX_SET_VALUES, len(sums) // 2 - 1)):
            lead, chosen = 0.0, -1
            for slot in range(n_named):
                excess = sign * (sums[2 * slot] - even * (sums[2 * slot] + sums[2 * slot + 1]))
                if excess > lead and (excess < previous or (excess == previous and slot > previous_slot)):
                    lead, chosen = excess, slot
            if chosen < 0:
                break
            listed[worst * MAX_SET_VALUES + place], previous, previous_slot = chosen, lead, chosen
            good, bad = good + sign * sums[2 * chosen], bad + sign * sums[2 * chosen + 1]
            merit = _merit(good, bad, scale) - price * place
            if merit > best:
                best, kept, length, negated = merit, (good, bad), place + 1, worst == 1
    return best, kept, length, negated
