"""A numeric target as labels: levels of about equal size, so that one search serves classes and numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.cuts import quantile_cuts
from rapidrules.rules.amounts import mean_and_spread

TAILS = np.array([0.02, 0.007, 0.002])
SHARES = np.sort(np.concatenate([np.arange(1, 24) / 24, TAILS, 1 - TAILS]))
BULK = 0.01  # the share of the rows, at each end, that may be outliers
FENCE = 1.5  # widths of the bulk beyond which a value counts as no further out
STEPS = 256  # to a standard deviation; rounding to these hides the target's scale and shift


@dataclass(frozen=True, eq=False)
class Amounts:
    exact: NDArray[np.float64]
    """One for each row."""
    levels: NDArray[np.float64]
    """Each label's mean, in standard deviations from the overall mean."""
    n_outliers: int
    """Rows beyond the fences, if they hold most of the variance. Else 0."""


def to_levels(exact: NDArray[np.float64], counts: NDArray[np.float64]) -> tuple[NDArray[np.int32], Amounts]:
    values, places = np.unique(exact, return_inverse=True)
    tally = np.bincount(places, counts).astype(np.float64)
    # Left as they are, a few huge values would get every rule.
    ordered = np.sort(places)
    low, high = values[ordered[[int(BULK * len(exact)), -1 - int(BULK * len(exact))]]]
    values, width = values - low, (high - low) or np.inf
    fenced = np.clip(values, -FENCE * width, (1 + FENCE) * width)
    scale = np.abs(fenced).max() or 1.0
    mean, spread = mean_and_spread(fenced / scale, tally)
    dominant = mean_and_spread(values / scale, tally)[1] > 2**0.5 * spread

    labels = quantile_cuts(tally, SHARES, len(SHARES) // 2).searchsorted(np.arange(len(values)))
    levels = (
        np.bincount(labels, tally * (fenced / scale - mean)) / np.bincount(labels, tally) / (spread or 1.0)
    )
    n_outliers = int((fenced != values)[places].sum()) if dominant else 0
    return labels[places].astype(np.int32), Amounts(exact, np.rint(levels * STEPS) / STEPS, n_outliers)
