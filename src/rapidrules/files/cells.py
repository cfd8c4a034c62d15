"""Typed values as the text that a CSV file would hold, so that one piece of code decides every kind."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.tables.buffers import Arrow, from_strings, matches, to_numpy
from rapidrules.tables.numerals import PLAIN
from rapidrules.tables.text import EXACT_BELOW

_LIKE_THOUSANDS = r"^(-?[1-9]\d{0,2}\.\d\d[1-9])(%?)$"


def number_text(number: float) -> str:
    """The shortest text that reads back exactly."""
    return str(int(number)) if number.is_integer() and abs(number) < EXACT_BELOW else repr(number)


def percent_text(fraction: float) -> str:
    """To the 15 digits that a spreadsheet keeps, so that 0.07 is 7% exactly."""
    return f"{100 * fraction:.15g}%"


def text_column(cells: Sequence[str | None]) -> pa.Array:
    return from_strings([cell or None for cell in cells]).cast(pa.string())


def unmistakable(text: Arrow) -> Arrow:
    """Typed numbers that would all pass for thousands, such as 1.234, get a fourth decimal."""
    pointed = text.filter(pc.match_substring(text, "."))
    if not len(pointed) or not all(matches(part, _LIKE_THOUSANDS).all() for part in (pointed[:1], pointed)):
        return text
    if not (matches(pc.utf8_rtrim(text, "%"), PLAIN) | to_numpy(text.is_null())).all():
        return text
    return pc.replace_substring_regex(text, _LIKE_THOUSANDS, r"\10\2")
