"""The layout of a stored model, kept apart from the classes in memory so that they can change without it."""

from typing import Annotated

from msgspec import Meta, Struct

from rapidrules.rules.model import Form, Searched
from rapidrules.rules.table import Convention, Kind, Label, Value

FORMAT = 1

_ROUNDING = 1e-9  # a ratio of two sums of weights may pass 1 by a hair

Bound = float | str  # a date or a level is stored as it is written
Count = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1 + _ROUNDING)]


class Header(Struct):
    """What every format, now or later, starts with."""

    format: int


class _Part(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An unknown field is refused: a misspelt `negated` that was skipped would reverse a rule."""


class StoredRange(_Part, tag_field="test", tag="range"):
    column: str
    above: Bound | None = None
    at_most: Bound | None = None
    or_null: bool = False
    at_least: Bound | None = None
    below: Bound | None = None
    excluding: tuple[Bound, ...] = ()


class StoredOneOf(_Part, tag_field="test", tag="one_of"):
    column: str
    values: Annotated[tuple[Value, ...], Meta(min_length=1)]
    negated: bool = False
    or_null: bool = False


class StoredIsNull(_Part, tag_field="test", tag="is_null"):
    column: str
    negated: bool = False


StoredCondition = StoredRange | StoredOneOf | StoredIsNull


class StoredRule(_Part):
    conditions: tuple[StoredCondition, ...]
    outcome: Label
    support: Count
    precision: Share | None
    decided: Count
    decided_precision: Share | None
    probabilities: tuple[Share, ...]
    spread: Count | None = None
    passing: tuple[Count, ...] = ()


class StoredColumn(_Part):
    name: str
    kind: Kind | None
    known: tuple[Value, ...] = ()
    has_rare: bool = False
    convention: Convention | None = None
    cleaned: tuple[str, ...] = ()


class StoredModel(_Part):
    format: int
    learner: str
    form: Form
    target: str | None
    classes: tuple[Label, ...]
    pos_label: Label | None
    rules: tuple[StoredRule, ...]
    default: StoredRule
    columns: tuple[StoredColumn, ...]
    notes: tuple[str, ...] = ()
    cut_short: bool = False
    searched: Searched = "rows"
    row_weight: Annotated[float, Meta(gt=0)] = 1.0
