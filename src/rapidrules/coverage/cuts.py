"""Where a column of numbers may be cut."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rapidrules.rules.arrays import Floats

MAX_CUTS = 1023  # fine enough to place a threshold; learners search a coarser subset
MAX_SORTED = 1 << 18  # rows from which the cuts are taken
TAIL_SHARE = 1 / 32  # rare events live in this much of each end, so an eighth of the cuts goes there
ROUNDER = np.arange(4)[
    ::-1, None
]  # powers of ten above a gap's width that are tried for a round number in it
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])


def sorted_sample(values: Floats) -> Floats:
    ordered = np.sort(values[:: 1 + len(values) // MAX_SORTED])
    return ordered[: np.searchsorted(ordered, np.nan)]


def choose_cuts(ordered: Floats, most: int = MAX_CUTS) -> Floats:
    """Every value but the greatest if they are few. Else near quantiles of rows and of values, and the tails.

    A bin holds the values up to and including its cut.
    """
    distinct = ordered[:-1][ordered[:-1] != ordered[1:]]
    if len(distinct) <= most:
        return distinct
    tail = _tail_ranks(max(int(TAIL_SHARE * len(ordered)), 1), most // 8)
    steps = np.arange(1, (most - 2 * len(tail)) // 2 + 1)
    by_row = ordered[np.concatenate([steps * len(ordered) // (len(steps) + 1), tail - 1, -tail - 1])]
    by_value = distinct[steps * len(distinct) // (len(steps) + 1)]
    marks, times = np.unique(np.concatenate([by_row, by_value, ordered[-1:]]), return_counts=True)
    # People set limits at round numbers, so move each cut up to one, unless it fences off a common value.
    return np.where(times[:-1] > 2, marks[:-1], _roundest(marks[:-1], marks[1:]))


@lru_cache(maxsize=16)
def _tail_ranks(deepest: int, most: int) -> NDArray[np.intp]:
    return np.unique(np.geomspace(1, deepest, most).astype(np.intp))


def _roundest(lows: Floats, highs: Floats) -> Floats:
    """For each pair, a number with few digits from `low` up to but not `high`."""
    with np.errstate(all="ignore"):
        exponents = np.floor(np.log10(highs - lows)) + ROUNDER
        scales = _POWERS.take(np.abs(exponents).astype(np.intp), mode="clip")
        # Dividing a whole number by an exact power of ten gives the float that the decimal reads as.
        numbers = np.where(exponents < 0, np.ceil(lows * scales) / scales, np.ceil(lows / scales) * scales)
    fits = (lows <= numbers) & (numbers < highs)
    return np.where(fits.any(axis=0), numbers[fits.argmax(axis=0), np.arange(len(lows))], lows)


def quantile_cuts(
    tally: NDArray[np.float64], shares: NDArray[np.float64], at_least: int = 0
) -> NDArray[np.intp]:
    """The bins after which to cut, to leave about these `shares` of `tally` below.

    Ties, as in a column that is mostly zero, give fewer cuts. Any short of `at_least` are spread over
    the distinct values.
    """
    filled = np.flatnonzero(tally)
    if len(filled) <= len(shares) + 1:
        return filled[:-1]
    below = np.cumsum(tally[filled])
    places = np.unique(np.minimum(np.searchsorted(below, shares * below[-1] * (1 - 1e-12)), len(filled) - 2))
    spare = at_least - len(places)
    return filled[np.union1d(places, np.arange(1, spare + 1) * (len(filled) - 1) // max(1, spare + 1))]
