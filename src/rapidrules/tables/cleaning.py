"""Spaces round text and the spellings of missing, and an account of what a column was cleaned of."""

import pyarrow.compute as pc

from rapidrules.errors import some
from rapidrules.rules.arrays import Mask
from rapidrules.rules.percentages import PERCENT_SIGNS
from rapidrules.rules.table import Kind
from rapidrules.tables.buffers import Arrow, from_strings, is_ascii, matches, select, to_numpy
from rapidrules.tables.distinct import Distinct
from rapidrules.tables.numerals import PLAIN

# Matched with their case: Nan is a name.
MISSING = from_strings(
    [
        *("", "?", "NULL", "null", "Null", "(null)", r"\N", "N/A", "n/a", "N/a", "<NA>"),
        *("NaN", "nan", "NAN", "NaT", "#N/A", "#NA", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"),
        "#NAME?",
    ]
)
_MISSING_WORDS = frozenset(MISSING.to_pylist())
# Among words these can be real categories, such as the country NA.
_MISSING_AMONG_NUMBERS = r"(?i)^(na|n\.a\.?|-?nan|none|nil|missing|\.|-+|\x{2013}|\x{2014})$"
PERCENTAGE = r"[\d.,][ \x{a0}\x{202f}]*%"
_DRESSINGS = (
    (r"\p{Sc}", "currency signs"),
    (PERCENTAGE, PERCENT_SIGNS),
    (r"\d[, '\x{202f}\x{2009}\x{2019}]\d", "thousands separators or decimal commas"),
    (r"\(|\x{2212}|\d-$", "brackets or other marks for minus"),
    (r"\pL{3}|^\D*$", "words among the numbers"),
)

FEW_VALUES = 100  # up to here, Python looks through the values sooner than Arrow starts


def clean(found: Distinct) -> Distinct:
    """Strip spaces, and turn the spellings of missing into missing."""
    if len(found.values) <= FEW_VALUES and all(map(_is_clean, found.values.to_pylist())):
        return found
    stripped = _stripped(found.values)
    if not stripped.equals(found.values):
        found = found.renamed(stripped)
    return found.without(to_numpy(pc.is_in(found.values, value_set=MISSING)))


def _is_clean(value: str | None) -> bool:
    return value is not None and value.isascii() and value == value.strip() and value not in _MISSING_WORDS


def _stripped(values: Arrow) -> Arrow:
    return pc.utf8_trim_whitespace(pc.replace_substring(values, "\xa0", " "))


def placeholders(found: Distinct) -> Mask:
    """The values that mean missing in a column of numbers or booleans."""
    return matches(found.values, _MISSING_AMONG_NUMBERS)


def what_was_cleaned(values: Arrow, kind: Kind) -> tuple[str, ...]:
    """In words that give away no cell but a spelling of missing."""
    stripped = _stripped(values)
    missing = to_numpy(pc.is_in(stripped, value_set=MISSING))
    if kind != "category":
        missing = missing | matches(stripped, _MISSING_AMONG_NUMBERS)
    spellings = sorted(set(select(stripped, missing).to_pylist()) - {""})
    cleaned = [f"{some(spellings)} for missing"] if spellings else []
    if not stripped.equals(values):
        cleaned.append("spaces round values")
    if kind in ("date", "boolean"):
        cleaned.append(f"{kind}s written as text")
    if kind == "number":
        written = select(stripped, ~missing & ~matches(stripped, PLAIN))
        letter = "[A-Za-z]" if is_ascii(written) else r"\pL"  # which is slow to compile
        cleaned += [
            words
            for pattern, words in _DRESSINGS
            if len(written) and matches(written, pattern.replace(r"\pL", letter)).any()
        ]
    return tuple(cleaned)
