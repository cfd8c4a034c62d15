"""Labelled rows as a model sees them. Every figure of an evaluation or a report comes from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.errors import RulesError
from rapidrules.rules.arrays import Floats, Indices, Mask
from rapidrules.rules.conditions import Condition
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.predicting import count_passing, firing_patterns, first_fired, number_rows
from rapidrules.rules.table import Categories, Table, TrainingTable


@dataclass(frozen=True)
class Tally:
    """Rows that share their firing rules, label and group are one cell, with an entry in each array."""

    fired: Mask
    """(rules, cells)."""
    labels: Indices
    """Indices into the classes. One past the end is a label that the model never saw. Zero for numbers."""
    groups: Indices
    """Indices into `group_names`."""
    group_names: tuple[str | None, ...]
    """The values of the column that the figures are broken down by. None stands for missing, or for all."""
    weights: Floats
    squared_weights: Floats
    """The sum of the rows' squared weights, which says how much evidence they are."""
    errors: Floats
    """(3, cells). For a numeric target: the mean error (actual less predicted), the mean absolute error,
    and the errors' standard deviation. Otherwise zeros."""
    row_weight: float = 1.0
    """The mean, over all the rows that were tallied."""
    hits: Floats | None = None
    """(rules, cells), if an engine had too many sets of firing rules to send. Then `fired` holds only the
    deciding rule, and this is the weight that each rule covers. It serves a fit's count, and no report."""
    passing: Mapping[Condition, float] = field(default_factory=dict)
    """The weight that passes each condition, in all the cells together. Counted only on request."""

    def __post_init__(self) -> None:
        if not self.weights.any():
            raise RulesError("there are no rows to evaluate: give some with a label and a weight above zero")

    @cached_property
    def deciding(self) -> Indices:
        """The first rule that fires or, for the default, the number of rules."""
        return first_fired(self.fired)

    def select(self, cells: Mask) -> "Tally":
        return Tally(
            self.fired.compress(cells, axis=1),
            self.labels[cells],
            self.groups[cells],
            self.group_names,
            self.weights[cells],
            self.squared_weights[cells],
            self.errors[:, cells],
            self.row_weight,
            None if self.hits is None else self.hits[:, cells],
        )

    def with_passing(self, rule: Rule) -> Rule:
        return replace(rule, passing=tuple(self.passing[condition] for condition in rule.conditions))

    def by_rule(self, n_labels: int) -> tuple[Floats, Floats]:
        """The weight that each rule, then the default, covers and decides. Both are (rules + 1, labels)."""
        size = (len(self.fired) + 1) * n_labels
        decided = np.bincount(self.deciding * n_labels + self.labels, self.weights, size).reshape(
            -1, n_labels
        )
        if self.hits is None:
            covered = [np.bincount(self.labels[own], self.weights[own], n_labels) for own in self.fired]
        else:
            covered = [np.bincount(self.labels, own, n_labels) for own in self.hits]
        return np.array([*covered, decided[-1]], np.float64), decided.astype(np.float64)


def tally_rows(
    model: Model,
    table: Table,
    targets: NDArray[Any],
    weights: Floats | None = None,
    groups: Categories | None = None,
    *,
    by_condition: bool = True,
) -> Tally:
    """`targets` are amounts, or indices into the classes. Cells of no weight are left out."""
    patterns, pattern_of_row = firing_patterns(model, table)
    labels = targets if model.classes else np.zeros(table.n_rows, np.intp)
    names = (None, *(groups.values if groups else ()))
    group_of_row = groups.codes + 1 if groups else np.zeros(table.n_rows, np.intp)
    examples, cell = number_rows(
        [(pattern_of_row, patterns.shape[1]), (labels, len(model.classes) + 1), (group_of_row, len(names))]
    )
    totals = np.bincount(cell, weights).astype(np.float64)
    errors = np.zeros((3, len(totals)))
    if not model.classes:
        outcomes = np.array([rule.outcome for rule in (*model.rules, model.default)], np.float64)
        shares = (1 if weights is None else weights) / np.where(totals > 0, totals, 1)[cell]
        errors = _errors_by_cell(targets - outcomes[first_fired(patterns)][pattern_of_row], shares, cell)
    tally = Tally(
        patterns.take(pattern_of_row[examples], axis=1),
        labels[examples].astype(np.intp),
        group_of_row[examples].astype(np.intp),
        names,
        totals,
        totals if weights is None else np.bincount(cell, weights**2).astype(np.float64),
        errors,
        1.0 if weights is None else float(totals.sum() / max(np.count_nonzero(weights), 1)),
    ).select(totals > 0)
    asked = model.distinct_conditions if by_condition else ()
    return replace(
        tally, passing={own: count_passing(own, table.cells[own.column], weights) for own in asked}
    )


def tally_training_rows(table: TrainingTable, model: Model) -> Tally:
    targets = table.labels if table.amounts is None else table.amounts
    tally = tally_rows(model, Table(len(targets), table.cells), targets, table.weights)
    if table.copies is None:
        return tally
    return replace(tally, row_weight=float(tally.weights.sum() / table.copies.sum()))


def _errors_by_cell(errors: Floats, shares: Floats, cell: Indices) -> Floats:
    scale = float(np.abs(errors).max(initial=0)) or 1.0  # squares of vast or tiny numbers leave float64
    errors = errors / scale
    mean = np.bincount(cell, errors * shares)
    variance = np.bincount(cell, (errors - mean[cell]) ** 2 * shares)
    return scale * np.array([mean, np.bincount(cell, np.abs(errors) * shares), np.sqrt(variance)])
