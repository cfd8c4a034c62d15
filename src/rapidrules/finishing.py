"""Turn a learner's draft into a model: conditions in the table's own values, counted on its rows."""

from dataclasses import replace
from typing import NamedTuple

from rapidrules.coverage.bin_tests import merge_tests, to_condition
from rapidrules.coverage.covers import Words, first_to_fire, members
from rapidrules.coverage.features import CategoryFeature
from rapidrules.coverage.rows import Rows
from rapidrules.learners.draft import Draft
from rapidrules.rules.amounts import as_outcome, mean_and_spread
from rapidrules.rules.conditions import Condition
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.settling import Settled
from rapidrules.rules.table import Column, Label, TrainingTable

OUTLIERS = (
    "A few outliers ({:,}) hold most of the variance. They count in the means, but did not choose the rules."
)
MOSTLY_ONE_CLASS = 0.8
MIN_STORED_COPIES = 5  # models get passed around, and a rarer category may identify someone


def finish(
    draft: Draft, rows: Rows, table: TrainingTable, pos_label: Label | None, learner: str, cut_short: bool
) -> Model:
    settled, covers = draft.settle(rows)
    conjunctions = [merge_tests(draft.conjunctions[rule]) for rule in settled.kept]
    conditions = [
        tuple(to_condition(test, rows.features[test.feature]) for test in tests)
        for tests in [*conjunctions, ()]
    ]
    notes = list(draft.notes if conjunctions else (*draft.notes, _why_no_rules(rows, learner, cut_short)))
    if rows.amounts is None:
        rules = _class_rules(conditions, covers, settled, rows, table.classes)
    else:
        rules = _number_rules(conditions, covers, rows)
        if rows.amounts.n_outliers:
            notes.append(OUTLIERS.format(rows.amounts.n_outliers))
    used = {rows.features[test.feature] for tests in conjunctions for test in tests}
    described = {f.column.name: _with_categories(f) for f in used if isinstance(f, CategoryFeature)}
    return Model(
        columns=tuple(described.get(column.name, column) for column in table.columns),
        target=table.target,
        classes=table.classes,
        pos_label=pos_label,
        rules=tuple(rules[:-1]),
        default=rules[-1],
        form=draft.policy.form(settled.outcomes) if table.classes else "list",
        learner=learner,
        notes=tuple(notes),
        cut_short=cut_short,
    )


def _class_rules(
    conditions: list[tuple[Condition, ...]],
    covers: Words,
    settled: Settled,
    rows: Rows,
    classes: tuple[Label, ...],
) -> list[Rule]:
    decided = rows.tally_decided(covers, rows.weights).tolist()
    covered = [*rows.tally(covers, rows.weights).tolist(), decided[-1]]
    return [
        Rule(
            conditions=conditions[place],
            outcome=classes[outcome],
            support=sum(covered[place]),
            precision=_share(covered[place], outcome),
            decided=sum(decided[place]),
            decided_precision=_share(decided[place], outcome),
            probabilities=tuple(settled.probabilities[place].tolist()),
        )
        for place, outcome in enumerate(settled.outcomes)
    ]


def _number_rules(conditions: list[tuple[Condition, ...]], covers: Words, rows: Rows) -> list[Rule]:
    segments = measure_segments(covers, rows)
    supports = [*rows.tally(covers, rows.weights).sum(axis=1).tolist(), segments[-1].weight]
    return [
        Rule(own, segment.outcome, support, None, segment.weight, None, (), segment.spread)
        for own, support, segment in zip(conditions, supports, segments, strict=True)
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
    return segments


def _share(tally: list[float], outcome: int) -> float:
    return tally[outcome] / sum(tally) if any(tally) else 0.0


def _with_categories(feature: CategoryFeature) -> Column:
    known = tuple(value for value, copies in feature.copies.items() if copies >= MIN_STORED_COPIES)
    return replace(feature.column, known=known, rare=frozenset(feature.copies).difference(known))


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
