"""What the library raises and warns with, and the phrases that its messages share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

SHOWN = 5  # more examples than this no longer fit on a line
LONGEST_VALUE = 60


class RulesError(ValueError):
    """A mistake in the user's input. The message is one line: the cause and the way out."""


class RulesWarning(UserWarning):
    """Something about the data or the model that the user should know."""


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


def suggestion(word: str, among: Sequence[object], noun: str) -> str:
    """The near matches of a word that was not found or, with none, what there is to choose from."""
    near = near_matches(word, (other for other in among if isinstance(other, str)))
    return f"Did you mean {' or '.join(map(shown, near))}?" if near else f"The {noun} are {some(among)}."
