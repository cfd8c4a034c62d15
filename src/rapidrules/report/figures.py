"""What the report says of each rule, and of each pair of rules."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from rapidrules.report.drift import evidence
from rapidrules.rules import evaluation, regression
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.evaluation import Evaluation
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import outcome_indices
from rapidrules.rules.regression import RegressionEvaluation
from rapidrules.rules.tally import Tally
from rapidrules.rules.values import MIN_STORED_COPIES

Z_95 = NormalDist().inv_cdf(0.975)
MIN_ROWS = MIN_STORED_COPIES  # a mean or a share of fewer rows all but gives them away
BLOCK_ENTRIES = 1 << 21  # of the mask, turned into float64 at a time


@dataclass(frozen=True)
class Share:
    """With its 95% interval. All three are NaN for no rows."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Precision:
    share: Share
    base_rate: float
    """The share of all rows that have the rule's outcome."""
    lift: float


@dataclass(frozen=True)
class Pair:
    """Two rules, as indices, and the weight that both cover."""

    first: int
    second: int
    both: float
    share_of_smaller: float


def figures_of(model: Model, tally: Tally) -> Evaluation | RegressionEvaluation:
    return (evaluation.evaluate if model.classes else regression.evaluate)(model, tally)


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def too_few(weight: float, squared_weight: float) -> bool:
    """Whether these sums may come from under MIN_ROWS rows, for the effective number is never more."""
    return bool(evidence(weight, squared_weight) < MIN_ROWS - 1e-6)


def wilson(share: float, weight: float, squared_weight: float) -> Share:
    if not weight:
        return Share(math.nan, math.nan, math.nan)
    pull = Z_95**2 / evidence(weight, squared_weight)
    centre = (share + pull / 2) / (1 + pull)
    radius = math.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return Share(share, centre - radius if share > 0 else 0.0, centre + radius if share < 1 else 1.0)


def judged_in_order(model: Model) -> bool:
    """Whether a rule speaks only of the rows that reach it, and not of all that it covers."""
    return model.form in ("list", "segments")


def sum_decided(tally: Tally, values: Floats) -> Floats:
    """For each rule, then the default: the sum of `values` over the cells that it decides."""
    return np.bincount(tally.deciding, values, len(tally.fired) + 1).astype(np.float64)


def precisions(model: Model, tally: Tally, figures: Evaluation) -> list[Precision]:
    """For each rule, then the default."""
    in_order = judged_in_order(model)
    squares = sum_decided(tally, tally.squared_weights)
    if not in_order:
        squares[:-1] = sum(fired @ tally.squared_weights[cells] for cells, fired in _blocks(tally))
    base_rates = np.bincount(tally.labels, tally.weights, len(model.classes)) / figures.n_rows
    found = []
    for rule, square, base_rate in zip(
        figures.by_rule, squares, base_rates[outcome_indices(model)], strict=True
    ):
        share, weight = (rule.decided_precision, rule.decided) if in_order else (rule.precision, rule.support)
        found.append(
            Precision(wilson(share, weight, float(square)), float(base_rate), ratio(share, base_rate))
        )
    return found


def caught_alone(tally: Tally) -> Floats:
    """For each rule, the weight on which no other rule fires."""
    return sum_decided(tally, tally.weights * (tally.fired.sum(axis=0) == 1))[:-1]


def overlap(tally: Tally) -> Floats:
    """(rules, rules): the weight that both cover. The diagonal is each rule's own cover."""
    both = np.zeros((len(tally.fired),) * 2)
    for cells, fired in _blocks(tally):
        shared = fired.sum(axis=0) > 1  # most cells fire one rule or none, and need no product
        roots = fired.compress(shared, axis=1) * np.sqrt(tally.weights[cells][shared])
        both += roots @ roots.T  # with its own transpose, a matrix takes half the work
    return both + np.diag(caught_alone(tally))


def largest_pairs(both: Floats, limit: int) -> list[Pair]:
    first, second = np.triu(both, 1).nonzero()
    order = np.argsort(-both[first, second], kind="stable")[:limit]
    return [
        Pair(
            one,
            other,
            float(both[one, other]),
            ratio(both[one, other], min(both[one, one], both[other, other])),
        )
        for one, other in zip(first[order].tolist(), second[order].tolist(), strict=True)
    ]


def _blocks(tally: Tally) -> Iterator[tuple[slice, Mask]]:
    step = max(1, BLOCK_ENTRIES // (len(tally.fired) + 1))
    for start in range(0, len(tally.weights), step):
        cells = slice(start, start + step)
        yield cells, tally.fired[:, cells]
