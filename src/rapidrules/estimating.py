"""How a draft does on rows that it was not learned from."""

from dataclasses import dataclass

import numpy as np

from rapidrules.coverage.covers import first_to_fire, members
from rapidrules.coverage.rows import Rows
from rapidrules.finishing import measure_segments
from rapidrules.learners.draft import Draft
from rapidrules.rules.regression import errors_of, r2_of
from rapidrules.rules.table import Label


@dataclass(frozen=True)
class Estimate:
    """How a fit did on rows that it never saw."""

    n_rows: float
    accuracy: float
    baseline: float
    """The accuracy of always giving the commonest class of the rows that it did see."""
    recall: dict[Label, float]

    @property
    def score(self) -> float:
        return self.accuracy


@dataclass(frozen=True)
class NumberEstimate:
    n_rows: float
    r2: float
    rmse: float
    baseline_rmse: float
    """Of always giving the mean."""

    @property
    def score(self) -> float:
        return -self.rmse


def estimate(
    draft: Draft, training: Rows, held: Rows, classes: tuple[Label, ...]
) -> Estimate | NumberEstimate:
    settled, covers = draft.settle(training)
    n_rows = float(len(held) if held.sampled else held.weights.sum())
    if held.amounts is not None:
        held_covers = held.covers([draft.conjunctions[rule] for rule in settled.kept])
        predicted = np.empty(len(held))
        for segment, own in zip(
            measure_segments(covers, training), first_to_fire(held_covers, held.everyone), strict=True
        ):
            predicted[members(own)] = segment.outcome
        rmse, _, baseline = errors_of(predicted, held.amounts.exact, held.weights)
        return NumberEstimate(n_rows, r2_of(rmse, baseline), rmse, baseline)
    tally = draft.tally_new_rows(settled, held)
    right = np.bincount(settled.outcomes, tally[np.arange(len(tally)), settled.outcomes], len(classes))
    totals = held.class_counts
    return Estimate(
        n_rows=n_rows,
        accuracy=float(right.sum() / totals.sum()),
        baseline=float(totals[training.class_counts.argmax()] / totals.sum()),
        recall={label: float(right[c] / totals[c]) for c, label in enumerate(classes) if totals[c]},
    )
