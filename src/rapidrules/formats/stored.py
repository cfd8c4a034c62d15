"""Saving and loading a model as JSON."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from rapidrules.atomic import FilePath, write_text
from rapidrules.errors import RulesError
from rapidrules.formats import schema
from rapidrules.formats.consistency import faults
from rapidrules.formats.literals import printable
from rapidrules.reading import read_at_most
from rapidrules.rules.conditions import Condition, IsNull, OneOf, Range
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.scales import Spelled, read_spelled
from rapidrules.rules.table import Column

MAX_BYTES = 64 << 20  # far above any readable model, and far below the table that may be given in its place

_STORED_AS = {Range: schema.StoredRange, OneOf: schema.StoredOneOf, IsNull: schema.StoredIsNull}
_LOADED_AS = {stored: condition for condition, stored in _STORED_AS.items()}
_WAY_OUT = "give a file written by `rapidrules fit --out` or `RuleSet.save`"


def to_json(model: Model) -> str:
    if fault := next(faults(model), None):
        raise RulesError(f"the model cannot be stored: {fault}")
    try:
        compact = msgspec.json.encode(_stored_model(model), enc_hook=_plain_scalar)
    except UnicodeEncodeError as error:
        raise RulesError(f"the model cannot be stored: {error.object!r} is not valid Unicode") from None
    content = msgspec.json.format(compact, indent=2) + b"\n"
    if len(content) > MAX_BYTES:
        raise RulesError(
            f"the model would take over {MAX_BYTES >> 20} MB: ignore the columns with the most categories"
        )
    return content.decode()


def from_json(content: str | bytes, source: str = "the text") -> Model:
    """`source` names the content in an error."""
    if len(content) > MAX_BYTES:
        raise RulesError(f"{source} is over {MAX_BYTES >> 20} MB, too large for a model: {_WAY_OUT}")
    version = _decoded(content, schema.Header, f"{source} is not a model, or is damaged").format
    if version > schema.FORMAT:
        raise RulesError(
            f"{source} has format {version}, and this version reads up to {schema.FORMAT}: upgrade rapidrules"
        )
    if version < 1:
        raise RulesError(f"{source} is damaged (there is no format {version}): {_WAY_OUT}")
    model = _loaded_model(_decoded(content, schema.StoredModel, f"{source} is damaged"))
    if fault := next(faults(model), None):
        raise RulesError(f"{source} is inconsistent ({fault}): {_WAY_OUT}")
    return model


def save(model: Model, path: FilePath) -> None:
    write_text(path, to_json(model))


def load(path: FilePath) -> Model:
    source = repr(os.fspath(path))
    content = read_at_most(path, MAX_BYTES + 1, "model")
    return from_json(content, source)


def _decoded(content: str | bytes, layout: Any, complaint: str) -> Any:
    try:
        encoded = content.encode() if isinstance(content, str) else content
        # Editors on Windows add a byte-order mark.
        return msgspec.json.decode(encoded.removeprefix(b"\xef\xbb\xbf"), type=layout)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RulesError(f"{complaint} ({printable(str(error))}): {_WAY_OUT}") from None


def _plain_scalar(value: object) -> object:
    if isinstance(value, Spelled):
        return value.text
    if isinstance(value, np.generic):
        return value.item()
    raise RulesError(f"the model cannot be stored: {value!r} is not text, a number or a boolean")


def _stored_model(model: Model) -> schema.StoredModel:
    parts: dict[str, Any] = {
        "rules": tuple(map(_stored_rule, model.rules)),
        "default": _stored_rule(model.default),
        "columns": tuple(
            schema.StoredColumn(
                column.name,
                column.kind,
                column.known,
                column.rare != frozenset(),
                column.convention,
                column.cleaned,
            )
            for column in model.columns
        ),
    }
    return schema.StoredModel(format=schema.FORMAT, **(vars(model) | parts))


def _stored_rule(rule: Rule) -> schema.StoredRule:
    conditions = tuple(_STORED_AS[type(condition)](**vars(condition)) for condition in rule.conditions)
    parts: dict[str, Any] = vars(rule) | {"conditions": conditions}
    return schema.StoredRule(**parts)


def _loaded_model(stored: schema.StoredModel) -> Model:
    columns = [
        Column(
            own.name, own.kind, own.known, None if own.has_rare else frozenset(), own.convention, own.cleaned
        )
        for own in stored.columns
    ]
    scales = {column.name: column for column in columns if column.kind in ("date", "ordered")}
    parts: dict[str, Any] = msgspec.structs.asdict(stored) | {
        "rules": tuple(_loaded_rule(rule, scales) for rule in stored.rules),
        "default": _loaded_rule(stored.default, scales),
        "columns": tuple(columns),
    }
    del parts["format"]
    return Model(**parts)


def _loaded_rule(stored: schema.StoredRule, scales: Mapping[str, Column]) -> Rule:
    conditions = tuple(_loaded_condition(part, scales.get(part.column)) for part in stored.conditions)
    parts: dict[str, Any] = msgspec.structs.asdict(stored) | {"conditions": conditions}
    return Rule(**parts)


def _loaded_condition(stored: schema.StoredCondition, scale: Column | None) -> Condition:
    def read(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(read, part))
        with suppress(ValueError):  # it stays text, which the check of consistency then names
            return read_spelled(part, scale) if scale and isinstance(part, str) else part
        return part

    parts = {name: read(part) for name, part in msgspec.structs.asdict(stored).items()}
    return _LOADED_AS[type(stored)](**parts | {"column": stored.column})
