"""A model's conditions as narwhals expressions on cells."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any
from unicodedata import normalize

import narwhals as nw

from rapidrules.engines.adapters import raw
from rapidrules.engines.cells import Typed, Wanted, typed_name
from rapidrules.rules.conditions import COMPARE, Condition, IsNull, Range
from rapidrules.rules.model import Model
from rapidrules.rules.scales import with_levels_as_sets
from rapidrules.rules.table import Column, Value
from rapidrules.tables.frames import Frame
from rapidrules.tables.scoring import locate

RULES_PER_WORD = 62
# Not a literal, which narwhals would take for an aggregate to be spread over the rows.
_ALWAYS = nw.col(raw(0)).is_null() | ~nw.col(raw(0)).is_null()


@dataclass(frozen=True)
class Tests:
    model: Model
    wanted: Wanted
    stored: Mapping[Condition, str] = field(default_factory=dict)
    """The conditions whose outcomes are already columns, with their names."""

    @classmethod
    def of(cls, model: Model, header: Frame, reserved: Sequence[str] = ()) -> "Tests":
        model = with_levels_as_sets(model)
        located = locate(header, model, reserved)
        return cls(model, {typed_name(position): Typed(position, column) for column, position in located})

    @cached_property
    def passes(self) -> dict[Condition, nw.Expr]:
        """Null stands for false."""
        cells = {own.column.name: (nw.col(name), own.column) for name, own in self.wanted.items()}
        passes = {own: _holds(own, *cells[own.column]) for own in self.model.distinct_conditions}
        return passes | {condition: nw.col(name) for condition, name in self.stored.items()}

    @cached_property
    def fires(self) -> list[nw.Expr]:
        tests = ([self.passes[condition] for condition in rule.conditions] for rule in self.model.rules)
        return [reduce(operator.and_, own) if own else _ALWAYS for own in tests]

    def deciding(self) -> nw.Expr:
        default = len(self.fires)
        places = [_whole_if(fires, place, default) for place, fires in enumerate(self.fires)]
        return nw.min_horizontal(*places, *[_whole_if(_ALWAYS, default, default)] * 2)  # Spark needs two

    def words(self) -> list[nw.Expr]:
        """The rules that fire, as bits."""
        starts = range(0, len(self.fires), RULES_PER_WORD)
        some = (self.fires[start : start + RULES_PER_WORD] for start in starts)
        return [
            nw.sum_horizontal(_whole_if(fires, 1 << bit, 0) for bit, fires in enumerate(own)) for own in some
        ]


def by_rule(deciding: nw.Expr, values: Sequence[Any]) -> nw.Expr:
    """The value of each row's deciding rule. The default's comes last."""
    to: Any = {str: nw.String, bool: nw.Boolean, int: nw.Int64, float: nw.Float64}[type(values[-1])]
    return deciding.replace_strict(dict(enumerate(values)), default=nw.lit(values[-1], to), return_dtype=to)


def cut_at(cells: nw.Expr, cuts: Sequence[float], tops: Sequence[float]) -> nw.Expr:
    """The top of each cell's bin, by bisection. There is one more of `tops` than of `cuts`."""

    def search(low: int, high: int) -> nw.Expr:
        if low == high:
            return nw.lit(tops[low], nw.Float64)
        middle = (low + high) // 2
        return nw.when(cells <= cuts[middle]).then(search(low, middle)).otherwise(search(middle + 1, high))

    return nw.when(~cells.is_null()).then(search(0, len(cuts)))


def is_among(cells: nw.Expr, values: Sequence[Value], column: Column) -> nw.Expr:
    if not values:
        return cells != cells
    if column.kind != "category":
        return cells.is_in([float(value) for value in values])
    accented = {normalize(form, str(value)) for value in values for form in ("NFC", "NFD")}
    return cells.is_in([*values, *sorted(accented.difference(values, column.known, column.rare or ()))])


def _whole_if(test: nw.Expr, then: int, otherwise: int) -> nw.Expr:
    return nw.when(test).then(nw.lit(then, nw.Int64)).otherwise(nw.lit(otherwise, nw.Int64))


def _holds(condition: Condition, cells: nw.Expr, column: Column) -> nw.Expr:
    if isinstance(condition, IsNull):
        return ~cells.is_null() if condition.negated else cells.is_null()
    if isinstance(condition, Range):
        bounds = [*condition.bounds.items(), *(("!=", code) for code in condition.excluding)]
        test = reduce(operator.and_, (COMPARE[sign](cells, float(bound)) for sign, bound in bounds))
    else:
        test = is_among(cells, condition.values, column)
        test = ~test & ~cells.is_null() if condition.negated else test
    return test | cells.is_null() if condition.or_null else test
