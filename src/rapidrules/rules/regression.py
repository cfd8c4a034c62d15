"""How well a model that predicts numbers does on labelled rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rapidrules.rules.amounts import mean_and_spread
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.evaluation import Figures, readability
from rapidrules.rules.model import Model
from rapidrules.rules.tally import Tally

ROUNDING = 1e-15  # a spread this small beside the values is that of their last bits


@dataclass(frozen=True)
class SegmentEvaluation:
    """The evaluated rows that a rule decides. With none, the figures are NaN."""

    rule: int
    """Numbered from 1. The default is 0."""
    outcome: float
    support: float
    decided: float
    mean: float
    spread: float
    reason: str


@dataclass(frozen=True, repr=False)
class RegressionEvaluation(Figures):
    n_rows: float
    r2: float
    """NaN if the target is constant in these rows."""
    rmse: float
    mae: float
    baseline_rmse: float
    """Of always predicting the mean of these rows."""
    fraction_overlap: float
    fraction_uncovered: float
    mean_rule_length: float
    n_rules: int
    n_conditions: int
    by_rule: tuple[SegmentEvaluation, ...]


def errors_of(predicted: Floats, actual: Floats, weights: Floats) -> tuple[float, float, float]:
    """The RMSE, the MAE, and the RMSE of the mean."""
    errors = actual - predicted
    rmse = math.hypot(*mean_and_spread(errors, weights))
    return rmse, mean_and_spread(np.abs(errors), weights)[0], mean_and_spread(actual, weights)[1]


def r2_of(rmse: float, baseline_rmse: float) -> float:
    return 1 - (rmse / baseline_rmse) ** 2 if baseline_rmse else math.nan


def evaluate(model: Model, tally: Tally, reasons: Sequence[str] | None = None) -> RegressionEvaluation:
    covered, decided = tally.by_rule(1)
    outcomes = np.array([rule.outcome for rule in (*model.rules, model.default)], np.float64)
    errors, absolute, spreads = tally.errors
    means = outcomes[tally.deciding] + errors

    def pooled(values: Floats, cells: Mask | slice = slice(None)) -> tuple[float, float]:
        """The mean and spread of rows, from those of their cells."""
        mean, between = mean_and_spread(values[cells], tally.weights[cells])
        return mean, math.hypot(between, *mean_and_spread(spreads[cells], tally.weights[cells]))

    by_rule = tuple(
        SegmentEvaluation(
            (index + 1) % len(outcomes),
            float(outcomes[index]),
            float(covered[index, 0]),
            float(decided[index, 0]),
            *pooled(means, tally.deciding == index),
            reasons[index] if reasons else "",
        )
        for index in range(len(outcomes))
    )
    rmse, baseline = math.hypot(*pooled(errors)), pooled(means)[1]
    return RegressionEvaluation(
        r2=r2_of(rmse, baseline if baseline > ROUNDING * np.abs(np.append(means, errors)).max() else 0.0),
        rmse=rmse,
        mae=mean_and_spread(absolute, tally.weights)[0],
        baseline_rmse=baseline,
        by_rule=by_rule,
        **readability(model, tally),
    )
