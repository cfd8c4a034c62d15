"""What the user knows, as features: special codes, and rules to keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.features import Bins, CategoryFeature, Feature, NumberFeature, bin_column
from rapidrules.rules.conditions import Condition
from rapidrules.rules.table import Cells, Column, Label


@dataclass(frozen=True, eq=False)
class KeptFeature(Feature):
    """Bin 1 holds the rows that one of the user's rules covers. No new rule tests it."""

    conditions: tuple[Condition, ...]
    label: Label
    outcome: int
    """The label's index. For a numeric target, 0."""


@dataclass(frozen=True)
class Knowledge:
    special: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    kept: Sequence[tuple[tuple[Condition, ...], Label]] = ()


def bin_with_special(
    column: Column,
    cells: Cells,
    codes: tuple[float, ...],
    sources: NDArray[np.intp],
    copies: NDArray[np.intp],
    bins: Bins,
) -> list[Feature]:
    """Two features, in the two rows of `bins`: the amounts, and which code a row has, if any."""
    assert isinstance(cells, np.ndarray)
    values, codes = cells.take(sources).astype(np.float64), tuple(sorted(set(codes)))
    is_special, missing = np.isin(values, codes), np.isnan(values)
    amounts = bin_column(
        column, np.where(is_special, np.nan, values), np.arange(len(values)), copies, bins[0]
    )
    assert isinstance(amounts, NumberFeature)
    bins[0] += missing
    bins[1] = np.where(is_special, np.searchsorted(codes, values), len(codes) + missing)
    return [
        replace(amounts, n_bins=amounts.n_bins + 1, has_missing=bool(missing.any()), special=codes),
        CategoryFeature(column, len(codes) + 1, bool(missing.any()), codes, {}),
    ]


def bin_kept(
    rule: tuple[tuple[Condition, ...], Label],
    cells: Mapping[str, Cells],
    classes: tuple[Label, ...],
    sources: NDArray[np.intp],
    bins: Bins,
) -> KeptFeature:
    conditions, label = rule
    bins[:] = 1
    for condition in conditions:
        bins &= condition.holds(cells[condition.column]).take(sources)
    return KeptFeature(Column("", None), 2, False, conditions, label, classes.index(label) if classes else 0)
