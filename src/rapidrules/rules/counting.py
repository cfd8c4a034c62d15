"""A model from written rules: their order and outcomes stand, and their statistics are counted."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rapidrules.errors import RulesError
from rapidrules.rules import regression
from rapidrules.rules.amounts import as_outcome
from rapidrules.rules.arrays import Floats
from rapidrules.rules.conditions import Condition
from rapidrules.rules.model import Form, Model, Rule
from rapidrules.rules.settling import smoothed
from rapidrules.rules.table import RANGED, Column, Label, TrainingTable
from rapidrules.rules.tally import Tally, tally_training_rows
from rapidrules.rules.values import count_values, with_scale, with_values, without_values
from rapidrules.settings import names_label


def counted_model(
    rules: Sequence[tuple[tuple[Condition, ...], Label]],
    default: Label | None,
    form: Form,
    table: TrainingTable,
    pos_label: Any = None,
    tally: Callable[[Model], Tally] | None = None,
) -> Model:
    """With no `default`, it is the commonest class, or the mean, of the rows that no rule covers.

    `tally` counts on all the rows, if `table` only stands for them.
    """
    if pos_label is not None and not table.classes:
        raise RulesError("pos_label is for classes, and these rules predict numbers: leave it out")
    used = {condition.column for conditions, _ in rules for condition in conditions}
    model = Model(
        columns=tuple(
            _described(column, table) if column.name in used else without_values(column)
            for column in table.columns
        ),
        target=table.target,
        classes=table.classes,
        pos_label=positive_class(pos_label, table.classes, np.bincount(table.labels, table.weights)),
        rules=tuple(_uncounted(*rule) for rule in rules),
        default=_uncounted((), 0.0),
        form=form,
        learner="text",
    )
    counts = tally(model) if tally else tally_training_rows(table, model)
    *counted, last = (_class_rules if table.classes else _number_rules)(model, default, table, counts)
    idle = [str(number) for number, rule in enumerate(counted, 1) if not rule.decided]
    notes = (f"No row of the table is decided by rule {' or '.join(idle)}.",) if idle else ()
    model = replace(model, notes=notes, row_weight=counts.row_weight)
    return replace(model, rules=tuple(map(counts.with_passing, counted)), default=last)


def _described(column: Column, table: TrainingTable) -> Column:
    if column.kind == "number":
        return with_scale(column, np.asarray(table.cells[column.name]))
    if column.kind in RANGED:
        return column
    return with_values(column, count_values(table.cells[column.name], column.kind, table.copies))


def positive_class(wanted: Any, classes: tuple[Label, ...], class_counts: Any) -> Label | None:
    """The class whose probability is reported: by default the rarer of two."""
    if wanted is None:
        return classes[int(class_counts[1] <= class_counts[0])] if len(classes) == 2 else None
    if len(classes) > 2:
        raise RulesError(f"pos_label is for two classes, and the target has {len(classes)}: leave it out")
    found = find_class(wanted, "pos_label", classes)
    return found if len(classes) == 2 else None


def find_class(wanted: Any, setting: str, classes: tuple[Label, ...]) -> Label:
    for label in classes:
        if names_label(wanted, label):
            return label
    raise RulesError(f"{setting} {wanted!r} is not a class: choose {' or '.join(map(repr, classes[:10]))}")


def _uncounted(conditions: tuple[Condition, ...], outcome: Label) -> Rule:
    return Rule(conditions, outcome, 0.0, None, 0.0, None, ())


def _class_rules(model: Model, default: Label | None, table: TrainingTable, tally: Tally) -> list[Rule]:
    covered, decided = tally.by_rule(len(model.classes))
    # Shares are smoothed toward the overall ones by one observation: a row of the usual weight.
    prior = decided.sum(axis=0) / decided.sum()
    grain = 1.0 if table.weights is None or table.copies is not None else float(np.median(table.weights))
    probabilities = smoothed(decided, prior, grain)
    if default is None:
        default = model.classes[int((decided[-1] if decided[-1].any() else prior).argmax())]
    rules = (*model.rules, _uncounted((), default))
    return [
        class_rule(model.classes, rule.conditions, model.classes.index(rule.outcome), *own)
        for rule, *own in zip(rules, covered, decided, probabilities, strict=True)
    ]


def class_rule(
    classes: tuple[Label, ...],
    conditions: tuple[Condition, ...],
    outcome: int,
    covered: Floats,
    decided: Floats,
    probabilities: Floats,
    passing: tuple[float, ...] = (),
) -> Rule:
    """From the weight of each class among the rows that it covers, and among those that it decides."""
    figures = []
    for by_class in (covered.tolist(), decided.tolist()):
        total = sum(by_class)
        figures += [total, by_class[outcome] / total if total else 0.0]
    support, precision, n_decided, decided_precision = figures
    return Rule(
        conditions,
        classes[outcome],
        support,
        precision,
        n_decided,
        decided_precision,
        tuple(probabilities.tolist()),
        passing=passing,
    )


def _number_rules(model: Model, default: Label | None, table: TrainingTable, tally: Tally) -> list[Rule]:
    """A rule that decides no row takes the figures of them all."""
    figures = regression.evaluate(model, tally)
    segments, spread = figures.by_rule, figures.baseline_rmse
    mean = sum(own.mean * own.decided for own in segments if own.decided) / figures.n_rows
    if default is None:
        default = as_outcome(segments[-1].mean if segments[-1].decided else mean, spread)
    return [
        replace(rule, support=own.support, decided=own.decided, spread=own.spread if own.decided else spread)
        for rule, own in zip((*model.rules, _uncounted((), default)), segments, strict=True)
    ]
