"""Cut each column into bins. Labels play no part, so folds can share the bins without a leak."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.compiled import kernel, lowest_bit, read_only
from rapidrules.rules.table import RANGED, Categories, Cells, Column, Value

MAX_CUTS = 1023  # fine enough to place a threshold; learners search a coarser subset
MAX_SORTED = 1 << 18  # rows from which the cuts are taken
MAX_CATEGORIES = 30_000  # past this many, the rarest share one bin that no condition names

Bins = NDArray[np.uint16]


@dataclass(frozen=True, eq=False)
class Feature:
    """A binned column. Bins run from 0 to `n_bins - 1`, and bin `n_bins` holds the missing values."""

    column: Column
    n_bins: int
    has_missing: bool

    @property
    def top_bin(self) -> int:
        """The last bin that a range may hold."""
        return self.n_bins - 1


@dataclass(frozen=True, eq=False)
class NumberFeature(Feature):
    """Bins are in the order of their values."""

    values: NDArray[np.float64]
    bins: Bins
    """With `values`, one for each distinct training row."""
    precision: type[np.floating]
    """The narrowest float that holds every value."""
    special: tuple[float, ...] = ()
    """Codes that fall in no range. They share one more bin, after the others."""

    @property
    def top_bin(self) -> int:
        return self.n_bins - 1 - bool(self.special)

    @cached_property
    def extremes(self) -> NDArray[np.float64]:
        """The least and the greatest training value of each bin."""
        extremes = np.tile([np.inf, -np.inf], (self.n_bins + 1, 1))
        _find_extremes(self.values, self.bins, extremes)
        return extremes


@dataclass(frozen=True, eq=False)
class CategoryFeature(Feature):
    categories: tuple[Value, ...]
    """Sorted, one for each bin. If there is one more bin, it pools the rest."""
    copies: dict[Value, int]
    """How many rows of the table have each category, the pooled ones too."""


def bin_column(
    column: Column, cells: Cells, sources: NDArray[np.intp], copies: NDArray[np.intp], bins: Bins
) -> Feature:
    """Bin the rows `sources` of a column into `bins`."""
    if isinstance(cells, Categories):
        return _bin_categories(column, cells.codes.take(sources), cells.values, copies, bins)
    values = cells.take(sources).astype(np.float64, copy=False)
    if column.kind in RANGED:
        return _bin_numbers(column, values, bins)
    present = ~np.isnan(values)
    codes = np.full(len(values), -1)
    found, codes[present] = np.unique(values[present] + 0.0, return_inverse=True)
    names = found.astype(bool) if column.kind == "boolean" else found
    return _bin_categories(column, codes, tuple(names.tolist()), copies, bins)


def _bin_categories(
    column: Column, codes: NDArray[np.integer], names: tuple[Value, ...], copies: NDArray[np.intp], bins: Bins
) -> CategoryFeature:
    shifted = np.add(codes, 1, dtype=np.intp)
    tally = np.bincount(shifted, copies, len(names) + 1).astype(np.int64)
    named = seen = sorted(np.flatnonzero(tally[1:]).tolist(), key=names.__getitem__)
    if len(seen) > MAX_CATEGORIES:
        commonest = np.argsort(-np.bincount(shifted)[1:][seen], kind="stable")[:MAX_CATEGORIES]
        named = [seen[place] for place in np.sort(commonest)]
    n_bins = len(named) + (len(named) < len(seen))
    by_code = np.full(len(names) + 1, n_bins - 1, np.uint16)
    by_code[0] = n_bins
    by_code[1:][named] = np.arange(len(named))
    by_code.take(shifted, out=bins, mode="clip")
    return CategoryFeature(
        column,
        n_bins,
        has_missing=bool(tally[0]),
        categories=tuple(names[code] for code in named),
        copies=dict(zip((names[code] for code in seen), tally[1:][seen].tolist(), strict=True)),
    )


def _bin_numbers(column: Column, values: NDArray[np.float64], bins: Bins) -> NumberFeature:
    ordered = np.sort(values[:: 1 + len(values) // MAX_SORTED])
    cuts = _choose_cuts(ordered[: np.searchsorted(ordered, np.nan)])
    padded = np.full(1 << len(cuts).bit_length(), np.inf)
    padded[: len(cuts)] = cuts
    values = read_only(values)
    n_missing = _assign_bins(values, padded, len(cuts) + 1, bins)
    with np.errstate(over="ignore"):
        precision = np.float32 if (cuts.astype(np.float32) == cuts).all() else np.float64
    return NumberFeature(column, len(cuts) + 1, n_missing > 0, values, bins, precision)


def _choose_cuts(ordered: NDArray[np.float64]) -> NDArray[np.float64]:
    """Every value but the greatest if they are few. Else quantiles of rows and of values, and the tails."""
    distinct = ordered[:-1][ordered[:-1] != ordered[1:]]
    if len(distinct) <= MAX_CUTS:
        return distinct
    tail = 1 << np.arange((len(ordered) // MAX_CUTS).bit_length() + 1)
    steps = np.arange(1, (MAX_CUTS - 2 * len(tail)) // 2 + 1)
    by_row = ordered[np.concatenate([steps * len(ordered) // (len(steps) + 1), tail - 1, -tail - 1])]
    cuts = np.unique(np.concatenate([by_row, distinct[steps * len(distinct) // (len(steps) + 1)]]))
    return cuts[cuts < ordered[-1]]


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


@kernel
def _assign_bins(values: NDArray[np.float64], cuts: NDArray[np.float64], missing_bin: int, bins: Bins) -> int:
    """Count the cuts below each value. `cuts` is padded with infinity to a power of two."""
    n_missing = 0
    # A block of binary searches takes each step together, which leaves no branch to mispredict.
    for start in range(0, len(values), 512):
        block, found = values[start : start + 512], bins[start : start + 512]
        for row in range(len(block)):
            found[row] = 0
        for power in range(lowest_bit(np.uint64(len(cuts))) - 1, -1, -1):
            probes = cuts[(1 << power) - 1 :]
            for row in range(len(block)):
                found[row] += np.int64(probes[found[row]] < block[row]) << power
        for row in range(len(block)):
            missing = block[row] != block[row]
            found[row] += missing_bin * missing
            n_missing += missing
    return n_missing


@kernel
def tally_bins(bins: Bins, counts: NDArray[np.float64], tally: NDArray[np.float64]) -> None:
    for row in range(len(counts)):
        tally[bins[row]] += counts[row]


@kernel
def _find_extremes(values: NDArray[np.float64], bins: Bins, extremes: NDArray[np.float64]) -> None:
    for row in range(len(values)):
        if values[row] < extremes[bins[row], 0]:
            extremes[bins[row], 0] = values[row]
        if values[row] > extremes[bins[row], 1]:
            extremes[bins[row], 1] = values[row]
