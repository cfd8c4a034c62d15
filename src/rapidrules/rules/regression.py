"""How well a model that predicts numbers does on labelled rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rapidrules.rules.amounts import mean_and_spread
from rapidrules.rules.evaluation import Figures, Floats, count_rows, readability
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import deciding_rules
from rapidrules.rules.table import Table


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


def evaluate(
    model: Model, table: Table, amounts: Floats, weights: Floats | None, reasons: Sequence[str]
) -> RegressionEvaluation:
    covered, decided, overlap = count_rows(model, table, np.zeros(table.n_rows, np.int32), weights)
    weights = np.ones(table.n_rows) if weights is None else weights
    deciding = deciding_rules(model, table)
    outcomes = np.array([rule.outcome for rule in (*model.rules, model.default)], np.float64)
    order = np.argsort(deciding.astype(np.min_scalar_type(len(outcomes))), kind="stable")
    members = np.split(order, np.cumsum(np.bincount(deciding, minlength=len(outcomes)))[:-1])
    by_rule = tuple(
        SegmentEvaluation(
            (index + 1) % len(outcomes),
            float(outcomes[index]),
            float(covered[index, 0]),
            float(decided[index, 0]),
            *mean_and_spread(amounts[rows], weights[rows]),
            reasons[index],
        )
        for index, rows in enumerate(members)
    )
    rmse, mae, baseline = errors_of(outcomes[deciding], amounts, weights)
    figures = readability(model, decided, overlap)
    return RegressionEvaluation(
        r2=r2_of(rmse, baseline), rmse=rmse, mae=mae, baseline_rmse=baseline, by_rule=by_rule, **figures
    )
