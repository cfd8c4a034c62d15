"""Rows that a model cannot tell apart as one, so that text is cleaned and tested once for them all."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw

from rapidrules.engines.adapters import raw
from rapidrules.engines.cells import TEXT_TYPES, cleaned
from rapidrules.engines.expressions import Tests
from rapidrules.engines.source import COPIES

MAX_COMBINATIONS = 20_000_000  # few of the possible ones occur, but the engine may have to hold them all


def merge_alike(frame: Any, tests: Tests, keys: Sequence[str], sums: Sequence[str]) -> tuple[Any, Tests]:
    """Group by `keys`, by raw text, and by the outcomes of other tests. The tests returned read the result.

    Where that would not pay, the frame and the tests come back as they are.
    """
    schema = frame.collect_schema()
    texts = {
        name: typed
        for name, typed in tests.wanted.items()
        if typed.column.kind == "category" and schema[raw(typed.position)] in TEXT_TYPES
    }
    codes = {
        name: typed
        for name, typed in tests.wanted.items()
        if typed.column.kind in ("category", "code") and name not in texts
    }
    valued = [typed.column for typed in (*texts.values(), *codes.values())]
    names = {column.name for column in valued}
    others = [condition for condition in tests.passes if condition.column not in names]
    sizes = (len(column.known) + len(column.rare or ()) + 1 for column in valued)
    is_small = all(column.known for column in valued) and math.prod(sizes) << len(others) <= MAX_COMBINATIONS
    if not (texts and is_small and all(rule.conditions for rule in tests.model.rules)):
        return frame, tests
    stored = {condition: f"test{number}" for number, condition in enumerate(others)}
    if stored:
        frame = frame.with_columns(**{name: tests.passes[condition] for condition, name in stored.items()})
    groups = frame.group_by(*keys, *stored.values(), *codes, *(raw(own.position) for own in texts.values()))
    merged = groups.agg(nw.len().cast(nw.Int64).alias(COPIES), *(nw.col(name).sum() for name in sums))
    cells = {name: cleaned(nw.col(raw(own.position)).cast(nw.String)) for name, own in texts.items()}
    return merged.with_columns(**cells), replace(tests, stored=stored)
