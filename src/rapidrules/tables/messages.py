"""The phrases that messages about tables share."""

import warnings
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from rapidrules.errors import RulesError, RulesWarning

SHOWN = 5  # more examples than this no longer fit on a line
LONGEST_VALUE = 60


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}..."


def some(values: Sequence[object]) -> str:
    return ", ".join(map(shown, values[:SHOWN])) + and_more(len(values))


def and_more(n: int) -> str:
    return f" and {n - SHOWN:,} more" if n > SHOWN else ""


def near_matches(word: str, among: Iterable[str]) -> list[str]:
    folded = {other.casefold(): other for other in among}
    return [folded[match] for match in get_close_matches(word.casefold(), folded, cutoff=0.7)]


def no_such_column(name: str, names: Sequence[str], purpose: str) -> RulesError:
    near = near_matches(name, names)
    hint = f"Did you mean {' or '.join(map(shown, near))}?" if near else f"The columns are {some(names)}."
    return RulesError(f"The table has no column {name!r} {purpose}. {hint}")


def warn(message: str) -> None:
    warnings.warn(message, RulesWarning, stacklevel=3)
