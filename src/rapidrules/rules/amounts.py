"""The statistics of a rule that predicts a number."""

import math

import numpy as np

from rapidrules.rules.arrays import Floats

DIGITS = 7  # of an outcome, so that it prints as it is, and is the mean for any purpose


def mean_and_spread(values: Floats, weights: Floats) -> tuple[float, float]:
    """The weighted mean and standard deviation, or NaN for no rows."""
    if not weights.any():
        return math.nan, math.nan
    offsets, shares = values - values[0], weights / weights.sum()
    scale = float(np.abs(offsets).max()) or 1.0  # squares of vast or tiny numbers leave float64
    mean = float((offsets * shares).sum())
    return float(values[0]) + mean, scale * math.sqrt((((offsets - mean) / scale) ** 2 * shares).sum())


def as_outcome(mean: float, overall_spread: float) -> float:
    """Rounded, though more finely where the target is large beside its own spread."""
    if not mean or not overall_spread:
        return mean
    return round(mean, DIGITS - 1 - math.floor(math.log10(min(abs(mean), 100 * overall_spread))))
