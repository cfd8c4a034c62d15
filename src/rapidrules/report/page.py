"""The validation report: one HTML file that needs no script and no network."""

import math
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from rapidrules.formats.literals import label_text
from rapidrules.report import drift, figures, quality
from rapidrules.report.quality import AmountSummary, ClassSummary
from rapidrules.report.rendering import render
from rapidrules.rules.arrays import Floats
from rapidrules.rules.evaluation import count_text
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import reported_probabilities
from rapidrules.rules.tally import Tally

MAX_LISTED = 15  # pairs of rules or of classes, where their matrix is too large
MAX_COSTLIEST = 10  # rules in the table beside the chart of errors, which is as tall
MAX_OVERLAP_RULES = 12  # a larger matrix is harder to read than its largest pairs
PAGE_DIGITS = 112  # across a sheet of A4, in the type of a dense matrix
MAX_HEADING = 12  # letters of a class's name over a column; if one is longer, the columns are numbered


def report_html(model: Model, tally: Tally, by: str | None) -> str:
    """`by` names the column that `tally.groups` come from, or is None for no breakdown."""
    summary = quality.summarise(model, tally)
    both = figures.overlap(tally)
    sums = float(tally.weights.sum()), float(tally.squared_weights.sum())
    if isinstance(summary, ClassSummary):
        own = _class_context(model, tally, summary)
    else:
        own = _amount_context(tally, summary)
    drifts = [
        replace(rule, precision_flagged=False) if withheld else rule
        for rule, withheld in zip(drift.find_drift(model, tally), own["withheld"], strict=True)
    ]
    return render(
        "report.html",
        model,
        summary=summary,
        figures=summary.figures,
        weighted=not np.array_equal(tally.weights, tally.squared_weights),
        effective_rows=drift.evidence(*sums),
        few_rows=figures.too_few(*sums),
        min_rows=figures.MIN_ROWS,
        alone=figures.caught_alone(tally).tolist(),
        overlap=both.tolist() if len(both) <= MAX_OVERLAP_RULES else None,
        pairs=figures.largest_pairs(both, MAX_LISTED),
        n_pairs=np.count_nonzero(np.triu(both, 1)),
        drifts=drifts,
        flagged=[place for place, rule in enumerate(drifts) if rule.flagged],
        changed=[
            place for place, rule in enumerate(drifts) if rule.coverage_flagged or rule.precision_flagged
        ],
        column_drifts=drift.find_column_drift(model, tally),
        users=_rules_by_column(model),
        drift_method=drift.METHOD,
        by=by,
        breakdown=None if by is None else quality.break_down(model, tally),
        version=version("rapidrules"),
        **own,
    )


def _rules_by_column(model: Model) -> dict[str, list[int]]:
    users: dict[str, list[int]] = {}
    for place, rule in enumerate(model.rules):
        for name in {condition.column for condition in rule.conditions}:
            users.setdefault(name, []).append(place)
    return users


def _class_context(model: Model, tally: Tally, summary: ClassSummary) -> dict[str, Any]:
    baseline = quality.always_commonest(model, tally)
    confusion = summary.confusion
    widest = max(len(count_text(weight)) for weight in np.unique(confusion).tolist())
    longest = max(len(label_text(label)) for label in model.classes)
    named = longest <= MAX_HEADING and len(model.classes) * (longest + 1) <= PAGE_DIGITS
    fits = len(model.classes) * (max(widest, 2) + 1) <= PAGE_DIGITS
    return {
        "baseline": quality.summarise(*baseline),
        "commonest": baseline[0].default.outcome,
        "unseen": float(confusion[-1].sum()),
        "confusion": confusion.tolist() if fits else None,
        "named_columns": named or len(model.classes) <= 3,
        "mistakes": _largest_mistakes(confusion),
        "precisions": figures.precisions(model, tally, summary.figures),
        "probabilities": reported_probabilities(model).tolist(),
        "calibration": quality.calibration(model, tally),
        "withheld": [False] * (len(model.rules) + 1),
    }


def _largest_mistakes(confusion: Floats) -> list[tuple[int, int, float]]:
    """The actual class, the predicted class and the weight."""
    actual, predicted = (confusion * (1 - np.eye(*confusion.shape))).nonzero()
    weights = confusion[actual, predicted]
    order = np.argsort(-weights, kind="stable")[:MAX_LISTED]
    return [(int(actual[place]), int(predicted[place]), float(weights[place])) for place in order]


def _amount_context(tally: Tally, summary: AmountSummary) -> dict[str, Any]:
    segments = summary.figures.by_rule
    squares = figures.sum_decided(tally, tally.squared_weights)
    withheld = [
        bool(rule.decided) and figures.too_few(rule.decided, square)
        for rule, square in zip(segments, squares, strict=True)
    ]
    shown = [rule for rule, hidden in zip(segments, withheld, strict=True) if rule.decided and not hidden]
    ends = [end for rule in shown for end in (rule.outcome, rule.mean - rule.spread, rule.mean + rule.spread)]
    errors = [math.hypot(rule.mean - rule.outcome, rule.spread) for rule in segments]
    shares = {
        place: figures.ratio(errors[place], summary.figures.rmse) ** 2 * rule.decided / summary.figures.n_rows
        for place, rule in enumerate(segments)
        if rule.decided and not withheld[place]
    }
    return {
        "withheld": withheld,
        "rule_errors": errors,
        "costliest": sorted(shares.items(), key=lambda entry: -entry[1])[:MAX_COSTLIEST],
        "plotted": shown,
        "ticks": _ticks(min(ends), max(ends)) if ends else [],
    }


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers that span the range. None if it is a single point, or beyond float64."""
    if not 1e-12 * abs(high) + 1e-300 < high - low < 1e300:
        return []
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5.01 >= high - low)
    return [step * place for place in range(math.floor(low / step), math.ceil(high / step) + 1)]
