"""Turn a learner's draft into a model: conditions in the table's own values, counted on its rows."""

from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from rapidrules.coverage.bin_tests import BinTest, merge_tests, to_condition
from rapidrules.coverage.covers import Words, first_to_fire, members
from rapidrules.coverage.features import CategoryFeature, NumberFeature, tally_bins
from rapidrules.coverage.knowledge import KeptFeature
from rapidrules.coverage.rows import Rows
from rapidrules.learners.draft import Draft
from rapidrules.rules.amounts import as_outcome, mean_and_spread
from rapidrules.rules.conditions import Condition
from rapidrules.rules.counting import class_rule
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.predicting import count_passing
from rapidrules.rules.settling import Settled
from rapidrules.rules.table import Column, Label, TrainingTable
from rapidrules.rules.values import with_scale, with_values, without_values

OUTLIERS = (
    "A few outliers ({:,}) hold most of the variance. They count in the means, but did not choose the rules."
)
MOSTLY_ONE_CLASS = 0.8


@dataclass
class Finisher:
    """The drafts of one fit share most of their conditions, so each is translated and counted once."""

    rows: Rows
    table: TrainingTable
    pos_label: Label | None
    learner: str
    cut_short: bool
    _conditions: dict[BinTest, tuple[Condition, ...]] = field(default_factory=dict)
    _passing: dict[BinTest, tuple[float, ...]] = field(default_factory=dict)
    _bin_weights: dict[int, list[float]] = field(default_factory=dict)
    _columns: dict[str, Column] = field(default_factory=dict)

    def finish(self, draft: Draft) -> Model:
        rows, table, n_kept = self.rows, self.table, len(self.rows.kept)
        settled, covers = draft.settle(rows)
        conjunctions = [*(merge_tests(draft.conjunctions[rule]) for rule in settled.kept), ()]
        conditions = [tuple(chain(*map(self._translate, tests))) for tests in conjunctions]
        passing = [tuple(chain(*map(self._count, tests))) for tests in conjunctions]
        notes = list(draft.notes)
        if len(settled.kept) == n_kept:
            notes.append(
                "No rule was added to those kept."
                if n_kept
                else _why_no_rules(rows, self.learner, self.cut_short)
            )
        if rows.amounts is None:
            rules = _class_rules(conditions, passing, covers, settled, rows, table.classes)
        else:
            rules = _number_rules(conditions, passing, covers, rows)
            notes += [OUTLIERS.format(rows.amounts.n_outliers)] * bool(rows.amounts.n_outliers)
        used = {condition.column for own in conditions for condition in own}
        return Model(
            columns=tuple(
                self._described(column) if column.name in used else without_values(column)
                for column in table.columns
            ),
            target=table.target,
            classes=table.classes,
            pos_label=self.pos_label,
            rules=tuple(rules[:-1]),
            default=rules[-1],
            form=draft.policy.form(settled.outcomes) if table.classes else "list",
            learner=self.learner,
            notes=tuple(notes),
            cut_short=self.cut_short,
            row_weight=rows.row_weight,
        )

    def _translate(self, test: BinTest) -> tuple[Condition, ...]:
        if test not in self._conditions:
            feature = self.rows.features[test.feature]
            self._conditions[test] = (
                feature.conditions if isinstance(feature, KeptFeature) else (to_condition(test, feature),)
            )
        return self._conditions[test]

    def _count(self, test: BinTest) -> tuple[float, ...]:
        """The weight that passes each of the test's conditions."""
        if test not in self._passing:
            feature, table = self.rows.features[test.feature], self.table
            self._passing[test] = (
                tuple(
                    count_passing(own, table.cells[own.column], table.weights) for own in feature.conditions
                )
                if isinstance(feature, KeptFeature)
                else (_passing_weight(test, self._weigh_bins(test.feature)),)
            )
        return self._passing[test]

    def _weigh_bins(self, feature: int) -> list[float]:
        if feature not in self._bin_weights:
            weights = tally_bins(self.rows.features[feature], self.rows.bins[feature], self.rows.weights)
            self._bin_weights[feature] = weights.tolist()
        return self._bin_weights[feature]

    def _described(self, column: Column) -> Column:
        if column.name not in self._columns:
            feature = next(feature for feature in self.rows.features if feature.column is column)
            if isinstance(feature, CategoryFeature):
                column = with_values(column, feature.copies)
            elif column.kind == "number" and isinstance(feature, NumberFeature):
                column = with_scale(column, feature.extremes)
            self._columns[column.name] = column
        return self._columns[column.name]


def _passing_weight(test: BinTest, by_bin: list[float]) -> float:
    """The missing bin comes last."""
    if test.negated:
        passed = [weight for place, weight in enumerate(by_bin[:-1]) if place not in test.listed]
    else:
        passed = by_bin[test.low : test.high + 1] + [by_bin[place] for place in test.listed]
    return sum(passed, by_bin[-1] if test.or_null else 0.0)


def _class_rules(
    conditions: list[tuple[Condition, ...]],
    passing: list[tuple[float, ...]],
    covers: Words,
    settled: Settled,
    rows: Rows,
    classes: tuple[Label, ...],
) -> list[Rule]:
    decided = rows.tally_decided(covers, rows.weights)
    covered = [*rows.tally(covers, rows.weights), decided[-1]]
    parts = zip(conditions, settled.outcomes, covered, decided, settled.probabilities, passing, strict=True)
    return [class_rule(classes, *own) for own in parts]


def _number_rules(
    conditions: list[tuple[Condition, ...]], passing: list[tuple[float, ...]], covers: Words, rows: Rows
) -> list[Rule]:
    segments = measure_segments(covers, rows)
    supports = [*rows.tally(covers, rows.weights).sum(axis=1).tolist(), segments[-1].weight]
    return [
        Rule(own, segment.outcome, support, None, segment.weight, None, (), segment.spread, passed)
        for own, support, segment, passed in zip(conditions, supports, segments, passing, strict=True)
    ]


class Segment(NamedTuple):
    weight: float
    outcome: float
    spread: float


def measure_segments(covers: Words, rows: Rows) -> list[Segment]:
    """The amounts that each cover decides, and then the default. One that decides none gets them all."""
    assert rows.amounts is not None
    overall, segments = mean_and_spread(rows.amounts.exact, rows.weights), []
    for own in map(members, first_to_fire(covers, rows.everyone)):
        mean, spread = mean_and_spread(rows.amounts.exact[own], rows.weights[own]) if len(own) else overall
        segments.append(Segment(float(rows.weights[own].sum()), as_outcome(mean, overall[1]), spread))
    for place, kept in enumerate(rows.kept):
        segments[place] = segments[place]._replace(outcome=float(kept.label))
    return segments


def _why_no_rules(rows: Rows, learner: str, cut_short: bool) -> str:
    if rows.n_classes == 1:
        return f"There are no rules, because every row has the same {'value' if rows.amounts else 'class'}."
    if not rows.features:
        return "There are no rules, because every column is constant or was left out."
    if cut_short:
        return "There are no rules, because the search was stopped before it found any."
    if learner != "auto" and rows.class_counts.max() > MOSTLY_ONE_CLASS * rows.class_counts.sum():
        return (
            "There are no rules, as none beats the commonest class. The default learner finds risk segments."
        )
    return "There are no rules, because none was worth its conditions."
