"""How many rows a search may hold, and how a sample of that size is shared among the classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.rules.arrays import Floats

MOST_ROWS = 2_000_000
MOST_CELLS = 32_000_000  # a search holds about 40 bytes for each
FEWEST_ROWS = 100_000
RARE_SHARE = 0.2  # a class gets at least this much of an equal share of the sample, or all its rows


def row_budget(given: int | None, n_columns: int) -> int:
    return given or int(np.clip(MOST_CELLS // max(n_columns, 1), FEWEST_ROWS, MOST_ROWS))


def class_rates(sizes: Floats, budget: float) -> Floats:
    """Each class's chance for a row of the usual weight: one for all, but higher for the rare."""
    floor = RARE_SHARE * budget / max(int(np.count_nonzero(sizes)), 1)
    is_rare = sizes * budget / sizes.sum() < floor
    left = budget - np.minimum(sizes[is_rare], floor).sum()
    return np.minimum(np.where(is_rare, floor / np.maximum(sizes, 1e-300), left / sizes[~is_rare].sum()), 1.0)


def rates_by_weight(rates: Floats, sizes: Floats, weights: NDArray[Any]) -> Floats:
    """Each class's chance for a unit of weight. A class that is kept whole keeps its lightest rows too."""
    return np.where(rates < 1, rates * sizes / np.maximum(weights, 1e-300), np.inf)


def expected_distinct(copies: NDArray[np.integer]) -> float:
    """Of all the rows, from how often each occurs in some of them (Chao's estimate, which errs low)."""
    once, twice = np.count_nonzero(copies == 1), np.count_nonzero(copies == 2)
    return len(copies) + once * (once - 1) / (2 * (twice + 1))
