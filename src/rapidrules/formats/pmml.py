"""A model as a PMML 4.4 `RuleSetModel`, in which the first rule that fires decides."""

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from rapidrules.errors import RulesWarning
from rapidrules.formats.expectations import expectations, whose_probability
from rapidrules.formats.literals import label_text, name_text, number_text, printable
from rapidrules.formats.pmml_fields import Fields, claim, joined, lookup, node, predicate, xml_text
from rapidrules.formats.text import CUT_SHORT
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import outputs_by_rule
from rapidrules.rules.scales import with_levels_as_sets
from rapidrules.rules.table import Label

NAMESPACE = "http://www.dmg.org/PMML-4_4"

_NOT_PLAIN = re.compile(r"[^\n -~]")
_CONFIDENCE_STEP = 2.0**-48  # too small to matter, and far larger than any parser's rounding


def to_pmml(model: Model) -> str:
    """The document, in ASCII. Its outputs are `prediction`, `probability` or `spread`, and `rule`."""
    model = with_levels_as_sets(model)
    fields, confidences = Fields(model), _confidences(model)
    data_type, labels = _labels(model)
    typed = {"optype": "categorical" if model.classes else "continuous", "dataType": data_type}
    wanted = tuple(outputs_by_rule(model))
    prediction, *looked_up = names = [fields.new(name) for name in wanted]
    target = fields.new(model.target or "target")
    rule_set = _rule_set(model, fields, labels, confidences)
    classes = (node("Value", value=labels[label]) for label in model.classes)
    dictionary = [*fields.declared, node("DataField", *classes, name=target, **typed)]
    schema = [node("MiningField", name=name) for name in fields.inputs.values()]
    outputs = [node("OutputField", name=prediction, feature="predictedValue", **typed)]
    outputs += _rule_outputs(model, looked_up, fields.new("confidence"), confidences)
    scorer = node(
        "RuleSetModel",
        node("MiningSchema", *schema, node("MiningField", name=target, usageType="target")),
        node("Output", *outputs),
        *([node("LocalTransformations", *fields.derived)] if fields.derived else []),
        rule_set,
        functionName="classification" if model.classes else "regression",
    )
    header = _header(model, fields.inputs, dict(zip(wanted, names, strict=True)), labels)
    document = node(
        "PMML", header, node("DataDictionary", *dictionary), scorer, xmlns=NAMESPACE, version="4.4"
    )
    indent(document)
    body = _NOT_PLAIN.sub(lambda found: f"&#{ord(found[0])};", tostring(document, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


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
        label: str(label) if label in kept else claim(xml_text(str(label)), taken) for label in labels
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
    annotations = (node("Annotation", text=printable(note)) for note in notes)
    return node("Header", node("Application", name="rapidrules"), *annotations)


def _rule_outputs(model: Model, names: Sequence[str], key: str, confidences: Sequence[str]) -> list[Element]:
    """The probability or spread, and the rule's number, each looked up by the confidence."""
    _, figures, numbers = outputs_by_rule(model).values()
    columns: dict[str, Sequence[Any]] = {"double": figures, "integer": numbers}
    outputs = [node("OutputField", name=key, dataType="double", feature="confidence", isFinalResult="false")]
    for name, (data_type, values) in zip(names, columns.items(), strict=True):
        found = lookup(key, zip(confidences, values, strict=True), data_type)
        outputs.append(node("OutputField", found, name=name, dataType=data_type, feature="transformedValue"))
    return outputs


def _rule_set(
    model: Model, fields: Fields, labels: Mapping[Label, str], confidences: Sequence[str]
) -> Element:
    rules = (
        node(
            "SimpleRule",
            joined("and", (predicate(condition, fields) for condition in rule.conditions)),
            id=str(number),
            score=labels[rule.outcome],
            confidence=confidence,
        )
        for number, (rule, confidence) in enumerate(zip(model.rules, confidences, strict=False), 1)
    )
    return node(
        "RuleSet",
        node("RuleSelectionMethod", criterion="firstHit"),
        *rules,
        defaultScore=labels[model.default.outcome],
        defaultConfidence=confidences[-1],
    )
