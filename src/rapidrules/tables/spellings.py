"""Matching a value to one that the model knows, when one is text and the other a number or boolean."""

from collections.abc import Iterable
from typing import Any

from rapidrules.rules.table import Label

_ANSWERS = {"yes": True, "y": True, "t": True, "no": False, "n": False, "f": False}


def spelling(value: Label) -> str | float:
    """The same for each way to write one value: 1, 1.0, "1", true and "TRUE"."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def by_spelling(values: Iterable[Any]) -> dict[str | float, Any]:
    """Values by their `spelling`, but for those that share one, such as "01" and "1"."""
    found: dict[str | float, list[Any]] = {}
    for value in values:
        found.setdefault(spelling(value), []).append(value)
    return {key: same[0] for key, same in found.items() if len(same) == 1}


def with_answers(known: dict[str | float, Any], given: Iterable[Any]) -> dict[str | float, Any]:
    """Also by true and false, if those are `given`: DuckDB reads a file's yes and no as booleans."""
    if not any(isinstance(value, bool) for value in given):
        return known
    answers = (value for value in known.values() if isinstance(value, str) and value.lower() in _ANSWERS)
    return {_ANSWERS[value.lower()]: value for value in sorted(answers)} | known
