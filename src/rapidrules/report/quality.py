"""What the report says of the model as a whole: on all rows, by class and by group."""

from dataclasses import dataclass, replace

import numpy as np

from rapidrules.report.figures import Share, figures_of, ratio, sum_decided, too_few, wilson
from rapidrules.rules.arrays import Floats
from rapidrules.rules.evaluation import Evaluation
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import outcome_indices, reported_probabilities
from rapidrules.rules.regression import RegressionEvaluation
from rapidrules.rules.tally import Tally

N_BANDS = 10  # of probability, for a model that states more different probabilities than this


@dataclass(frozen=True)
class ClassFigures:
    actual: float
    predicted: float
    precision: float
    recall: float
    false_alarms: float
    """The share of the other classes' rows that are predicted to be of this one."""


@dataclass(frozen=True)
class ClassSummary:
    figures: Evaluation
    accuracy: Share
    confusion: Floats
    """(actual, predicted). The last row is for labels that the model never saw."""
    by_class: tuple[ClassFigures, ...]
    positive: ClassFigures | None
    mean_recall: float
    """Over the classes that occur."""


@dataclass(frozen=True)
class AmountSummary:
    figures: RegressionEvaluation
    mean_predicted: float
    mean_actual: float


Summary = ClassSummary | AmountSummary


@dataclass(frozen=True)
class Group:
    name: str | None
    summary: Summary


@dataclass(frozen=True)
class Breakdown:
    groups: tuple[Group, ...]
    n_small: int
    """Groups with too few rows to be named."""
    small: Summary | None
    """Those together, if together they are enough."""


@dataclass(frozen=True)
class Band:
    """Rows that are given about the same probability."""

    rules: tuple[int, ...]
    rows: float
    stated: float
    observed: Share


@dataclass(frozen=True)
class Calibration:
    bands: tuple[Band, ...]
    pooled: bool
    error: float
    """The mean, over rows, of the gap between their band's stated and observed shares."""


def summarise(model: Model, tally: Tally) -> Summary:
    figures = figures_of(model, tally)
    if isinstance(figures, RegressionEvaluation):
        shares = tally.weights / figures.n_rows
        predicted = float(sum_decided(tally, shares) @ [rule.outcome for rule in figures.by_rule])
        return AmountSummary(figures, predicted, predicted + float(shares @ tally.errors[0]))
    n_classes = len(model.classes)
    entry = tally.labels * n_classes + outcome_indices(model)[tally.deciding]
    confusion = np.bincount(entry, tally.weights, (n_classes + 1) * n_classes).reshape(-1, n_classes)
    actual, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    by_class = tuple(
        ClassFigures(
            float(own), float(called), ratio(right, called), ratio(right, own), ratio(called - right, rest)
        )
        for own, called, right, rest in zip(
            actual[:-1], predicted, confusion.diagonal(), actual.sum() - actual[:-1], strict=True
        )
    )
    recalls = [own.recall for own in by_class if own.actual]
    return ClassSummary(
        figures,
        wilson(figures.accuracy, figures.n_rows, float(tally.squared_weights.sum())),
        confusion.astype(np.float64),
        by_class,
        None if model.pos_label is None else by_class[model.classes.index(model.pos_label)],
        ratio(sum(recalls), len(recalls)),
    )


def always_commonest(model: Model, tally: Tally) -> tuple[Model, Tally]:
    """The baseline: a model with no rules, which predicts the class that is commonest in these rows."""
    commonest = model.classes[
        int(np.bincount(tally.labels, tally.weights, len(model.classes) + 1)[:-1].argmax())
    ]
    baseline = replace(model, rules=(), default=replace(model.default, outcome=commonest), form="set")
    return baseline, replace(tally, fired=tally.fired[:0])


def break_down(model: Model, tally: Tally) -> Breakdown:
    """In the order of the groups' names, with the missing last."""
    weights = np.bincount(tally.groups, tally.weights)
    squares = np.bincount(tally.groups, tally.squared_weights)
    present = sorted(weights.nonzero()[0].tolist(), key=lambda group: tally.group_names[group] is None)
    small = [group for group in present if too_few(weights[group], squares[group])]
    groups = tuple(
        Group(tally.group_names[group], summarise(model, tally.select(tally.groups == group)))
        for group in present
        if group not in small
    )
    if too_few(weights[small].sum(), squares[small].sum()):
        return Breakdown(groups, len(small), None)
    return Breakdown(groups, len(small), summarise(model, tally.select(np.isin(tally.groups, small))))


def calibration(model: Model, tally: Tally) -> Calibration:
    """Of the probability that `predict` reports."""
    stated = reported_probabilities(model)
    if model.pos_label is None:
        came_true = tally.labels == outcome_indices(model)[tally.deciding]
    else:
        came_true = tally.labels == model.classes.index(model.pos_label)
    distinct, band_of_rule = np.unique(stated, return_inverse=True)
    pooled = len(distinct) > N_BANDS
    if pooled:
        band_of_rule = np.minimum(stated * N_BANDS, N_BANDS - 1).astype(np.intp)
    weights = tally.weights
    sums = [
        np.bincount(band_of_rule[tally.deciding], values).tolist()
        for values in (weights, tally.squared_weights, weights * stated[tally.deciding], weights * came_true)
    ]
    bands = tuple(
        Band(
            tuple(np.flatnonzero(band_of_rule == band).tolist()),
            rows,
            expected / rows,
            wilson(true / rows, rows, squares),
        )
        for band, (rows, squares, expected, true) in enumerate(zip(*sums, strict=True))
        if rows
    )
    gaps = sum(band.rows * abs(band.observed.value - band.stated) for band in bands)
    return Calibration(bands, pooled, gaps / float(weights.sum()))
