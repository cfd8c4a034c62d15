"""The rows, laid out for the search: coarse slots for histograms, and nested samples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel, subkernel
from rapidrules.coverage.bin_tests import LISTED, N_LISTED
from rapidrules.coverage.covers import Words, keep_passing
from rapidrules.coverage.cuts import quantile_cuts
from rapidrules.coverage.features import Bins, CategoryFeature, NumberFeature
from rapidrules.coverage.hashing import Hashes, mix
from rapidrules.coverage.rows import Rows

N_QUANTILES = 32  # a scan only has to get near: thresholds slide to the fine bins afterwards
TAILS = 0.5 ** np.arange(6, 13)  # rare events live in the top or bottom fraction of a percent
SHARES = np.sort(np.concatenate([np.arange(1, N_QUANTILES) / N_QUANTILES, TAILS, 1 - TAILS]))
# A squared error makes a near miss in a tail so costly that chance conditions would be added to mend it.
FINE_TAILS = 0.5 ** np.arange(6, 10, 0.25)
NUMBER_SHARES = np.unique(np.concatenate([SHARES, FINE_TAILS, 1 - FINE_TAILS]))
LEFT_OUT_SHARE = 0.3  # leaving out a rarer slot saves less than rows of uneven length cost
N_LEVELS = 24
MOST_REMEMBERED, REMEMBERED_WORDS = 1024, 1 << 19  # tests, and about the words that their rows may fill
PRICE_PER_BIT = 0.05  # of a listed value, in conditions: among many values, some look good by chance


class Slots(NamedTuple):
    """A slot is a run of one feature's bins. Each feature's last slot holds its missing values."""

    firsts: NDArray[np.int64]
    """Each feature's first slot, and then the end."""
    last_bins: NDArray[np.int64]
    commonest: NDArray[np.int64]
    """Each feature's fullest slot, or -1. Rows leave it out, and a histogram gets it by subtraction."""
    n_named: NDArray[np.int64]
    """How many of a feature's slots a value set may list. 0 for a number."""
    value_prices: NDArray[np.float64]
    """What each value of a set after the first costs, in conditions."""
    sides: NDArray[np.int64]
    """1 for a feature that may only be bounded from below, -1 only from above, else 0."""
    has_special: NDArray[np.int64]
    """1 if the slot before the missing one holds special codes, which no range passes."""


class Grid(NamedTuple):
    bins: Bins
    labels: NDArray[np.int32]
    starts: NDArray[np.int64]
    """Each row's first cell, and then the end."""
    cells: NDArray[np.uint32]
    """Twice the slot of each value, as a histogram has a good and a bad sum for each slot."""
    passing: Words
    test_hashes: Hashes
    """The rows that pass each test that was met lately, and its hash. So a grid serves one thread."""


class Sample(NamedTuple):
    """The rows that one search learns from."""

    counts: NDArray[np.float64]
    """In observations. Zero for a row that is held back."""
    levels: Words
    """(levels, words). Level `k` keeps one observation in `2 ** k`, and every row heavier than that."""
    n_real: int
    """The rows after these were made up by the teacher."""


class Layout:
    """A table's slots, and its rows in them."""

    def __init__(self, rows: Rows, sides: NDArray[np.int64]) -> None:
        last_bins, slot_of_bin, commonest, n_named = [], [], [], []
        firsts, shares = [0], SHARES if rows.amounts is None else NUMBER_SHARES
        for feature, tally in zip(rows.searched, rows.bin_counts(), strict=False):
            if isinstance(feature, CategoryFeature):
                edges = np.arange(feature.n_bins + 1)
            else:
                cuts = quantile_cuts(tally[: feature.top_bin + 1], shares, N_QUANTILES)
                edges = np.append(cuts, np.arange(feature.top_bin, feature.n_bins + 1))
            slots = edges.searchsorted(np.arange(len(tally)))
            last_bins.append(edges)
            slot_of_bin.append(firsts[-1] + slots)
            sizes = np.bincount(slots, tally)
            commonest.append(
                firsts[-1] + sizes.argmax() if sizes.max() > LEFT_OUT_SHARE * sizes.sum() else -1
            )
            n_named.append(len(feature.categories) if isinstance(feature, CategoryFeature) else 0)
            firsts.append(firsts[-1] + len(edges))
        named = np.array(n_named, np.int64)
        special = np.array(
            [isinstance(f, NumberFeature) and bool(f.special) for f in rows.searched], np.int64
        )
        prices = PRICE_PER_BIT * np.log2(1 + named)
        self.slots = Slots(
            np.array(firsts), np.concatenate(last_bins), np.array(commonest), named, prices, sides, special
        )
        self._slot_of_bin = np.concatenate(slot_of_bin)
        self._bin_firsts = np.cumsum([0, *map(len, slot_of_bin)])

    def grid(self, bins: Bins, labels: NDArray[np.int32]) -> Grid:
        starts, cells = np.zeros(len(labels) + 1, np.int64), np.empty(bins.size + 1, np.uint32)
        _list_cells(bins, self._slot_of_bin, self._bin_firsts, self.slots.commonest, starts, cells)
        n_words = bins.shape[1] // 64
        n_kept = min(MOST_REMEMBERED, 1 << (REMEMBERED_WORDS // n_words).bit_length())
        passing, test_hashes = np.empty((n_kept, n_words), np.uint64), np.zeros(n_kept, np.uint64)
        return Grid(bins, labels, starts, cells[: starts[-1]], passing, test_hashes)


@subkernel
def narrow(cover: Words, grid: Grid, test: NDArray[np.int32]) -> None:
    """Clear the rows that fail a packed test. A search meets the same ones again and again."""
    key = np.uint64(1)
    for field in range(LISTED + test[N_LISTED]):
        key = mix(key + np.uint64(test[field]))
    entry = key & np.uint64(len(grid.test_hashes) - 1)
    passing = grid.passing[entry]
    if grid.test_hashes[entry] != key:
        grid.test_hashes[entry] = key
        passing[:] = ~np.uint64(0)
        keep_passing(passing, grid.bins, test)
    for word in range(len(cover)):
        cover[word] &= passing[word]


def draw_sample(counts: NDArray[np.float64], n_real: int) -> Sample:
    levels = np.zeros((N_LEVELS, -(-len(counts) // 64)), np.uint64)
    _mark_levels(counts, levels)
    return Sample(counts, levels, n_real)


@kernel
def _list_cells(
    bins: Bins,
    slot_of_bin: NDArray[np.int64],
    bin_firsts: NDArray[np.int64],
    commonest: NDArray[np.int64],
    starts: NDArray[np.int64],
    cells: NDArray[np.uint32],
) -> None:
    filled = np.uint64(0)
    for row in range(len(starts) - 1):
        for feature in range(len(commonest)):
            slot = slot_of_bin[np.uint64(bin_firsts[feature] + bins[feature, row])]
            cells[filled] = 2 * slot
            filled += np.uint64(slot != commonest[feature])
        starts[row + 1] = filled


@kernel
def _mark_levels(counts: NDArray[np.float64], levels: Words) -> None:
    """A row is in level `k` if the running count passes a multiple of `2 ** k` there. Rows are shuffled."""
    running = 0.0
    for row in range(len(counts)):
        if counts[row] > 0:
            passed = np.int64(running) ^ np.int64(running + counts[row]) | 1
            running += counts[row]
            for level in range(len(levels)):
                if passed >> level == 0:
                    break
                levels[level, row >> 6] |= np.uint64(1) << np.uint64(row & 63)
