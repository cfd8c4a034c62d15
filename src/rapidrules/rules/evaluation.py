"""How well a model does on labelled rows, and how easy it is to read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.rules.arrays import Floats
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import class_probabilities, outcome_indices
from rapidrules.rules.table import Label
from rapidrules.rules.tally import Tally


@dataclass(frozen=True)
class RuleEvaluation:
    """A rule's statistics, as `Rule` defines them, on the evaluated rows. A share of no rows is NaN."""

    rule: int
    """Numbered from 1. The default is 0."""
    outcome: Label
    support: float
    precision: float
    decided: float
    decided_precision: float
    reason: str


@dataclass(frozen=True, repr=False)
class Figures:
    """Read them by attribute or by key. Counts are sums of weights."""

    def keys(self) -> list[str]:
        return [declared.name for declared in fields(self)]

    def __contains__(self, key: object) -> bool:
        return key in self.keys()

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return getattr(self, key)

    def __repr__(self) -> str:
        figures = [(key, _figure(key, self[key])) for key in self.keys() if key != "by_rule"]
        header = [declared.name for declared in fields(self["by_rule"][0])]
        by_rule = [[_figure(key, getattr(rule, key)) for key in header] for rule in self["by_rule"]]
        return f"{_aligned(figures)}\n\n{_aligned([header, *by_rule])}"


@dataclass(frozen=True, repr=False)
class Evaluation(Figures):
    n_rows: float
    accuracy: float
    baseline: float
    """The accuracy of always predicting the class that is commonest in these rows."""
    auc: float
    """The mean over classes, each against the rest. NaN if the rows are all of one class."""
    f1: float
    """Of `pos_label` with two classes. With more, the mean over the classes that occur or are predicted."""
    fraction_overlap: float
    """The mean, over pairs of rules, of the share of rows that both cover."""
    fraction_uncovered: float
    mean_rule_length: float
    n_rules: int
    fraction_classes: float
    """The share of classes that are the outcome of some rule, the default aside."""
    n_conditions: int
    by_rule: tuple[RuleEvaluation, ...]
    """In order of priority, with the default last."""


def count_text(count: float) -> str:
    """A sum of weights: whole if it is large, and to three digits if it is small or vast."""
    return f"{count:,.0f}" if 100 <= count < 2**53 else f"{count:.3g}"


def share_text(share: float, decimals: int = 0) -> str:
    """A percentage. 100% means all and 0% none, so a share that only rounds to them is >99% or <1%."""
    text, step = f"{share:.{decimals}%}", 0.01 / 10**decimals
    if 0 < share < 1 and text == f"{1:.{decimals}%}":
        return f">{1 - step:.{decimals}%}"
    if 0 < share < 1 and text == f"{0:.{decimals}%}":
        return f"<{step:.{decimals}%}"
    return text


def _figure(key: str, value: Any) -> str:
    if key in ("n_rows", "support", "decided"):
        return count_text(value)
    if key == "outcome":
        return repr(value)
    if key in ("rmse", "mae", "baseline_rmse", "mean", "spread") and not math.isnan(value):
        return f"{value:.6g}"
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.4f}"
    return str(value)


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def auc_from_tally(tally: NDArray[Any], probabilities: NDArray[Any]) -> float:
    """The mean AUC of each class against the rest, where all rows of a group get the same probabilities.

    Both arrays are groups x classes, and `tally` holds weights. It may have further columns, for rows of no
    known class. A class with none or all of the rows is skipped, and if every class is, the result is NaN.
    """
    order = np.argsort(probabilities, axis=0)
    classes = np.arange(probabilities.shape[1])
    scores = probabilities[order, classes]
    own = tally[order, classes].astype(np.float64)
    rest = tally.sum(axis=1)[order] - own
    scored = (own.sum(axis=0) > 0) & (rest.sum(axis=0) > 0)
    if not scored.any():
        return math.nan
    scores, own, rest = scores[:, scored], own[:, scored], rest[:, scored]

    # A row beats the rest below its run of equal scores, and half of the rest within that run.
    running = np.cumsum(rest / rest.sum(axis=0), axis=0)
    rises = scores[1:] != scores[:-1]
    below, through = np.zeros_like(running), np.ones_like(running)
    below[1:] = np.maximum.accumulate(np.where(rises, running[:-1], 0.0), axis=0)
    through[:-1] = np.minimum.accumulate(np.where(rises, running[:-1], 1.0)[::-1], axis=0)[::-1]
    return float(np.mean((own * (below + through)).sum(axis=0) / (2 * own.sum(axis=0))))


def evaluate(model: Model, tally: Tally, reasons: Sequence[str] | None = None) -> Evaluation:
    """`reasons` put each rule, then the default, into words for the table by rule."""
    covered, decided = tally.by_rule(len(model.classes) + 1)
    total = float(decided.sum())
    n_rules, outcomes = len(model.rules), outcome_indices(model)
    confusion = np.zeros((len(model.classes) + 1,) * 2)  # predicted x actual
    np.add.at(confusion, outcomes, decided)
    by_rule = tuple(
        RuleEvaluation(
            rule=index + 1 if index < n_rules else 0,
            outcome=model.classes[outcome],
            support=float(covered[index].sum()),
            precision=_share(covered[index], outcome),
            decided=float(decided[index].sum()),
            decided_precision=_share(decided[index], outcome),
            reason=reasons[index] if reasons else "",
        )
        for index, outcome in enumerate(outcomes.tolist())
    )
    return Evaluation(
        accuracy=float(confusion.trace()) / total,
        baseline=float(decided.sum(axis=0)[:-1].max()) / total,
        auc=auc_from_tally(decided, class_probabilities(model)),
        f1=_f1(confusion, model),
        fraction_classes=len(set(outcomes[:-1].tolist())) / len(model.classes),
        by_rule=by_rule,
        **readability(model, tally),
    )


def readability(model: Model, tally: Tally) -> dict[str, Any]:
    """The figures that need no labels."""
    total, n_rules, n_fired = float(tally.weights.sum()), len(model.rules), tally.fired.sum(axis=0)
    overlap = float((tally.weights * (n_fired * (n_fired - 1) // 2)).sum())
    return {
        "n_rows": total,
        "fraction_overlap": overlap / total / max(math.comb(n_rules, 2), 1),
        "fraction_uncovered": float(tally.weights[n_fired == 0].sum()) / total,
        "mean_rule_length": model.n_conditions / max(n_rules, 1),
        "n_rules": n_rules,
        "n_conditions": model.n_conditions,
    }


def _share(by_label: Floats, label: int) -> float:
    return float(by_label[label] / by_label.sum()) if by_label.any() else math.nan


def _f1(confusion: Floats, model: Model) -> float:
    predicted_or_actual = confusion.sum(axis=0) + confusion.sum(axis=1)
    occurs = predicted_or_actual > 0
    by_class = 2 * confusion.diagonal() / np.where(occurs, predicted_or_actual, 1)
    if model.pos_label is None:
        return float(by_class[occurs].mean())
    return float(by_class[model.classes.index(model.pos_label)])
