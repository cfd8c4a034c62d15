"""Turn a learner's draft into a model: conditions in the table's own values, counted on its rows."""

from dataclasses import replace

from rapidrules.coverage.bin_tests import merge_tests, to_condition
from rapidrules.coverage.features import CategoryFeature
from rapidrules.coverage.rows import Rows
from rapidrules.learners.draft import Draft
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.table import Column, Label, TrainingTable

MOSTLY_ONE_CLASS = 0.8
MIN_STORED_COPIES = 5  # models get passed around, and a rarer category may identify someone


def finish(
    draft: Draft, rows: Rows, table: TrainingTable, pos_label: Label | None, learner: str, cut_short: bool
) -> Model:
    settled, covers = draft.settle(rows)
    conjunctions = [merge_tests(draft.conjunctions[rule]) for rule in settled.kept]
    decided = rows.tally_decided(covers, rows.weights).tolist()
    covered = [*rows.tally(covers, rows.weights).tolist(), decided[-1]]
    rules = [
        Rule(
            conditions=tuple(to_condition(test, rows.features[test.feature]) for test in tests),
            outcome=table.classes[outcome],
            support=sum(covered[place]),
            precision=_share(covered[place], outcome),
            decided=sum(decided[place]),
            decided_precision=_share(decided[place], outcome),
            probabilities=tuple(settled.probabilities[place].tolist()),
        )
        for place, (tests, outcome) in enumerate(zip([*conjunctions, ()], settled.outcomes, strict=True))
    ]
    used = {rows.features[test.feature] for tests in conjunctions for test in tests}
    described = {f.column.name: _with_categories(f) for f in used if isinstance(f, CategoryFeature)}
    return Model(
        columns=tuple(described.get(column.name, column) for column in table.columns),
        target=table.target,
        classes=table.classes,
        pos_label=pos_label,
        rules=tuple(rules[:-1]),
        default=rules[-1],
        form=draft.policy.form(settled.outcomes),
        learner=learner,
        notes=draft.notes if len(rules) > 1 else (*draft.notes, _why_no_rules(rows, learner, cut_short)),
        cut_short=cut_short,
    )


def _share(tally: list[float], outcome: int) -> float:
    return tally[outcome] / sum(tally) if any(tally) else 0.0


def _with_categories(feature: CategoryFeature) -> Column:
    known = tuple(value for value, copies in feature.copies.items() if copies >= MIN_STORED_COPIES)
    return replace(feature.column, known=known, rare=frozenset(feature.copies).difference(known))


def _why_no_rules(rows: Rows, learner: str, cut_short: bool) -> str:
    if rows.n_classes == 1:
        return "There are no rules, because every row has the same class."
    if not rows.features:
        return "There are no rules, because every column is constant or was left out."
    if cut_short:
        return "There are no rules, because the search was stopped before it found any."
    if learner != "auto" and rows.class_counts.max() > MOSTLY_ONE_CLASS * rows.class_counts.sum():
        return (
            "There are no rules, as none beats the commonest class. The default learner finds risk segments."
        )
    return "There are no rules, because none was worth its conditions."
