"""Scoring one row of plain Python values, without the fixed costs of arrays."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from rapidrules.rules.conditions import Condition, OneOf, Range
from rapidrules.rules.model import Model
from rapidrules.rules.percentages import fractions_below
from rapidrules.rules.predicting import fired_blocks
from rapidrules.rules.scales import LATEST, read_spelled
from rapidrules.rules.table import Categories, Cells, Column, Table

_PLAIN = frozenset({str, int, float, bool, type(None), np.str_, np.float64, np.float32, np.int64, np.bool_})
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d)?")

Lookup = Callable[[Any], int | None]
"""From a value to the rules that it lets fire, as bits. None if the value needs reading or a warning."""


class RowScorer:
    """Each column's possible cases are judged once, by the code that scores tables, and then looked up."""

    def __init__(self, model: Model) -> None:
        self._lookups = [(column.name, _lookup(model, column)) for column in model.used_columns]
        self._everything = (1 << len(model.rules) + 1) - 1  # the last bit is the default

    def deciding_rule(self, row: Mapping[str, Any]) -> int | None:
        """None if a value is absent or not plain, so that the row must be read as a table."""
        fired = self._everything
        for name, lookup in self._lookups:
            allowed = lookup(row.get(name, row))
            if allowed is None:
                return None
            fired &= allowed
        return (fired & -fired).bit_length() - 1 if self._lookups else None


def _lookup(model: Model, column: Column) -> Lookup:
    if column.kind == "number":
        return _number_lookup(model, column)
    if column.kind == "date":
        of_number = _number_lookup(model, column)
        return lambda value: of_number(_instant(value, column))
    values = (False, True) if column.kind == "boolean" else (*column.known, *(column.rare or ()))
    cells: Cells
    if column.kind == "category":
        cells = Categories(np.append(np.arange(len(values)), -1).astype(np.int32), tuple(map(str, values)))
    else:
        cells = np.array(
            [*(range(len(values)) if column.kind == "ordered" else values), math.nan], np.float64
        )
    allowed = dict(zip((*values, None), _allowed(model, column, cells, len(values) + 1), strict=True))
    return lambda value: allowed.get(value if value == value else None) if type(value) in _PLAIN else None


def _number_lookup(model: Model, column: Column) -> Lookup:
    own = (
        condition for rule in model.rules for condition in rule.conditions if condition.column == column.name
    )
    edges = sorted({math.inf, *(edge for condition in own for edge in _edges(condition))})
    # Every number is an edge, or behaves as the number just below the next edge does.
    cases = np.array([*np.nextafter(edges, -np.inf), *edges, math.nan])
    *allowed, if_missing = _allowed(model, column, cases, len(cases))
    doubtful = fractions_below(model, column)

    def lookup(value: Any) -> int | None:
        if type(value) not in _PLAIN or isinstance(value, str):
            return None
        if value is None or value != value:
            return if_missing
        if isinstance(value, int) and value.bit_length() > 63:
            return None
        if 0 < abs(number := float(value)) < doubtful:
            return None
        place = bisect_left(edges, number)
        return allowed[place + len(edges) * (edges[place] == number)]

    return lookup


def _instant(value: Any, column: Column) -> float | str | None:
    """Text if it is not plainly a date."""
    with suppress(ValueError):
        if isinstance(value, date) or (isinstance(value, str) and _ISO.fullmatch(value)):
            return min(float(read_spelled(str(value), column)), LATEST)
    return None if value is None else ""


def _edges(condition: Condition) -> tuple[float, ...]:
    if isinstance(condition, Range):
        return (*condition.bounds.values(), *condition.excluding)
    return tuple(map(float, condition.values)) if isinstance(condition, OneOf) else ()


def _allowed(model: Model, column: Column, cells: Cells, n_cases: int) -> list[int]:
    rules = tuple(
        replace(rule, conditions=tuple(own for own in rule.conditions if own.column == column.name))
        for rule in (*model.rules, model.default)
    )
    blocks = fired_blocks(replace(model, rules=rules), Table(n_cases, {column.name: cells}))
    packed = (np.packbits(fired.T, axis=1, bitorder="little") for _, fired in blocks)
    return [int.from_bytes(case.tobytes(), "little") for block in packed for case in block]
