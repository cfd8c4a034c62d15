"""Kernels that find which rows pass a test. A cover is a bitset: bit `i` of word `w` is row `64 * w + i`."""

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel, subkernel
from rapidrules.coverage.bin_tests import FEATURE, HIGH, LISTED, LOW, MISSING_BIN, N_LISTED, NEGATED, OR_NULL
from rapidrules.coverage.features import Bins
from rapidrules.coverage.intrinsics import bins_within, lowest_bit

Words = NDArray[np.uint64]


def to_words(mask: NDArray[np.bool_]) -> Words:
    words = np.zeros(-(-len(mask) // 64), "<u8")
    words.view(np.uint8)[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return words


def members(cover: Words) -> NDArray[np.intp]:
    return np.flatnonzero(np.unpackbits(cover.view(np.uint8), bitorder="little").view(bool))


@subkernel
def keep_passing(cover: Words, bins: Bins, test: NDArray[np.int32]) -> None:
    """Clear the rows of `cover` that fail a packed test. `bins` is (features, 64 * words)."""
    column, missing_bin = bins[test[FEATURE]], np.int64(test[MISSING_BIN])
    low, high, n_listed = np.int64(test[LOW]), np.int64(test[HIGH]), test[N_LISTED]
    or_null, negated = test[OR_NULL], test[NEGATED]
    for word in range(len(cover)):
        if cover[word] == 0:
            continue
        passed = bins_within(column, word, low, high) if low <= high else np.uint64(0)
        for place in range(n_listed):
            listed = np.int64(test[LISTED + place])
            passed |= bins_within(column, word, listed, listed)
        if negated:
            passed = ~passed & bins_within(column, word, 0, missing_bin - 1)
        if or_null:
            passed |= bins_within(column, word, missing_bin, missing_bin)
        cover[word] &= passed


@kernel
def narrow_covers(covers: Words, bins: Bins, tests: NDArray[np.int32], owners: NDArray[np.intp]) -> None:
    """Apply each packed test to the cover that `owners` names. `covers` is (rules, words)."""
    for place in range(len(tests)):
        keep_passing(covers[owners[place]], bins, tests[place])


@kernel
def tally_covers(
    covers: Words, labels: NDArray[np.int32], weights: NDArray[np.float64], tally: NDArray[np.float64]
) -> None:
    """Add each covered row's weight to `tally`, which is (rules, classes)."""
    for rule in range(len(covers)):
        label, running = 0, 0.0  # a class's rows stand together, so their sum can stay in a register
        for word in range(covers.shape[1]):
            bits = covers[rule, word]
            while bits:
                row = np.uint64(64 * word + lowest_bit(bits))
                if labels[row] != label:
                    tally[rule, label] += running
                    label, running = labels[row], 0.0
                running += weights[row]
                bits &= bits - np.uint64(1)
        tally[rule, label] += running


def first_to_fire(covers: Words, everyone: Words) -> Words:
    """The rows that each cover decides, taken in order, and then the rows left to the default."""
    decided = np.vstack([covers, everyone])
    decided[1:] &= ~np.bitwise_or.accumulate(covers, axis=0)
    return decided
