"""The single conditions from which candidate rules are built."""

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import BinTest
from rapidrules.coverage.features import CategoryFeature, quantile_cuts
from rapidrules.coverage.rows import Rows

CUT_SHARES = np.arange(1, 6) / 6  # finer cuts fill the budget of candidates with near twins
MAX_COLUMN_ITEMS = 256  # each item costs a bitset


def list_items(rows: Rows) -> list[BinTest]:
    """`column = value` for a category, both sides of each cut for a number, and `is null`."""
    items = []
    for place, (feature, tally) in enumerate(zip(rows.features, rows.bin_counts(), strict=True)):
        if isinstance(feature, CategoryFeature):
            values = _leading_values(rows, place, len(feature.categories))
            items += [BinTest(place, listed=(value,)) for value in values if tally[value]]
        else:
            cuts = quantile_cuts(tally[:-1], CUT_SHARES).tolist()
            items += [BinTest(place, cut + 1, feature.n_bins - 1) for cut in cuts]
            items += [BinTest(place, 0, cut) for cut in cuts]
        if tally[-1]:
            items.append(BinTest(place, or_null=True))
    return items


def can_join(left: list[BinTest], right: list[BinTest]) -> NDArray[np.bool_]:
    """Which pairs of items may share a rule: on one column, only a lower bound with an upper bound."""

    def features_and_sides(items: list[BinTest]) -> NDArray[np.int64]:
        sides = [(item.feature, 1 if item.low else -1 if item.high >= 0 else 0) for item in items]
        return np.array(sides, np.int64).reshape(-1, 2).T

    (feature, side), (other_feature, other_side) = features_and_sides(left), features_and_sides(right)
    return (feature[:, None] != other_feature) | (side[:, None] * other_side < 0)


def _leading_values(rows: Rows, feature: int, n_values: int) -> list[int]:
    """All of a column's values or, of too many, those with the largest shares of the classes."""
    if n_values <= MAX_COLUMN_ITEMS:
        return list(range(n_values))
    shares = rows.counts / rows.class_counts[rows.labels]
    tally = np.bincount(rows.bins[feature, : len(rows)], shares, n_values)[:n_values]
    return sorted(np.argsort(-tally, kind="stable")[:MAX_COLUMN_ITEMS].tolist())
