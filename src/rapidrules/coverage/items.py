"""The single conditions from which the published learners build their rules."""

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import BinTest
from rapidrules.coverage.cuts import quantile_cuts
from rapidrules.coverage.features import CategoryFeature
from rapidrules.coverage.rows import Rows

MAX_COLUMN_ITEMS = 256  # each item costs a bitset


def list_items(rows: Rows, shares: NDArray[np.float64], spread: bool = False) -> list[BinTest]:
    """`column = value` for a category, both sides of each cut for a number, and `is null`.

    Numbers are cut at these `shares` of the rows. On each side, stricter bounds come later.
    """
    items = []
    for place, (feature, tally) in enumerate(zip(rows.features, rows.bin_counts(), strict=True)):
        if isinstance(feature, CategoryFeature):
            values = _leading_values(rows, place, len(feature.categories))
            items += [BinTest(place, listed=(value,)) for value in values if tally[value]]
        else:
            cuts = quantile_cuts(tally[:-1], shares, len(shares) if spread else 0).tolist()
            items += [BinTest(place, cut + 1, feature.n_bins - 1) for cut in cuts]
            items += [BinTest(place, 0, cut) for cut in reversed(cuts)]
        if tally[-1]:
            items.append(BinTest(place, or_null=True))
    return items


def _leading_values(rows: Rows, feature: int, n_values: int) -> list[int]:
    """All of a column's values or, of too many, those with the largest shares of the classes."""
    if n_values <= MAX_COLUMN_ITEMS:
        return list(range(n_values))
    shares = rows.counts / rows.class_counts[rows.labels]
    tally = np.bincount(rows.bins[feature, : len(rows)], shares, n_values)[:n_values]
    return sorted(np.argsort(-tally, kind="stable")[:MAX_COLUMN_ITEMS].tolist())
