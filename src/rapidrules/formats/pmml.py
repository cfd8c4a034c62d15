"""A model as a PMML 4.4 `RuleSetModel`, in which the first rule that fires decides."""

import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element, indent, tostring

from rapidrules.errors import RulesWarning
from rapidrules.formats.expectations import expectations, whose_probability
from rapidrules.formats.literals import label_text, name_text, number_text, printable
from rapidrules.formats.text import CUT_SHORT
from rapidrules.rules.conditions import Condition, IsNull, OneOf, Range
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import reported_probabilities
from rapidrules.rules.table import Column, Kind, Label, Value

NAMESPACE = "http://www.dmg.org/PMML-4_4"

# No valid values are listed, so an unseen category is never invalid.
_DATA_TYPES: dict[Kind | None, str] = {
    "number": "double",
    "code": "double",
    "category": "string",
    "boolean": "string",  # pypmml reads a frame's null as false in a boolean field
}
_TRUTHS = {"true": 1, "True": 1, "TRUE": 1, "1": 1, "1.0": 1}
_TRUTHS |= {"false": 0, "False": 0, "FALSE": 0, "0": 0, "0.0": 0}
_MISSING = {"double": ("NaN",), "string": ("", "NaN")}  # pandas marks missing text with NaN too
_OPERATORS = {">": "greaterThan", ">=": "greaterOrEqual", "<=": "lessOrEqual", "<": "lessThan"}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # not even as references
_NOT_PLAIN = re.compile(r"[^\n -~]")
_CONFIDENCE_STEP = 2.0**-48  # too small to matter, and far larger than any parser's rounding


def to_pmml(model: Model) -> str:
    """The document, in ASCII. Its outputs are `prediction`, `probability` or `spread`, and `rule`."""
    fields, confidences = _Fields(model), _confidences(model)
    data_type, labels = _labels(model)
    typed = {"optype": "categorical" if model.classes else "continuous", "dataType": data_type}
    wanted = ("prediction", "probability" if model.classes else "spread", "rule")
    prediction, *looked_up = names = [fields.new(name) for name in wanted]
    target = fields.new(model.target or "target")
    rule_set = _rule_set(model, fields, labels, confidences)
    classes = (_node("Value", value=labels[label]) for label in model.classes)
    dictionary = [*fields.declared, _node("DataField", *classes, name=target, **typed)]
    schema = [_node("MiningField", name=name) for name in fields.inputs.values()]
    outputs = [_node("OutputField", name=prediction, feature="predictedValue", **typed)]
    outputs += _rule_outputs(model, looked_up, fields.new("confidence"), confidences)
    scorer = _node(
        "RuleSetModel",
        _node("MiningSchema", *schema, _node("MiningField", name=target, usageType="target")),
        _node("Output", *outputs),
        *([_node("LocalTransformations", *fields.derived)] if fields.derived else []),
        rule_set,
        functionName="classification" if model.classes else "regression",
    )
    header = _header(model, fields.inputs, dict(zip(wanted, names, strict=True)), labels)
    document = _node(
        "PMML", header, _node("DataDictionary", *dictionary), scorer, xmlns=NAMESPACE, version="4.4"
    )
    indent(document)
    body = _NOT_PLAIN.sub(lambda found: f"&#{ord(found[0])};", tostring(document, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def xml_text(text: str) -> str:
    """A name or label, with a visible escape for each character that XML cannot hold."""
    return _NOT_XML.sub(lambda found: printable(found[0]), text)


class _Fields:
    """PMML has one space of names for columns, derived fields, the target and the outputs."""

    def __init__(self, model: Model) -> None:
        self._taken = {"", *(column.name for column in model.columns)}
        self._matching: dict[tuple[str, str], str] = {}
        self.declared: list[Element] = []
        self.derived: list[Element] = []
        self.inputs: dict[str, str] = {}
        self.tested = {column.name: self._declare(column) for column in model.used_columns}

    def new(self, wanted: str) -> str:
        return _claim(xml_text(wanted), self._taken)

    def matching(self, column: str, value: str) -> str:
        """A field that is 1 where `column` is `value`, which only a pattern can spell, and otherwise 0."""
        if (column, value) not in self._matching:
            letters = (c if c.isascii() and c.isalnum() else f"\\x{{{ord(c):x}}}" for c in value)
            pattern = _node("Constant", text=rf"\A{''.join(letters)}\z", dataType="string")
            found = _node("Apply", _node("FieldRef", field=self.inputs[column]), pattern, function="matches")
            flag = _node("Apply", found, *(_node("Constant", text=digit) for digit in "10"), function="if")
            self._matching[column, value] = self._derive(f"{column} is {value}", flag)
        return self._matching[column, value]

    def _declare(self, column: Column) -> str:
        """Add the column, and return the field that its conditions test."""
        is_spelled = column.name and xml_text(column.name) == column.name
        name = self.inputs[column.name] = column.name if is_spelled else self.new(column.name)
        data_type = _DATA_TYPES[column.kind]
        optype = "categorical" if data_type == "string" else "continuous"
        missing = (_node("Value", value=spelling, property="missing") for spelling in _MISSING[data_type])
        self.declared.append(_node("DataField", *missing, name=name, optype=optype, dataType=data_type))
        if column.kind == "boolean":
            return self._derive(f"{name} is true", _lookup(name, _TRUTHS.items(), "double"))
        return name

    def _derive(self, wanted: str, expression: Element) -> str:
        name = self.new(wanted)
        self.derived.append(
            _node("DerivedField", expression, name=name, optype="continuous", dataType="double")
        )
        return name


def _claim(wanted: str, taken: set[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    taken.add(name)
    return name


def _labels(model: Model) -> tuple[str, dict[Label, str]]:
    """The target's dataType, and the text of each outcome. Labels of mixed types become text."""
    labels = model.classes or tuple(rule.outcome for rule in (*model.rules, model.default))
    types = set(map(type, labels))
    if types == {bool} or types == {float} or (types == {int} and all(abs(int(n)) < 2**63 for n in labels)):
        data_type = {bool: "boolean", float: "double", int: "integer"}[types.pop()]
        return data_type, {label: label_text(label) for label in labels}
    kept = {label for label in labels if isinstance(label, str) and xml_text(label) == label}
    taken = set(kept)
    return "string", {
        label: str(label) if label in kept else _claim(xml_text(str(label)), taken) for label in labels
    }


def _confidences(model: Model) -> list[str]:
    """Each rule's probability of its own outcome, then the default's, moved a hair where two are equal.

    pypmml reports a rule's confidence but not its id, so the confidence has to tell which rule fired.
    """
    found: dict[float, None] = {}
    for rule in (*model.rules, model.default):
        confidence = rule.probabilities[model.classes.index(rule.outcome)] if model.classes else 1.0
        step = math.copysign(_CONFIDENCE_STEP, 0.5 - confidence)
        while confidence in found:
            confidence += step
        found[confidence] = None
    return list(map(number_text, found))


def _header(
    model: Model, inputs: Mapping[str, str], outputs: Mapping[str, str], labels: Mapping[Label, str]
) -> Element:
    renamed = [
        f"PMML cannot hold the name of column {name_text(name)}. Rename it to {printable(written)} "
        "before scoring, or it will be read as missing."
        for name, written in inputs.items()
        if written != name
    ]
    for note in renamed:
        warnings.warn(note, RulesWarning, stacklevel=3)
    notes = [*expectations(model), *renamed]
    notes += [
        f"PMML cannot hold the label {label_text(label)}, so it is predicted as {written}."
        for label, written in labels.items()
        if isinstance(label, str) and written != label
    ]
    notes += [
        f"A column is named {name}, so that output is {to}." for name, to in outputs.items() if to != name
    ]
    notes += [whose_probability(model)] if model.classes else []
    notes += ["Rules are numbered from 1, and the default is 0.", *([CUT_SHORT] if model.cut_short else [])]
    annotations = (_node("Annotation", text=printable(note)) for note in notes)
    return _node("Header", _node("Application", name="rapidrules"), *annotations)


def _rule_outputs(model: Model, names: Sequence[str], key: str, confidences: Sequence[str]) -> list[Element]:
    """The probability or spread, and the rule's number, each looked up by the confidence."""
    rules = (*model.rules, model.default)
    figures = reported_probabilities(model).tolist() if model.classes else [r.spread or 0 for r in rules]
    columns = {"double": figures, "integer": [*range(1, len(rules)), 0]}
    outputs = [_node("OutputField", name=key, dataType="double", feature="confidence", isFinalResult="false")]
    for name, (data_type, values) in zip(names, columns.items(), strict=True):
        lookup = _lookup(key, zip(confidences, values, strict=True), data_type)
        outputs.append(
            _node("OutputField", lookup, name=name, dataType=data_type, feature="transformedValue")
        )
    return outputs


def _lookup(name: str, pairs: Iterable[tuple[str, float]], data_type: str) -> Element:
    rows = (_node("row", _node("key", text=key), _node("result", text=number_text(to))) for key, to in pairs)
    pair = _node("FieldColumnPair", field=name, column="key")
    return _node("MapValues", pair, _node("InlineTable", *rows), outputColumn="result", dataType=data_type)


def _rule_set(
    model: Model, fields: _Fields, labels: Mapping[Label, str], confidences: Sequence[str]
) -> Element:
    rules = (
        _node(
            "SimpleRule",
            _joined("and", (_predicate(condition, fields) for condition in rule.conditions)),
            id=str(number),
            score=labels[rule.outcome],
            confidence=confidence,
        )
        for number, (rule, confidence) in enumerate(zip(model.rules, confidences, strict=False), 1)
    )
    return _node(
        "RuleSet",
        _node("RuleSelectionMethod", criterion="firstHit"),
        *rules,
        defaultScore=labels[model.default.outcome],
        defaultConfidence=confidences[-1],
    )


def _predicate(condition: Condition, fields: _Fields) -> Element:
    """A comparison with a missing value is unknown. Nothing negates one, so it never fires a rule."""
    name = fields.tested[condition.column]
    if isinstance(condition, IsNull):
        return _node(
            "SimplePredicate", field=name, operator="isNotMissing" if condition.negated else "isMissing"
        )
    if isinstance(condition, Range):
        tests = [_comparison(name, _OPERATORS[sign], bound) for sign, bound in condition.bounds.items()]
        test = _joined(
            "and", [*tests, *(_comparison(name, "notEqual", code) for code in condition.excluding)]
        )
    else:
        test = _membership(condition, fields)
    return _joined("or", [test, _predicate(IsNull(condition.column), fields)]) if condition.or_null else test


def _membership(condition: OneOf, fields: _Fields) -> Element:
    """A comparison for each value, since engines disagree on how an `Array` quotes text."""
    column, operator = condition.column, "notEqual" if condition.negated else "equal"
    present = _predicate(IsNull(column, negated=True), fields)
    tests = [
        _joined("and", [present, _comparison(fields.matching(column, value), operator, 1.0)])
        if isinstance(value, str) and _NOT_XML.search(value)
        else _comparison(fields.tested[column], operator, value)
        for value in condition.values
        if value not in _MISSING["string"]
    ]
    return _joined("and", tests or [present]) if condition.negated else _joined("or", tests)


def _comparison(name: str, operator: str, value: Value) -> Element:
    text = value if isinstance(value, str) else number_text(value)
    return _node("SimplePredicate", field=name, operator=operator, value=text)


def _joined(operator: str, predicates: Iterable[Element]) -> Element:
    """A `CompoundPredicate` must have at least two parts."""
    parts = list(predicates) or [_node("True" if operator == "and" else "False")]
    return parts[0] if len(parts) == 1 else _node("CompoundPredicate", *parts, booleanOperator=operator)


def _node(tag: str, /, *children: Element, text: str | None = None, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = text
    element.extend(children)
    return element
