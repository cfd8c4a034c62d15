"""What the search minimises. A rule's prediction is a row of losses, one for each label."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import subkernel
from rapidrules.rules.amounts import mean_and_spread

ERRORS, LOG_LOSS, SQUARED = range(3)
"""Errors are counted for a decision set, whose rules each name a class. Any other loss gives a list."""
NO_OUTCOME = -1  # a list's rule predicts whatever fits its rows
AIMED_SHARES = (0.99, 0.01, 0.85, 0.15)  # quantiles of a numeric target that rules are grown for
FEWEST_FOR_A_MEAN = 5.0  # the mean of fewer rows is mostly their noise
AIMED_ODDS = (20, 3)  # a segment is grown for a class that much likelier than where no rule fires

Vector = NDArray[np.float64]


class Loss(NamedTuple):
    kind: int
    by_label: Vector
    """For errors, the cost of missing each class; for log loss, the shares that smoothing pulls toward;
    for squared error, the number that each label stands for."""
    fewest: float = 0.0
    """The least count that a set's rule may cover, or a list's rule decide."""
    min_precision: float = 0.0


def error_loss(costs: Vector, class_counts: Vector) -> Loss:
    """Scaled so that the average row costs one, as the penalties assume."""
    return Loss(
        ERRORS, costs * (class_counts.sum() / (costs @ class_counts)) if np.ptp(costs) else costs / costs
    )


def alert_loss(threshold: float, positive: int) -> Loss:
    """Of two classes, with alerts worth raising from this precision up."""
    return Loss(ERRORS, 2 * np.where(np.arange(2) == positive, 1 - threshold, threshold))


def log_loss(class_counts: Vector) -> Loss:
    return Loss(LOG_LOSS, np.maximum(class_counts / class_counts.sum(), 1e-12))


def squared_loss(levels: Vector, total: float) -> Loss:
    return Loss(SQUARED, levels, min(FEWEST_FOR_A_MEAN, total / 10))


@subkernel
def least_loss(loss: Loss, tally: Vector) -> float:
    """The loss of these rows under the prediction that suits them best. For lists only."""
    if loss.kind == SQUARED:
        mean, squares = _mean(loss, tally), 0.0
        for label in range(len(tally)):
            squares += tally[label] * (loss.by_label[label] - mean) ** 2
        return squares
    total = summed = 0.0
    for label in range(len(tally)):
        if tally[label] > 0:
            total += tally[label]
            summed -= tally[label] * math.log(tally[label] + loss.by_label[label])
    return summed + total * math.log(total + 1)


@subkernel
def fit_prediction(loss: Loss, tally: Vector, losses: Vector) -> None:
    """Write that prediction's loss for each label. For lists only."""
    if loss.kind == SQUARED:
        mean = _mean(loss, tally)
        for label in range(len(tally)):
            losses[label] = (loss.by_label[label] - mean) ** 2
        return
    total = 1.0
    for label in range(len(tally)):
        total += tally[label]
    for label in range(len(tally)):
        losses[label] = math.log(total / (max(tally[label], 0.0) + loss.by_label[label]))


@subkernel
def _mean(loss: Loss, tally: Vector) -> float:
    total = summed = 0.0
    for label in range(len(tally)):
        total, summed = total + tally[label], summed + tally[label] * loss.by_label[label]
    return summed / total if total > 1e-9 else 0.0


def class_losses(loss: Loss, outcome: int) -> Vector:
    """What each label loses under a rule that names `outcome`."""
    losses = loss.by_label.copy()
    losses[outcome] = 0.0
    return losses


def aims(loss: Loss, totals: Vector, undecided: Vector, only: int | None) -> Iterator[tuple[int, Vector]]:
    """The predictions to grow rules for, as an outcome and its losses. Rare classes go first."""
    if loss.kind == SQUARED:
        below = np.cumsum(totals) / totals.sum()
        mean, spread = mean_and_spread(loss.by_label, np.maximum(undecided, 0) + 1e-9)
        for value in (*loss.by_label[below.searchsorted(AIMED_SHARES)], mean + spread, mean - spread):
            yield NO_OUTCOME, (loss.by_label - value) ** 2
        return
    labels = [
        label
        for label in np.argsort(totals, kind="stable").tolist()
        if totals[label] and only in (None, label)
    ]
    for label in labels:
        if loss.kind == ERRORS:
            yield label, class_losses(loss, label)
            continue
        for odds in AIMED_ODDS:
            shares = np.maximum(undecided, 0) + loss.by_label
            shares[label] = odds * max(shares[label], shares.sum() * loss.by_label[label] * 0.5)
            yield NO_OUTCOME, -np.log(shares / shares.sum())
