"""Place a finished rule's thresholds on the fine bins, which the scans pass over."""

import math

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import Direct
from rapidrules.coverage.bin_tests import FEATURE, HIGH, LOW, MISSING_BIN, N_LISTED
from rapidrules.coverage.intrinsics import lowest_bit
from rapidrules.learners.search.book import Book, stake
from rapidrules.learners.search.grid import SHARES, Grid, Sample, narrow
from rapidrules.learners.search.moves import ROWS, Desk, copy

REACH = 10  # a threshold moves over at most a tenth of its feature's bins, each way
SHARPNESS = 3.0  # the log-odds that one observation lends a place


def can_slide(tests: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Which packed tests are thresholds on a feature with more bins than a scan sees."""
    n_passing, n_bins = tests[:, HIGH] - tests[:, LOW] + 1, tests[:, MISSING_BIN]
    return np.asarray(
        (n_bins > len(SHARES)) & (tests[:, N_LISTED] == 0) & (n_passing > 0) & (n_passing < n_bins)
    )


@Direct
def slide(grid: Grid, sample: Sample, book: Book, desk: Desk, page: int, place: int) -> None:
    """Move a threshold to the mean of the places near it, weighted by how much they gain.

    The very best place is mostly luck. The mean is steadier, and lies in the middle of any gap.
    """
    test, rows = book.tests[page, place], desk.bitsets[ROWS]
    n_bins, keeps_above, top = test[MISSING_BIN], test[LOW] > 0, test[HIGH]
    cut = test[LOW] - 1 if keeps_above else test[HIGH]
    first, last = (
        max(cut - 1 - n_bins // REACH, 0),
        min(cut + 1 + n_bins // REACH, top - 1 if keeps_above else n_bins - 2),
    )
    gains = desk.histograms[0][: last - first + 1]
    gains[:] = 0.0

    copy(sample.levels[0], rows)
    test[LOW], test[HIGH] = first + 1, last
    for other in range(book.rules[page].length):
        narrow(rows, grid, book.tests[page, other])
    for word in range(len(rows)):
        bits = rows[word]
        while bits:
            row = np.uint64(64 * word + lowest_bit(bits))
            bits &= bits - np.uint64(1)
            found = grid.bins[test[FEATURE], row]
            if found < n_bins:
                gain = stake(book, page, row, grid.labels[row], 0.0) * sample.counts[row]
                gains[found - first] += -gain if keeps_above else gain

    peak = mass = moment = 0.0
    for step in range(1, len(gains)):
        gains[step] += gains[step - 1]
        peak = max(peak, gains[step])
    for step in range(len(gains)):
        chance = math.exp(SHARPNESS * (gains[step] - peak))
        mass, moment = mass + chance, moment + chance * step
    distance = np.inf
    for step in range(len(gains)):
        # The mean of two good places may be a bad one.
        if gains[step] > peak - 1 and abs(step - moment / mass) < distance:
            cut, distance = first + step, abs(step - moment / mass)
    test[LOW], test[HIGH] = (cut + 1, top) if keeps_above else (0, cut)
