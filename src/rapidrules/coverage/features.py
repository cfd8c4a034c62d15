"""Cut each column into bins. Labels play no part, so folds can share the bins without a leak."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel, read_only
from rapidrules.coverage.cuts import MAX_CUTS, choose_cuts, sorted_sample
from rapidrules.coverage.intrinsics import count_below
from rapidrules.rules.table import RANGED, Categories, Cells, Column, Value

MAX_CATEGORIES = 30_000  # past this many, the rarest share one bin that no condition names
LANES = 4  # rows take turns among this many tallies, so that a run in one bin does not wait for each sum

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

    cells: NDArray[Any]
    sources: NDArray[np.intp]
    bins: Bins
    """With `sources`, which index the table's `cells`, one for each distinct training row."""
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
        _find_extremes(self.cells.take(self.sources).astype(np.float64, copy=False), self.bins, extremes)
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
        return _bin_categories(column, cells.codes, sources, cells.values, copies, bins)
    if column.kind in RANGED:
        return _bin_numbers(column, cells, sources, bins)
    values = cells.take(sources).astype(np.float64, copy=False)
    present = ~np.isnan(values)
    codes = np.full(len(values), -1, np.int32)
    found, codes[present] = np.unique(values[present] + 0.0, return_inverse=True)
    names = found.astype(bool) if column.kind == "boolean" else found
    return _bin_categories(column, codes, np.arange(len(codes)), tuple(names.tolist()), copies, bins)


def _bin_categories(
    column: Column,
    codes: NDArray[np.int32],
    sources: NDArray[np.intp],
    names: tuple[Value, ...],
    copies: NDArray[np.intp],
    bins: Bins,
) -> CategoryFeature:
    shifted, tallies = np.empty(len(sources), np.int32), np.zeros((LANES, len(names) + 1), np.int64)
    _tally_codes(read_only(np.ascontiguousarray(codes)), sources, copies, shifted, tallies)
    tally = tallies.sum(axis=0)
    named = seen = sorted(np.flatnonzero(tally[1:]).tolist(), key=names.__getitem__)
    if len(seen) > MAX_CATEGORIES:
        commonest = np.argsort(-np.bincount(shifted)[1:][seen], kind="stable")[:MAX_CATEGORIES]
        named = [seen[place] for place in np.sort(commonest)]
    n_bins = len(named) + (len(named) < len(seen))
    by_code = np.full(len(names) + 1, n_bins - 1, np.uint16)
    by_code[0] = n_bins
    by_code[1:][named] = np.arange(len(named))
    _look_up(by_code, shifted, bins)
    return CategoryFeature(
        column,
        n_bins,
        has_missing=bool(tally[0]),
        categories=tuple(names[code] for code in named),
        copies=dict(zip((names[code] for code in seen), tally[1:][seen].tolist(), strict=True)),
    )


def _bin_numbers(column: Column, cells: NDArray[Any], sources: NDArray[np.intp], bins: Bins) -> NumberFeature:
    values = cells.take(sources).astype(np.float64, copy=False)
    ordered = sorted_sample(values)
    cuts = choose_cuts(ordered)
    padded = np.full(MAX_CUTS + 1, np.inf)
    padded[: len(cuts)] = cuts
    n_missing = _assign_bins(
        values, np.concatenate([padded[63::64], padded[7::8], padded]), len(cuts) + 1, bins
    )
    with np.errstate(over="ignore"):
        some = ordered[:: 1 + len(ordered) // MAX_CUTS] if len(cuts) > MAX_CUTS // 4 else cuts
        precision = np.float32 if (some.astype(np.float32) == some).all() else np.float64
    return NumberFeature(column, len(cuts) + 1, n_missing > 0, cells, sources, bins, precision)


@kernel
def _assign_bins(values: NDArray[np.float64], tree: NDArray[np.float64], missing_bin: int, bins: Bins) -> int:
    """Count the cuts below each value. `tree` has every 64th of 1,024 cuts, every 8th, and then them all."""
    n_missing = 0
    # A block takes each step together, so that no row waits for its own last step.
    for start in range(0, len(values), 512):
        block, found = values[start : start + 512], bins[start : start + 512]
        for row in range(len(block)):
            found[row] = (
                count_below(tree, 0, block[row]) + count_below(tree, 1, block[row]) if missing_bin > 64 else 0
            )
        for level in range(int(missing_bin <= 8), 2):
            for row in range(len(block)):
                found[row] = 8 * found[row] + count_below(tree, 2 + 16 * level + found[row], block[row])
        for row in range(len(block)):
            missing = block[row] != block[row]
            found[row] += missing_bin * missing
            n_missing += missing
    return n_missing


@kernel
def _tally_codes(
    codes: NDArray[np.int32],
    sources: NDArray[np.intp],
    copies: NDArray[np.intp],
    own: NDArray[np.int32],
    tallies: NDArray[np.int64],
) -> None:
    """Each source's code, moved up so that missing is 0, and the copies of each."""
    for row in range(len(sources)):
        own[row] = codes[np.uint64(sources[row])] + 1
    for row in range(len(sources)):
        tallies[row % LANES, np.uint32(own[row])] += copies[row]


@kernel
def _look_up(by_code: Bins, codes: NDArray[np.int32], bins: Bins) -> None:
    for row in range(len(codes)):
        bins[row] = by_code[np.uint32(codes[row])]


def tally_bins(feature: Feature, bins: Bins, counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The count in each bin, the missing one last."""
    tallies = np.zeros((LANES, feature.n_bins + 1))
    _tally_bins(bins, counts, tallies)
    return np.asarray(tallies.sum(axis=0))


@kernel
def _tally_bins(bins: Bins, counts: NDArray[np.float64], tallies: NDArray[np.float64]) -> None:
    for row in range(len(counts)):
        tallies[row % LANES, bins[row]] += counts[row]


@kernel
def _find_extremes(values: NDArray[np.float64], bins: Bins, extremes: NDArray[np.float64]) -> None:
    for row in range(len(values)):
        if values[row] < extremes[bins[row], 0]:
            extremes[bins[row], 0] = values[row]
        if values[row] > extremes[bins[row], 1]:
            extremes[bins[row], 1] = values[row]
