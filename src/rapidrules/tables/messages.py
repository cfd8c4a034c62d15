"""The phrases that messages about tables share."""

import warnings
from collections.abc import Sequence

from rapidrules.errors import SHOWN, RulesError, RulesWarning, and_more, near_matches, shown, some, suggestion

__all__ = ["SHOWN", "and_more", "count", "near_matches", "no_such_column", "shown", "some", "warn"]


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def no_such_column(name: str, names: Sequence[str], purpose: str) -> RulesError:
    return RulesError(f"The table has no column {name!r} {purpose}. {suggestion(name, names, 'columns')}")


def warn(message: str) -> None:
    warnings.warn(message, RulesWarning, stacklevel=3)
