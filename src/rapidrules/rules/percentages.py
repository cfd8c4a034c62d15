"""12% is read as 12, and its fraction as 0.12. A model's thresholds show which of the two it expects."""

from rapidrules.rules.conditions import Range
from rapidrules.rules.model import Model
from rapidrules.rules.table import Column

PERCENT_SIGNS = "percent signs"
LARGEST_FRACTION = 1.5  # a share seldom passes 150%


def expects_fractions(model: Model, column: Column) -> bool:
    return PERCENT_SIGNS not in column.cleaned and 0 < _largest_threshold(model, column) <= LARGEST_FRACTION


def fractions_below(model: Model, column: Column) -> float:
    """Where training had percentages, a value under this is likelier a fraction. Elsewhere 0."""
    if PERCENT_SIGNS not in column.cleaned:
        return 0.0
    threshold = _largest_threshold(model, column)
    return min(threshold / 10, max(LARGEST_FRACTION, threshold / 30))


def _largest_threshold(model: Model, column: Column) -> float:
    ranges = (
        own for own in model.distinct_conditions if own.column == column.name and isinstance(own, Range)
    )
    return max((abs(bound) for own in ranges for bound in own.bounds.values()), default=0.0)
