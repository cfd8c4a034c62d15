"""The names, values and labels of rule text, looked up in a table."""

import math
from collections.abc import Collection
from typing import TypeVar

from rapidrules.errors import RulesError, shown, suggestion
from rapidrules.formats.grammar import Comparison
from rapidrules.formats.tokens import Token
from rapidrules.rules.conditions import Condition, IsNull, OneOf, Range
from rapidrules.rules.scales import read_spelled
from rapidrules.rules.table import RANGED, Label, TrainingTable, Value
from rapidrules.rules.values import count_values

SEARCHED_VALUES = 20_000  # among more than this, looking for a misspelling takes too long

_Known = TypeVar("_Known", bound=Label)


class Vocabulary:
    def __init__(self, table: TrainingTable) -> None:
        self._table = table
        self._columns = {column.name: column for column in table.columns}
        self._kinds = {column.name: column.kind for column in table.columns}
        self._values: dict[str, dict[Value, int]] = {}

    def outcome(self, token: Token) -> Label:
        if not self._table.classes:
            return _number(token, "the target holds numbers")
        return _one_among(token, self._table.classes, "a class of the target", "classes")

    def condition(self, comparison: Comparison) -> Condition:
        name = self._column(comparison.start)
        if comparison.sign == "null":
            return IsNull(name, comparison.negated)
        if comparison.sign == "in":
            values = dict.fromkeys(self._value(token, name) for token in comparison.values)
            return OneOf(name, tuple(values), comparison.negated)
        if self._kinds[name] not in RANGED:
            raise comparison.start.mistake(
                f"{shown(name)} is a {self._kinds[name]} column, so it has no order. "
                f"Use `=`, `!=` or `in` in place of `{comparison.sign}`."
            )
        return Range.of(name, {comparison.sign: self._bound(comparison.values[0], name)})

    def unknown_values(self, comparison: Comparison) -> list[Token]:
        """Those that no row has, of a column that rules may test."""
        unknown = []
        for token in comparison.values:
            try:
                self._value(token, comparison.start.content)
            except RulesError:
                unknown.append(token)
        return unknown

    def _bound(self, token: Token, name: str) -> float:
        column = self._columns[name]
        if column.kind == "number":
            return _number(token, f"{shown(name)} holds numbers")
        if column.kind == "ordered":
            return read_spelled(
                str(_one_among(token, column.known, f"a level of {shown(name)}", "levels")), column
            )
        try:
            return read_spelled(token.content, column)
        except ValueError:
            raise token.mistake(
                f"{shown(name)} holds dates, so write one like '2024-01-31', not {shown(token.content)}."
            ) from None

    def _column(self, token: Token) -> str:
        name = token.content
        if name not in self._kinds:
            if name == self._table.target:
                raise token.mistake(f"{shown(name)} is the target, so rules can't test it.")
            hint = suggestion(name, list(self._kinds), "columns")
            raise token.mistake(f"the table has no column {shown(name)}. {hint}")
        if self._kinds[name] is None:
            cause = next((note for note in self._table.notes if f"column {name!r}" in note), None)
            raise token.mistake(
                f"column {shown(name)} was left out, so rules can't test it. "
                + (cause or "It is ignored, or is the same in every row.")
            )
        return name

    def _value(self, token: Token, name: str) -> Value:
        if self._kinds[name] in RANGED:
            return self._bound(token, name)
        if self._kinds[name] == "boolean":
            return _one_among(token, (False, True), f"a value of {shown(name)}", "values")
        if name not in self._values:
            self._values[name] = count_values(self._table.cells[name], self._kinds[name])
        return _one_among(token, self._values[name], f"a value of {shown(name)}", "values")


def _number(token: Token, reason: str) -> float:
    if token.kind != "number":
        raise token.mistake(f"{reason}, so write a number without quotes in place of {shown(token.content)}.")
    if not math.isfinite(float(token.content)):
        raise token.mistake(f"{shown(token.content)} is too large a number.")
    return float(token.content)


def _literal(token: Token) -> Label:
    if token.kind != "number":
        return token.content if token.kind == "text" else token.key == "true"
    return int(token.content) if token.content.lstrip("+-").isdigit() else float(token.content)


def _one_among(token: Token, known: Collection[_Known], what: str, noun: str) -> _Known:
    """A file has no types, so `1` also finds the text '1', and `true` the text 'True', and the reverse."""
    literal = _literal(token)
    same = [value for value in known if value == literal]
    if not same and token.kind == "number":  # a large code is held as the nearest float64
        same = [value for value in known if isinstance(value, float) and value == float(literal)]
    same = same or [
        value
        for value in known
        if isinstance(value, str) != isinstance(literal, str) and str(value).lower() == token.content.lower()
    ]
    if len(same) == 1:
        return same[0]
    hint = suggestion(token.content, list(known)[:SEARCHED_VALUES], noun)
    raise token.mistake(f"{shown(literal)} is not {what}. {hint}")
