"""What must hold between the parts of a model that comes from outside, or is about to go there."""

import math
from collections.abc import Iterator, Mapping

from rapidrules.rules.conditions import Condition, OneOf, Range
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.scales import Spelled
from rapidrules.rules.table import RANGED, Kind, Label, Value

_SUM_TOLERANCE = 1e-6  # room for probabilities that another program wrote as float32


def faults(model: Model) -> Iterator[str]:
    """Each thing that is wrong with the model, in a few words."""
    kinds = {column.name: column.kind for column in model.columns}
    if len(kinds) < len(model.columns):
        yield "two columns have the same name"
    if len(set(model.classes)) < len(model.classes):
        yield "a class is listed twice"
    if any(isinstance(label, float) and not math.isfinite(label) for label in model.classes):
        yield "a class is not a finite number"
    if model.pos_label is not None and not (len(model.classes) == 2 and _is_class(model.pos_label, model)):
        yield f"pos_label {model.pos_label!r} is not one of two classes"
    for column in model.columns:
        of_values = "category" if column.kind == "ordered" else column.kind
        if not all(_suits(value, of_values) for value in column.known):
            yield f"column {column.name!r} has a known value that is not of its kind"
    if not model.classes and model.form != "list":
        yield "a model with no classes is not a list"
    if model.form == "cnf" and len({rule.outcome for rule in model.rules}) != 1:
        yield "a CNF's rules do not all have one outcome"
    if model.default.conditions:
        yield "the default has conditions"
    n_rows = sum(rule.decided for rule in (*model.rules, model.default))
    for number, rule in enumerate(model.rules, 1):
        yield from (f"rule {number} {fault}" for fault in _rule_faults(rule, model, kinds))
        if not all(0 <= passed <= n_rows * (1 + _SUM_TOLERANCE) for passed in rule.passing):
            yield f"rule {number} has more rows passing a condition than training had"
    yield from (f"the default {fault}" for fault in _rule_faults(model.default, model, kinds))


def _rule_faults(rule: Rule, model: Model, kinds: Mapping[str, Kind | None]) -> Iterator[str]:
    if model.classes and not _is_class(rule.outcome, model):
        yield f"has the outcome {rule.outcome!r}, which is not a class"
    if not model.classes and not (isinstance(rule.outcome, float) and math.isfinite(rule.outcome)):
        yield f"has the outcome {rule.outcome!r}, which is not a finite number, and there are no classes"
    if len(rule.probabilities) != len(model.classes):
        yield "does not have one probability for each class"
    if model.classes and not abs(sum(rule.probabilities) - 1) <= _SUM_TOLERANCE:
        yield "has probabilities that do not add up to 1"
    of_outcome = (rule.precision, rule.decided_precision) if model.classes else (rule.spread,)
    if not all(
        value is not None and math.isfinite(value) for value in (rule.support, rule.decided, *of_outcome)
    ):
        yield "has a statistic that is not a finite number"
    if rule.passing and len(rule.passing) != len(rule.conditions):
        yield "does not have one count in `passing` for each condition"
    for condition in rule.conditions:
        yield from _condition_faults(condition, kinds.get(condition.column))


def _condition_faults(condition: Condition, kind: Kind | None) -> Iterator[str]:
    name = repr(condition.column)
    if kind is None:
        yield f"tests {name}, which is not a column that rules may use"
    elif isinstance(condition, Range):
        bounds = condition.bounds.values()
        if kind not in RANGED:
            yield f"puts a bound on the {kind} column {name}"
        if not bounds or not all(_suits(bound, kind) for bound in bounds):
            yield f"needs a finite bound on {name}, of its kind"
            return
        if condition.has_two_bounds_on_a_side:
            yield f"has two bounds on one side of {name}"
        elif condition.is_empty:
            yield f"has an empty interval of {name}"
        if not all(_suits(code, kind) for code in condition.excluding):
            yield f"excludes a code of {name} that is not a finite number"
    elif isinstance(condition, OneOf) and not all(_suits(value, kind) for value in condition.values):
        yield f"compares the {kind} column {name} with a value of another kind"


def _is_class(label: Label, model: Model) -> bool:
    """To Python, True is 1 and 1 is 1.0. As labels they differ."""
    return label in model.classes and type(label) is type(model.classes[model.classes.index(label)])


def _suits(value: Value, kind: Kind | None) -> bool:
    if isinstance(value, str):
        return kind == "category"
    if isinstance(value, Spelled):
        return kind in ("date", "ordered")
    if isinstance(value, bool):
        return kind == "boolean"
    return kind in ("number", "code") and math.isfinite(value)
