"""Turn weights into counts, so that their scale does not matter and weight 3 is three copies."""

import numpy as np
from numpy.typing import NDArray

MAX_MULTIPLE = 1 << 36  # past this a float64 cannot tell a whole multiple from chance
MAX_FRACTIONAL_MULTIPLE = 1 << 24  # the same, for weights that carry rounding errors


def to_counts(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Whole multiples of the weights' common unit if they have one, else multiples of their median."""
    unit = common_unit(weights)
    if unit is not None:
        return np.rint(weights / unit)
    # Rounding hides the last bits, which depend on the scale and on the order of summing.
    return np.clip(weights / np.median(weights), 1e-30, 1e30).astype(np.float32).astype(np.float64)


def common_unit(weights: NDArray[np.float64]) -> float | None:
    """The largest number of which every weight is a whole multiple, by Euclid's method."""
    largest = float(weights.max())
    if largest < MAX_MULTIPLE and (weights == np.rint(weights)).all():
        return 1.0 if weights.min() == 1 else float(np.gcd.reduce(weights.astype(np.int64)))
    smallest = unit = float(weights.min())
    while unit * MAX_FRACTIONAL_MULTIPLE > largest:
        multiples = weights / unit
        misfits = np.abs(multiples - np.rint(multiples))
        worst = int(np.argmax(misfits - 1e-11 * multiples))
        if misfits[worst] <= 1e-11 * multiples[worst]:
            return unit
        divisor, remainder = 1.0, float(misfits[worst])
        while remainder > 1e-6:
            divisor, remainder = remainder, abs(divisor - remainder * round(divisor / remainder))
        unit = smallest / round(smallest / unit * max(2, round(1 / divisor)))
    return None
