"""Dates and ordered levels. Rules compare them as numbers, and these numbers know how they are written."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np

from rapidrules.rules.conditions import Condition, OneOf
from rapidrules.rules.model import Model
from rapidrules.rules.table import Column

EPOCH, MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
DAY = 86_400_000_000  # microseconds
EARLIEST, LATEST = ((edge - EPOCH) // MICROSECOND for edge in (datetime.min, datetime(9999, 12, 31)))


class Spelled(float):
    text: str

    def __new__(cls, number: float, text: str) -> Self:
        spelled = super().__new__(cls, number)
        spelled.text = text
        return spelled

    def __reduce__(self) -> tuple[type[Self], tuple[float, str]]:
        return type(self), (float(self), self.text)

    def __repr__(self) -> str:
        return repr(self.text)


def spelled(number: float, column: Column) -> float:
    if column.kind == "ordered":
        return Spelled(number, str(column.known[int(number)]))
    if column.kind == "date":
        return Spelled(number, moment_of(number).isoformat(" ").removesuffix(" 00:00:00"))
    return number


def moment_of(microseconds: float) -> datetime:
    return EPOCH + int(microseconds) * MICROSECOND


def read_spelled(text: str, column: Column) -> float:
    """Raises ValueError unless the text is one of the column's levels, or an ISO date."""
    if column.kind == "ordered":
        return spelled(column.known.index(text), column)
    moment = datetime.fromisoformat(text)
    try:
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        return spelled(float((moment - EPOCH) // MICROSECOND), column)
    except OverflowError as error:
        raise ValueError(text) from error


def roundest_instant(low: float, high: float) -> float:
    """In `low < instant <= high`: the start of a year if there is one, else of a month, a day and so on."""
    ends = np.array([low, high]).astype("int64").astype("datetime64[us]")
    for unit in ("Y", "M", "D", "h", "m", "s", "ms"):
        before, last = ends.astype(f"datetime64[{unit}]").astype("int64").tolist()
        if before < last:
            middle = np.array(last - (last - before - 1) // 2).astype(f"datetime64[{unit}]")
            return float(middle.astype("datetime64[us]").astype("int64"))
    return high


def with_levels_as_sets(model: Model) -> Model:
    """The same model for an engine that doesn't know the order of levels: each range lists its values."""
    ordered = {column.name: column for column in model.used_columns if column.kind == "ordered"}
    rules = (
        replace(
            rule,
            conditions=tuple(
                _as_set(own, ordered[own.column]) if own.column in ordered else own for own in rule.conditions
            ),
        )
        for rule in model.rules
    )
    columns = (replace(own, kind="category") if own.name in ordered else own for own in model.columns)
    return replace(model, rules=tuple(rules), columns=tuple(columns))


def _as_set(condition: Condition, column: Column) -> OneOf:
    """A value that is no level counts as missing."""
    *passes, if_missing = condition.holds(np.append(np.arange(len(column.known)), np.nan)).tolist()
    listed = tuple(level for level, passed in zip(column.known, passes, strict=True) if passed != if_missing)
    return OneOf(column.name, listed, negated=if_missing, or_null=if_missing)
