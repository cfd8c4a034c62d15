"""What a column of text means. Files and frames, training and scoring all read text here."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.errors import RulesError, some
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.table import Cells, Convention, Kind
from rapidrules.tables.buffers import Arrow, is_text, matches, select, to_numpy
from rapidrules.tables.cleaning import FEW_VALUES, clean, placeholders, what_was_cleaned
from rapidrules.tables.dates import (
    DateOrder,
    cast_iso,
    is_written_as_date,
    may_be_dates,
    parse_dates,
    short_year_note,
    starts_with_date,
)
from rapidrules.tables.distinct import Distinct, Distinguish, distinct
from rapidrules.tables.messages import count
from rapidrules.tables.numerals import PLAIN, Numerals, cast_plain, has_leading_zeros, parse_numerals

_NOT_A_WORD = re.compile(r"\d|true|false|inf", re.IGNORECASE)
_WITH_UNIT = r"^(-?\d[\d.,]* [^\d ]{1,8}|[^\d ]{1,4} -?\d[\d,]*\.\d\d)$"
STRAY_SHARE = 0.05  # a column with more words than this among its numbers is not just mistyped
MANY_NUMBERS = 20  # more different numbers than a set of categories such as 1, 2, 3+ has
MANY_DATES = 5  # fewer than for numbers, since categories seldom look like dates
FEW_WORDS = 3  # such as "unknown" and "refused", which may fill many rows of a column of numbers or dates
EXACT_BELOW = 2**53  # a float64 tells whole numbers apart up to here

Copies = NDArray[np.int64] | None
"""How many rows each row stands for, if an engine has merged equal ones."""


@dataclass(frozen=True)
class Reading:
    """A column's kind and cells, and what the user should be told of how it was read."""

    kind: Kind
    cells: Cells
    note: str | None = None
    cleaned: tuple[str, ...] = ()
    convention: Convention | None = None
    levels: tuple[str, ...] = ()


def truths(found: Distinct) -> Floats:
    """1 for each value that is true, 0 for false, and NaN for any other."""
    words = matches(found.values, "(?i)^(true|false)$")
    if not words.any():
        return np.full(len(words), np.nan)
    return np.where(words, matches(found.values, "^[tT]"), np.nan)


def read_text(
    text: Arrow,
    name: str,
    order: DateOrder | None = None,
    copies: Copies = None,
    distinguish: Distinguish = distinct,
) -> Reading:
    """Decide the kind from all the column's values."""
    if not _starts_with_word(text):
        numbers = cast_plain(text)
        if numbers is not None and not (has_leading_zeros(text) or are_long_codes(text, numbers)):
            return Reading("number", numbers)
        if dates := cast_iso(text):
            return Reading("date", dates.instants)
    return _read_distinct(
        distinguish(text),
        lambda found: (
            _as_dates(found, name, order or DateOrder(), copies) or _as_numbers(found, name, copies)
        ),
    )


def are_long_codes(column: Arrow | NDArray[Any], numbers: NDArray[Any]) -> bool:
    """Whole numbers that a float64 would merge, as it does ids of 18 digits and hardly ever times."""
    if not (np.abs(numbers[:FEW_VALUES].astype(np.float64)) >= EXACT_BELOW).any():
        return False
    values = distinct(column).values
    if is_text(values) and not matches(values, r"^\d+$").mean() > 0.5:
        return False
    return len(np.unique(numbers.astype(np.float64))) < (1 - STRAY_SHARE) * len(values)


def _starts_with_word(text: Arrow) -> bool:
    """Then no cast can succeed, and one is slow to fail."""
    first = text[0].as_py() if len(text) else None
    return first is not None and not _NOT_A_WORD.search(first) and "nan" not in first.lower()


def read_categories(found: Distinct) -> Reading:
    """Text that the user has said holds categories. Numbers among them are codes."""
    return _read_distinct(found, _as_codes)


def _read_distinct(raw: Distinct, as_numbers: Callable[[Distinct], Reading | None]) -> Reading:
    found = clean(raw)
    reading = None if _only_words(found) else _as_booleans(found) or as_numbers(found)
    reading = reading or Reading("category", found.categories())
    if found is raw and reading.kind == "category":
        return reading
    return replace(reading, cleaned=what_was_cleaned(raw.values, reading.kind))


def trusted(numerals: Numerals, name: str) -> Floats:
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
    fractions = numbers[numbers != np.rint(numbers)]  # 1 and 1.0 are one code, but 3.1 and 3.10 are two
    is_exact = np.abs(numbers).max() < EXACT_BELOW and len(np.unique(fractions)) == len(fractions)
    return Reading("code", found.spread(numbers)) if is_exact else None


def _as_dates(found: Distinct, name: str, order: DateOrder, copies: Copies) -> Reading | None:
    if not may_be_dates(found.values):
        return None
    # Whether they are dates at all comes first, so that codes such as 1-2-34 never ask for an order.
    written, counts = is_written_as_date(found.values), found.counts(copies)
    others = ~written & ~placeholders(found)
    if not _are_strays(others, written, counts, MANY_DATES):
        if starts_with_date(found.values).sum() <= max(MANY_DATES, len(written) / 2):
            return None
        return _as_categories_because("looks like dates", found, name, others)
    dates = parse_dates(found.values, name, order)
    stray = np.isnan(dates.instants) & ~placeholders(found)
    notes = [
        f"Column {name!r} holds dates but for {count(int(counts[stray].sum()), 'cell')}, read as missing: "
        f"{some(select(found.values, stray).to_pylist())}."
    ] * bool(stray.any())
    notes += filter(None, [short_year_note(dates, found.values, name)])
    return Reading("date", found.spread(dates.instants), " ".join(notes) or None, convention=dates.convention)


def _as_numbers(found: Distinct, name: str, copies: Copies) -> Reading | None:
    numerals = parse_numerals(found.values)
    parsed = ~np.isnan(numerals.numbers)
    if not parsed.any():
        return _with_units(found, name)
    if has_leading_zeros(found.values) or are_long_codes(found.values, numerals.numbers):
        return None
    stray = ~parsed & ~placeholders(found)
    if not stray.any():
        return Reading("number", found.spread(trusted(numerals, name)), convention=numerals.convention)

    counts = found.counts(copies)
    n_stray, is_mostly_numbers = int(counts[stray].sum()), counts[parsed].sum() > counts[stray].sum()
    has_many = parsed.sum() > MANY_NUMBERS
    if _are_strays(stray, parsed, counts, MANY_NUMBERS) and (
        is_mostly_numbers or (has_many and stray.sum() == 1)
    ):
        note = (
            f"Column {name!r} holds numbers but for {count(n_stray, 'cell')}, read as missing: "
            f"{some(select(found.values, stray).to_pylist())}. "
            "If it holds categories, list it as categorical."
        )
        return Reading("number", found.spread(trusted(numerals, name)), note, convention=numerals.convention)
    if has_many and (is_mostly_numbers or parsed.sum() > stray.sum()):
        return _as_categories_because(
            "is mostly numbers" if is_mostly_numbers else "has many numbers", found, name, stray
        )
    return None


def _with_units(found: Distinct, name: str) -> Reading | None:
    """Not numbers, since 1 kg and 900 g would be in the wrong order."""
    head = found.values[:FEW_VALUES]
    if len(head) <= MANY_NUMBERS or not matches(head, _WITH_UNIT).all():
        return None
    if len(pc.replace_substring_regex(head, r"[\d.,\- ]", "").unique()) > FEW_WORDS:
        return None
    return _as_categories_because("looks like amounts", found, name, np.ones(len(found.values), np.bool_))


def _are_strays(others: Mask, parsed: Mask, counts: NDArray[np.int64], many: int) -> bool:
    """Whether the values that are no numbers, or no dates, are slips or stand for missing ones."""
    is_rare = counts[others].sum() <= max(1, STRAY_SHARE * counts[parsed].sum())
    return bool(parsed.any() and (is_rare or (parsed.sum() > many and others.sum() <= FEW_WORDS)))


def _as_categories_because(seems: str, found: Distinct, name: str, others: Mask) -> Reading:
    words = some(select(found.values, others).to_pylist())
    return Reading(
        "category",
        found.categories(),
        f"Column {name!r} {seems}, but was read as categories because of {words}.",
    )
