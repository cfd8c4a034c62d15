"""A model's columns and conditions in PMML."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from rapidrules.errors import RulesError
from rapidrules.formats.literals import number_text, printable
from rapidrules.rules.conditions import Condition, IsNull, OneOf, Range
from rapidrules.rules.model import Model
from rapidrules.rules.scales import moment_of
from rapidrules.rules.table import Column, Kind, Value, free_name

# No valid values are listed, so an unseen category is never invalid.
_DATA_TYPES: dict[Kind | None, str] = {
    "number": "double",
    "code": "double",
    "category": "string",
    "boolean": "string",  # pypmml reads a frame's null as false in a boolean field
    "date": "string",  # and compares PMML's own dates wrongly
}
_TRUTHS = {"true": 1, "True": 1, "TRUE": 1, "1": 1, "1.0": 1}
_TRUTHS |= {"false": 0, "False": 0, "FALSE": 0, "0": 0, "0.0": 0}
_MISSING = {"double": ("NaN",), "string": ("", "NaN")}  # pandas marks missing text with NaN too
_OPERATORS = {">": "greaterThan", ">=": "greaterOrEqual", "<=": "lessOrEqual", "<": "lessThan"}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # not even as references


def xml_text(text: str) -> str:
    """A name or label, with a visible escape for each character that XML cannot hold."""
    return _NOT_XML.sub(lambda found: printable(found[0]), text)


class Fields:
    """PMML has one space of names for columns, derived fields, the target and the outputs."""

    def __init__(self, model: Model) -> None:
        self._taken = {"", *(column.name for column in model.columns)}
        self._matching: dict[tuple[str, str], str] = {}
        self._dated: dict[str, tuple[str, str]] = {}
        self.declared: list[Element] = []
        self.derived: list[Element] = []
        self.inputs: dict[str, str] = {}
        self.tested = {column.name: self._declare(column) for column in model.used_columns}

    def new(self, wanted: str) -> str:
        return claim(xml_text(wanted), self._taken)

    def matching(self, column: str, value: str) -> str:
        """A field that is 1 where `column` is `value`, which only a pattern can spell, and otherwise 0."""
        if (column, value) not in self._matching:
            letters = (c if c.isascii() and c.isalnum() else f"\\x{{{ord(c):x}}}" for c in value)
            pattern = node("Constant", text=rf"\A{''.join(letters)}\z", dataType="string")
            found = node("Apply", node("FieldRef", field=self.inputs[column]), pattern, function="matches")
            flag = node("Apply", found, *(node("Constant", text=digit) for digit in "10"), function="if")
            self._matching[column, value] = self._derive(f"{column} is {value}", flag)
        return self._matching[column, value]

    def _declare(self, column: Column) -> str:
        """Add the column, and return the field that its conditions test."""
        is_spelled = column.name and xml_text(column.name) == column.name
        name = self.inputs[column.name] = column.name if is_spelled else self.new(column.name)
        data_type = _DATA_TYPES[column.kind]
        optype = "categorical" if data_type == "string" else "continuous"
        missing = (node("Value", value=spelling, property="missing") for spelling in _MISSING[data_type])
        self.declared.append(node("DataField", *missing, name=name, optype=optype, dataType=data_type))
        if column.kind == "boolean":
            return self._derive(f"{name} is true", lookup(name, _TRUTHS.items(), "double"))
        if column.kind == "date":
            self._dated[name] = self._derive_dates(name)
        return name

    def compare(self, name: str, operator: str, value: Value) -> Element:
        if name not in self._dated:
            return _comparison(name, operator, value)
        moment = moment_of(float(value))
        if moment.microsecond:
            raise RulesError(f"PMML compares times to the second, and a rule has {moment}: round {name!r}")
        forms = float(f"{moment:%Y%m%d%H%M%S}"), float(value) / 1000
        return joined("or", map(_comparison, self._dated[name], [operator] * 2, forms))

    def _derive_dates(self, name: str) -> tuple[str, str]:
        """One of the two is there: ISO text as the number YYYYMMDDhhmmss, or the milliseconds of pandas."""

        def call(function: str, *arguments: Element | str | int) -> Element:
            parts = (
                part
                if isinstance(part, Element)
                else node(
                    "Constant", text=str(part), dataType="string" if isinstance(part, str) else "integer"
                )
                for part in arguments
            )
            return node("Apply", *parts, function=function)

        def cell() -> Element:
            return node("FieldRef", field=name)

        digits = call("substring", call("concat", call("replace", cell(), r"(\D)", "0"), "0" * 9), 1, 19)
        packed = call("replace", digits, r"^(.{4}).(..).(..).(..).(..).(..)$", "$1$2$3$4$5$6")
        return (
            self._derive(
                f"{name} in digits", call("if", call("matches", cell(), r"^\d{4}-\d\d-\d\d"), packed)
            ),
            self._derive(
                f"{name} in milliseconds", call("if", call("matches", cell(), r"^-?[\d.E]+$"), cell())
            ),
        )

    def _derive(self, wanted: str, expression: Element) -> str:
        name = self.new(wanted)
        self.derived.append(
            node("DerivedField", expression, name=name, optype="continuous", dataType="double")
        )
        return name


def claim(wanted: str, taken: set[str]) -> str:
    name = free_name(wanted, taken.__contains__)
    taken.add(name)
    return name


def lookup(name: str, pairs: Iterable[tuple[str, float]], data_type: str) -> Element:
    rows = (node("row", node("key", text=key), node("result", text=number_text(to))) for key, to in pairs)
    pair = node("FieldColumnPair", field=name, column="key")
    return node("MapValues", pair, node("InlineTable", *rows), outputColumn="result", dataType=data_type)


def predicate(condition: Condition, fields: Fields) -> Element:
    """A comparison with a missing value is unknown. Nothing negates one, so it never fires a rule."""
    name = fields.tested[condition.column]
    if isinstance(condition, IsNull):
        return node(
            "SimplePredicate", field=name, operator="isNotMissing" if condition.negated else "isMissing"
        )
    if isinstance(condition, Range):
        tests = [fields.compare(name, _OPERATORS[sign], bound) for sign, bound in condition.bounds.items()]
        test = joined(
            "and", [*tests, *(fields.compare(name, "notEqual", code) for code in condition.excluding)]
        )
    else:
        test = _membership(condition, fields)
    return joined("or", [test, predicate(IsNull(condition.column), fields)]) if condition.or_null else test


def _membership(condition: OneOf, fields: Fields) -> Element:
    """A comparison for each value, since engines disagree on how an `Array` quotes text."""
    column, operator = condition.column, "notEqual" if condition.negated else "equal"
    present = predicate(IsNull(column, negated=True), fields)
    tests = [
        joined("and", [present, _comparison(fields.matching(column, value), operator, 1.0)])
        if isinstance(value, str) and _NOT_XML.search(value)
        else fields.compare(fields.tested[column], operator, value)
        for value in condition.values
        if value not in _MISSING["string"]
    ]
    return joined("and", tests or [present]) if condition.negated else joined("or", tests)


def _comparison(name: str, operator: str, value: Value) -> Element:
    text = value if isinstance(value, str) else number_text(value)
    return node("SimplePredicate", field=name, operator=operator, value=text)


def joined(operator: str, predicates: Iterable[Element]) -> Element:
    """A `CompoundPredicate` must have at least two parts."""
    parts = list(predicates) or [node("True" if operator == "and" else "False")]
    return parts[0] if len(parts) == 1 else node("CompoundPredicate", *parts, booleanOperator=operator)


def node(tag: str, /, *children: Element, text: str | None = None, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = text
    element.extend(children)
    return element
