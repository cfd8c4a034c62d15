"""Rules that were searched on a stand-in for the rows, counted exactly on all of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from rapidrules.rules import regression
from rapidrules.rules.amounts import as_outcome
from rapidrules.rules.conditions import Condition, Range
from rapidrules.rules.counting import class_rule
from rapidrules.rules.model import Model, Rule, Searched
from rapidrules.rules.predicting import outcome_indices
from rapidrules.rules.settling import Policy, settle
from rapidrules.rules.tally import Floats, Indices, Tally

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
        return replace(self._described(model), notes=(*model.notes, _ESTIMATED))

    def recounted(self, model: Model, policy: Policy, min_support: float, min_precision: float) -> Model:
        """Rules that fail on all the rows are dropped, as are those under the limits."""
        model = self._described(model)
        tally = self.tally(model)
        covered = tally.by_rule(len(model.classes) + 1)[0][:-1]
        support = covered.sum(axis=1)
        allowed = support >= min_support * tally.weights.sum() * (1 - 1e-12)
        if model.classes:
            allowed &= (
                covered[np.arange(len(covered)), outcome_indices(model)[:-1]] >= min_precision * support
            )
        allowed[: policy.n_kept] = True
        recount = _class_rules if model.classes else _number_rules
        *rules, default = recount(model, tally, np.flatnonzero(allowed), policy)
        notes = (*model.notes, _NOTES[self.searched].format(self.n_rows))
        form = model.form
        if model.classes:
            form = policy.form(np.array([model.classes.index(rule.outcome) for rule in (*rules, default)]))
        return replace(model, rules=tuple(rules), default=default, notes=notes, form=form)

    def _described(self, model: Model) -> Model:
        rules = (
            replace(rule, conditions=tuple(map(self._on_a_cut, rule.conditions))) for rule in model.rules
        )
        columns = model.columns
        if self.searched == "sample":  # which may have missed rare categories
            columns = tuple(
                replace(own, rare=None)
                if own.kind in ("category", "code") and (own.known or own.rare)
                else own
                for own in columns
            )
        return replace(model, rules=tuple(rules), columns=columns, searched=self.searched)

    def _on_a_cut(self, condition: Condition) -> Condition:
        """A threshold between the tops of two bins would split the upper one."""
        if not isinstance(condition, Range) or (tops := self.cuts.get(condition.column)) is None:
            return condition
        bounds = {
            sign: float(tops[tops.searchsorted(at, "right") - 1]) for sign, at in condition.bounds.items()
        }
        return Range.of(condition.column, bounds, condition.or_null)


def _class_rules(model: Model, tally: Tally, allowed: Indices, policy: Policy) -> list[Rule]:
    def counts(order: Indices) -> tuple[Floats, Floats]:
        covered, decided = replace(tally, fired=tally.fired[allowed[order]]).by_rule(len(model.classes) + 1)
        return covered[:, :-1], decided[:, :-1]

    grain = float(tally.squared_weights.sum() / tally.weights.sum())
    covered = counts(np.arange(len(allowed)))[0][:-1]
    settled = settle(outcome_indices(model)[allowed], covered, lambda order: counts(order)[1], policy, grain)
    conditions = [*(model.rules[rule].conditions for rule in allowed[settled.kept]), ()]
    parts = zip(conditions, settled.outcomes, *counts(settled.kept), settled.probabilities, strict=True)
    return [class_rule(model.classes, *own) for own in parts]


def _number_rules(model: Model, tally: Tally, allowed: Indices, policy: Policy) -> list[Rule]:
    def outcomes(of: Model) -> Floats:
        return np.array([rule.outcome for rule in (*of.rules, of.default)], np.float64)

    fewer, left = (
        replace(model, rules=tuple(model.rules[rule] for rule in allowed)),
        replace(tally, fired=tally.fired[allowed]),
    )
    left = replace(left, errors=left.errors.copy())
    left.errors[0] += outcomes(model)[tally.deciding] - outcomes(fewer)[left.deciding]
    figures, counted = regression.evaluate(fewer, left), []
    for place, (rule, own) in enumerate(zip((*fewer.rules, fewer.default), figures.by_rule, strict=True)):
        if own.decided:
            outcome = rule.outcome if place < policy.n_kept else as_outcome(own.mean, figures.baseline_rmse)
            counted.append(
                replace(rule, outcome=outcome, support=own.support, decided=own.decided, spread=own.spread)
            )
        elif place < policy.n_kept or place == len(allowed):
            counted.append(replace(rule, support=own.support, decided=0.0))
    return counted
