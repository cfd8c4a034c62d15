"""Rows laid out so that a weighted count is a popcount.

Each count is split into powers of two. Rows stand in runs of one class and one power, each run padded
to whole words, so that a word has one class and one weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel, subkernel
from rapidrules.coverage.bin_tests import Conjunction
from rapidrules.coverage.covers import Words, to_words
from rapidrules.coverage.intrinsics import popcount
from rapidrules.coverage.rows import Rows
from rapidrules.run import Run

FRACTION_STEPS = 64  # counts that are not whole are rounded to this fraction of the mean
BLOCK_BYTES = 1 << 17  # covers that are read many times go through the cache in blocks of this size

Totals = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Runs:
    rows: Rows
    """In the order of the runs. A row stands once for each power of two in its count."""
    everyone: Words
    powers: Totals
    """A bit of word `w` stands for `2 ** powers[w]` units."""
    class_starts: NDArray[np.intp]
    """The first word of each class, and then the end."""
    unit: float
    """The count of one unit: 1, unless the counts are fractions."""

    def words_of(self, label: int) -> slice:
        return slice(self.class_starts[label], self.class_starts[label + 1])

    def covers(self, conjunctions: Sequence[Conjunction]) -> Words:
        covers = self.rows.covers(conjunctions)
        covers &= self.everyone
        return covers

    def count_shared(self, left: Words, right: Words, run: Run, label: int | None = None) -> Totals:
        """The units, of one class or of all, in each cover of `left` and each of `right`."""
        words = slice(0, len(self.powers)) if label is None else self.words_of(label)
        shared = np.empty((len(left), len(right)), np.int64)
        step = max(8, BLOCK_BYTES // (8 * max(1, words.stop - words.start)))

        def count_block(first: int) -> None:
            block = slice(first, first + step)
            _count_shared(left[block], right, self.powers, words.start, words.stop, shared[block])

        run.map(count_block, range(0, len(left), step))
        return shared

    def count(self, covers: Words, label: int | None = None) -> Totals:
        """The units, of one class or of all, in each cover."""
        return self.count_shared(self.everyone[None], covers, Run(), label)[0]


def lay_out(rows: Rows) -> Runs:
    whole = (rows.counts == np.rint(rows.counts)).all()
    unit = 1.0 if whole else float(rows.counts.mean()) / FRACTION_STEPS
    units = np.maximum(1, np.rint(rows.counts / unit)).astype(np.int64)
    row_starts = np.searchsorted(rows.labels, np.arange(rows.n_classes + 1))
    runs, powers, class_starts = [], [], [0]
    for label in range(rows.n_classes):
        own = units[row_starts[label] : row_starts[label + 1]]
        for power in range(int(own.max(initial=0)).bit_length()):
            members = row_starts[label] + np.flatnonzero(own >> power & 1)
            runs.append(np.concatenate([members, np.full(-len(members) % 64, -1)]))
            powers += [power] * (len(runs[-1]) // 64)
        class_starts.append(len(powers))
    positions, word_powers = np.concatenate(runs), np.array(powers, np.int64)
    counts = np.repeat(unit * 2.0**word_powers, 64) * (positions >= 0)
    laid_out = rows.select(positions, counts)
    return Runs(laid_out, to_words(positions >= 0), word_powers, np.array(class_starts), unit)


@subkernel
def count_both(left: Words, right: Words, powers: Totals) -> int:
    """The units in both of two covers. This loop is the one that becomes vector popcounts."""
    total = 0
    for word in range(len(powers)):
        total += popcount(left[word] & right[word]) << powers[word]
    return total


@kernel
def _count_shared(left: Words, right: Words, powers: Totals, start: int, stop: int, shared: Totals) -> None:
    for other in range(len(right)):
        for one in range(len(left)):
            shared[one, other] = count_both(
                left[one][start:stop], right[other][start:stop], powers[start:stop]
            )
