"""The phrases that messages about tables share."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from itertools import takewhile
from traceback import walk_stack
from typing import TypeVar

from rapidrules.errors import RulesError, RulesWarning, suggestion

Item = TypeVar("Item")

# The filters of `warnings` are shared by all threads, so `catch_warnings` would take other threads' too.
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def no_such_column(name: str, names: Sequence[str], purpose: str) -> RulesError:
    return RulesError(f"The table has no column {name!r} {purpose}. {suggestion(name, names, 'columns')}")


def warn(message: str) -> None:
    if (held := _held.get()) is None:
        warnings.warn(message, RulesWarning, stacklevel=_callers_level())
    else:
        held.append(message)


def _callers_level() -> int:
    """So that a warning names the user's own line."""
    frames = takewhile(
        lambda step: step[0].f_globals.get("__name__", "").startswith("rapidrules."),
        walk_stack(sys._getframe(1)),
    )
    return 1 + len(list(frames))


def next_quietly(items: Iterator[Item]) -> tuple[Item | None, list[str]]:
    """The next item, or None at the end, and what making it would have warned of."""
    held: list[str] = []
    token = _held.set(held)
    try:
        return next(items, None), held
    finally:
        _held.reset(token)
