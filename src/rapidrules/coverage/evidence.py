"""Whether rows repeat because the columns allow few values, or by copying.

Splitting a copied row between folds would let noise validate perfectly. Keeping true repeats together would
test a model only on combinations that it has never seen, and that new rows won't have.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.distinct import DistinctRows
from rapidrules.coverage.features import Feature
from rapidrules.coverage.weights import to_counts
from rapidrules.rules.arrays import Floats
from rapidrules.rules.table import TrainingTable

CONFLICT_SHARE = 0.2  # when this much weight disagrees with equal rows, repeats are separate observations
FEW_FAMILIES = 64  # too few to hold any out
FEW_VALUES = 8
MAX_FREQUENCY = 20  # for the mean row, in a table whose rows also repeat
TRUTH_TABLE_REPEATS = 16  # enough for every fold to have every row


class Evidence(NamedTuple):
    """As in `Rows`."""

    counts: Floats
    families: NDArray[np.int32]
    divisible: bool
    grain: float


def weigh_evidence(
    features: Sequence[Feature], distinct: DistinctRows, table: TrainingTable, seed: int, sampled: bool
) -> Evidence:
    counts, families = to_counts(distinct.weights), distinct.families
    if table.groups is not None:
        return Evidence(counts, families, False, float(np.median(counts)))
    sizes = np.bincount(families)
    in_conflict = counts[sizes[families] > 1].sum() / counts.sum()
    n_values = [feature.n_bins + feature.has_missing for feature in features]
    most_values, few = max(n_values, default=0), len(sizes) <= FEW_FAMILIES
    fills_the_grid = np.log2(n_values).sum() <= np.log2(2 * len(sizes))
    repeats_are_real = (
        fills_the_grid or (few and 2 * most_values <= len(sizes)) or in_conflict >= CONFLICT_SHARE
    )
    if not sampled and _are_frequencies(counts, distinct):
        # A small truth table is all there is to know, even if without the weights' scale each row is single.
        is_truth_table = few and fills_the_grid and most_values <= FEW_VALUES and not in_conflict
        if is_truth_table and max(len(sizes), distinct.weights.sum()) > 3:
            return Evidence(counts, families, True, 1 / TRUTH_TABLE_REPEATS)
        if repeats_are_real and counts.max() > 1:
            return Evidence(counts, families, True, 1.0)
    elif not sampled and repeats_are_real and distinct.copies.max() > 1:
        # An observation then weighs what a row does. The heavy rows make most of the variance.
        one_row = np.average(counts / distinct.copies, weights=counts)
        return Evidence(counts / one_row, families, True, 1.0)
    if table.amounts is not None and in_conflict >= CONFLICT_SHARE:
        # Amounts seldom repeat, so each is an observation. They stand in order, which folds must not follow.
        families = np.random.default_rng(seed).permutation(len(families)).astype(np.int32)
    return Evidence(counts, families, False, float(np.median(counts)))


def _are_frequencies(counts: Floats, distinct: DistinctRows) -> bool:
    """Weights such as 1.37 are whole in hundredths. But a table of scaled counts seldom lists a row twice."""
    n_rows = distinct.copies.sum()
    is_survey = n_rows >= 2 * len(counts) and counts.sum() > MAX_FREQUENCY * n_rows
    return _are_whole(counts) and (not is_survey or _are_whole(distinct.weights))


def _are_whole(numbers: Floats) -> bool:
    return bool((numbers == np.rint(numbers)).all())
