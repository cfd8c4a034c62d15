"""Rules that were searched on a stand-in for the rows, counted exactly on all of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from rapidrules.rules import regression
from rapidrules.rules.amounts import as_outcome
from rapidrules.rules.arrays import Floats, Indices, Mask
from rapidrules.rules.conditions import Condition, Range
from rapidrules.rules.counting import class_rule
from rapidrules.rules.model import Model, Rule, Searched
from rapidrules.rules.predicting import outcome_indices, outputs_by_rule
from rapidrules.rules.settling import Policy, settle
from rapidrules.rules.table import Column
from rapidrules.rules.tally import Tally

_NOTES = {
    "sample": "The rules were searched on a sample of the {:,} rows, and then counted on all of them.",
    "bins": "The rules were searched on all {:,} rows, with numbers in bins whose edges came from a sample.",
}
_ESTIMATED = "This size was only tried, so its counts are estimates."


@dataclass(frozen=True)
class Whole:
    """The table that a search's rows stand for."""

    searched: Searched
    n_rows: int
    tally: Callable[[Model], Tally]
    cuts: Mapping[str, Floats] = field(default_factory=dict)
    """For each binned column, the values that stood for its bins: their tops."""

    def estimated(self, model: Model) -> Model:
        """Without `passing`, since the report would take a sample's error for a column's drift."""
        model = replace(model, rules=tuple(replace(rule, passing=()) for rule in model.rules))
        return replace(self._described(model), notes=(*model.notes, _ESTIMATED))

    def recounted(self, model: Model, policy: Policy, min_support: float, min_precision: float) -> Model:
        """Rules that fail on all the rows are dropped, as are those under the limits."""
        model = self._described(model)
        tally = self.tally(model)
        model = replace(model, row_weight=tally.row_weight)
        allowed = _within_limits(model, tally, min_support, min_precision)
        allowed[: policy.n_kept] = True
        recount = _class_rules if model.classes else _number_rules
        *rules, default = recount(_Tallies(model, tally, self.tally), np.flatnonzero(allowed), policy)
        notes = (*model.notes, _NOTES[self.searched].format(self.n_rows))
        model = replace(model, rules=tuple(map(tally.with_passing, rules)), default=default, notes=notes)
        return replace(model, form=policy.form(outcome_indices(model))) if model.classes else model

    def _described(self, model: Model) -> Model:
        rules = (
            replace(rule, conditions=tuple(map(self._on_a_cut, rule.conditions))) for rule in model.rules
        )
        columns = tuple(map(_rare_unknown, model.columns)) if self.searched == "sample" else model.columns
        return replace(model, rules=tuple(rules), columns=columns, searched=self.searched)

    def _on_a_cut(self, condition: Condition) -> Condition:
        """A threshold between the tops of two bins would split the upper one."""
        if not isinstance(condition, Range) or (tops := self.cuts.get(condition.column)) is None:
            return condition
        bounds = {
            sign: float(tops[tops.searchsorted(at, "right") - 1]) for sign, at in condition.bounds.items()
        }
        return Range.of(condition.column, bounds, condition.or_null)


@dataclass
class _Tallies:
    """A model's tally, from which to count some of its rules in another order."""

    model: Model
    tally: Tally
    count_again: Callable[[Model], Tally]
    _latest: dict[Model, Tally] = field(default_factory=dict)

    def with_only(self, order: Indices) -> tuple[Model, Tally]:
        model, tally = self.model, self.tally
        fewer = replace(model, rules=tuple(model.rules[rule] for rule in order))
        if fewer == model:
            return model, tally
        if tally.hits is not None and len(order):  # it doesn't say which rule a row would pass to
            if fewer not in self._latest:
                self._latest = {fewer: self.count_again(fewer)}
            return fewer, self._latest[fewer]
        left = replace(tally, fired=tally.fired[order], errors=tally.errors.copy(), hits=None)
        if not model.classes:  # rows that pass to another rule are in error by another prediction
            left.errors[0] += _predictions(model, tally) - _predictions(fewer, left)
        return fewer, left


def _predictions(model: Model, tally: Tally) -> Floats:
    return np.array(outputs_by_rule(model)["prediction"], np.float64)[tally.deciding]


def _rare_unknown(column: Column) -> Column:
    """A sample may have missed rare categories."""
    has_values = column.kind in ("category", "code") and (column.known or column.rare)
    return replace(column, rare=None) if has_values else column


def _within_limits(model: Model, tally: Tally, min_support: float, min_precision: float) -> Mask:
    covered = tally.by_rule(len(model.classes) + 1)[0][:-1]
    support = covered.sum(axis=1)
    is_supported = support >= min_support * tally.weights.sum() * (1 - 1e-12)
    if not model.classes:
        return is_supported
    right = covered[np.arange(len(covered)), outcome_indices(model)[:-1]]
    return is_supported & (right >= min_precision * support)


def _class_rules(tallies: _Tallies, allowed: Indices, policy: Policy) -> list[Rule]:
    model, tally = tallies.model, tallies.tally

    def counts(order: Indices) -> tuple[Floats, Floats]:
        covered, decided = tallies.with_only(allowed[order])[1].by_rule(len(model.classes) + 1)
        return covered[:, :-1], decided[:, :-1]

    grain = float(tally.squared_weights.sum() / tally.weights.sum())
    covered = tally.by_rule(len(model.classes) + 1)[0][allowed, :-1]
    outcomes, is_costly = outcome_indices(model)[allowed], tally.hits is not None
    settled = settle(outcomes, covered, lambda order: counts(order)[1], policy, grain, is_costly)
    conditions = [*(model.rules[rule].conditions for rule in allowed[settled.kept]), ()]
    parts = zip(conditions, settled.outcomes, *counts(settled.kept), settled.probabilities, strict=True)
    return [class_rule(model.classes, *own) for own in parts]


def _number_rules(tallies: _Tallies, allowed: Indices, policy: Policy) -> list[Rule]:
    model, tally = tallies.with_only(allowed)
    figures, counted = regression.evaluate(model, tally), []
    for place, (rule, rows) in enumerate(zip((*model.rules, model.default), figures.by_rule, strict=True)):
        is_users, is_default = place < policy.n_kept, place == len(model.rules)
        if rows.decided:
            outcome = rule.outcome if is_users else as_outcome(rows.mean, figures.baseline_rmse)
            rule = replace(rule, outcome=outcome, spread=rows.spread)
        if rows.decided or is_users or is_default:
            counted.append(replace(rule, support=rows.support, decided=float(rows.decided)))
    return counted
