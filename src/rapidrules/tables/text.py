"""What a column of text means. Files and frames, training and scoring all read text here."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.errors import RulesError
from rapidrules.rules.table import Cells, Kind
from rapidrules.tables.buffers import Arrow, from_strings, matches, select, to_numpy
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.messages import count, some
from rapidrules.tables.numerals import PLAIN, Numerals, cast_plain, has_leading_zeros, parse_numerals

# Matched with their case: Nan is a name.
_MISSING = from_strings(
    [
        *("", "?", "NULL", "null", "Null", "(null)", r"\N", "N/A", "n/a", "N/a", "<NA>"),
        *("NaN", "nan", "NAN", "NaT", "#N/A", "#NA", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"),
        "#NAME?",
    ]
)
# Among words these can be real categories, such as the country NA.
_MISSING_AMONG_NUMBERS = r"(?i)^(na|n\.a\.?|-?nan|none|nil|missing|\.|-+|\x{2013}|\x{2014})$"
_NOT_A_WORD = re.compile(r"\d|true|false|inf", re.IGNORECASE)

FEW_VALUES = 100  # up to here, Python looks through the values sooner than Arrow starts
STRAY_SHARE = 0.05  # a column with more words than this among its numbers is not just mistyped
MANY_NUMBERS = 20  # more different numbers than a set of categories such as 1, 2, 3+ has
FEW_WORDS = 3  # such as "unknown" and "refused", which may fill many rows of a column of numbers
EXACT_BELOW = 2**53  # a float64 tells whole numbers apart up to here


@dataclass(frozen=True)
class Reading:
    """A column's kind and cells, and what the user should be told of how it was read."""

    kind: Kind
    cells: Cells
    note: str | None = None


def clean(found: Distinct) -> Distinct:
    """Strip spaces, and turn the spellings of missing into missing."""
    stripped = pc.utf8_trim_whitespace(pc.replace_substring(found.values, "\xa0", " "))
    if not stripped.equals(found.values):
        found = found.renamed(stripped)
    return found.without(to_numpy(pc.is_in(found.values, value_set=_MISSING)))


def placeholders(found: Distinct) -> NDArray[np.bool_]:
    """The values that mean missing in a column of numbers or booleans."""
    return matches(found.values, _MISSING_AMONG_NUMBERS)


def truths(found: Distinct) -> NDArray[np.float64]:
    """1 for each value that is true, 0 for false, and NaN for any other."""
    words = matches(found.values, "(?i)^(true|false)$")
    return np.where(words, matches(found.values, "^[tT]"), np.nan)


def read_text(text: Arrow, name: str) -> Reading:
    """Decide the kind from all the column's values."""
    numbers = cast_plain(text)
    if numbers is not None and not has_leading_zeros(text):
        return Reading("number", numbers)
    found = clean(distinct(text))
    reading = None if _only_words(found) else _as_booleans(found) or _as_numbers(found, name)
    return reading or Reading("category", found.categories())


def read_categories(found: Distinct) -> Reading:
    """Text that the user has said holds categories. Numbers among them are codes."""
    found = clean(found)
    reading = None if _only_words(found) else _as_booleans(found) or _as_codes(found)
    return reading or Reading("category", found.categories())


def trusted(numerals: Numerals, name: str) -> NDArray[np.float64]:
    if numerals.doubt:
        raise RulesError(f"In column {name!r}, {numerals.doubt}.")
    return numerals.numbers


def _only_words(found: Distinct) -> bool:
    """A quick look at a few values, since Arrow compiles its pattern anew for each column."""
    return len(found.values) <= FEW_VALUES and not _NOT_A_WORD.search(" ".join(found.values.to_pylist()))


def _as_booleans(found: Distinct) -> Reading | None:
    flags = truths(found)
    other = np.isnan(flags)
    if other.all() or (other & ~placeholders(found)).any():
        return None
    return Reading("boolean", found.spread(flags))


def _as_codes(found: Distinct) -> Reading | None:
    plain = matches(found.values, PLAIN)
    if not plain.any() or not (plain | placeholders(found)).all() or has_leading_zeros(found.values):
        return None
    found = found.without(~plain)
    numbers = to_numpy(found.values.cast("float64"))
    return Reading("code", found.spread(numbers)) if np.abs(numbers).max() < EXACT_BELOW else None


def _as_numbers(found: Distinct, name: str) -> Reading | None:
    numerals = parse_numerals(found.values)
    parsed = ~np.isnan(numerals.numbers)
    if not parsed.any() or has_leading_zeros(found.values):
        return None
    stray = ~parsed & ~placeholders(found)
    if not stray.any():
        return Reading("number", found.spread(trusted(numerals, name)))

    counts = found.counts()
    n_numbers, n_stray = int(counts[parsed].sum()), int(counts[stray].sum())
    if n_numbers <= n_stray:
        return None
    words = some(select(found.values, stray).to_pylist())
    many_numbers = parsed.sum() > MANY_NUMBERS
    if n_stray <= max(1, STRAY_SHARE * n_numbers) or (many_numbers and stray.sum() <= FEW_WORDS):
        note = (
            f"Column {name!r} holds numbers but for {count(n_stray, 'cell')}, read as missing: {words}. "
            "If it holds categories, list it as categorical."
        )
        return Reading("number", found.spread(trusted(numerals, name)), note)
    if many_numbers:
        note = f"Column {name!r} is mostly numbers, but was read as categories because of {words}."
        return Reading("category", found.categories(), note)
    return None
