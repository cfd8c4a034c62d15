"""Numbers as people write them: decimal commas, thousands separators, currency and percent signs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.rules.table import Convention
from rapidrules.tables.buffers import Arrow, matches, select, to_numpy

SAMPLE_ROWS = 200  # Arrow's cast is slow to fail, so it is tried on this many cells first

PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_GAP = r"[ '\x{a0}\x{202f}\x{2009}\x{2019}]"
_SPACE = r"[ \x{a0}\x{202f}]*"
_CURRENCY = r"(?:(?:US|R|C|A)?\p{Sc})"
_CANDIDATE = r"^(US|R|C|A)?[-+(\x{2212}\p{Sc} \x{a0}]*([.,]?\d|(?i:inf))"
_THOUSANDS_OR_POINT = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_SMALL_WHOLE = r"^[-+]?\d{1,3}$"


@dataclass(frozen=True)
class Numerals:
    numbers: NDArray[np.float64]
    """NaN where the text is no number."""
    doubt: str | None = None
    """Why the numbers can't be trusted, and the way out."""
    convention: Convention | None = None
    """The decimal mark, if some value shows it."""


def cast_plain(text: Arrow, trained: Convention | None = None) -> NDArray[np.float64] | None:
    """The quick way, for a column in which every cell is a number that can be read in only one way."""
    sample = text.slice(0, SAMPLE_ROWS)
    try:
        sample.slice(0, 1).cast(pa.float64())
        sample.cast(pa.float64())
        numbers = to_numpy(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    pointed = sample.filter(pc.match_substring(sample, "."))
    if len(pointed) and matches(pointed, _THOUSANDS_OR_POINT).all():
        return None
    return numbers


def has_leading_zeros(text: Arrow) -> bool:
    zeros = text.filter(pc.starts_with(text, "0"))
    return bool((to_numpy(pc.ascii_is_decimal(zeros)) & (to_numpy(pc.binary_length(zeros)) > 1)).any())


def parse_numerals(values: pa.Array, trained: Convention | None = None) -> Numerals:
    """Read a column's distinct, stripped values, all by one convention."""
    numbers = np.full(len(values), np.nan)
    if not matches(values, _CANDIDATE).any():
        return Numerals(numbers)
    plain = matches(values, PLAIN)
    if plain.all():
        return Numerals(to_numpy(values.cast(pa.float64())), _doubt_about_points(values, values))

    bare = _without_signs(values)
    by_point, by_comma = matches(bare, _numeral(r"\.", ",")), matches(bare, _numeral(",", r"\."))
    only_point, only_comma = by_point & ~by_comma, by_comma & ~by_point
    either = by_point & by_comma & matches(bare, ",")
    comma = only_comma.sum() > only_point.sum()
    parsed = by_comma if comma else by_point
    digits = pc.replace_substring_regex(select(bare, parsed), _GAP + (r"|\." if comma else "|,"), "")
    numbers[parsed] = to_numpy(pc.replace_substring(digits, ",", ".").cast(pa.float64()))

    doubt = None
    if only_point.any() and only_comma.any():
        numbers[only_point if comma else only_comma] = 0  # numbers too, though nobody can say which
        doubt = (
            f"{_first(values, only_point)!r} and {_first(values, only_comma)!r} use different decimal marks; "
            "write them all one way"
        )
    elif either.any() and not (only_point | only_comma).any():
        doubt = _either_way(_first(values, either), "comma")
    elif not comma:
        doubt = _doubt_about_points(select(values, parsed), select(bare, parsed))
    return Numerals(numbers, doubt or _doubt_about_units(select(values, parsed & (numbers != 0))))


def _numeral(decimal: str, thousands: str) -> str:
    groups = rf"[1-9]\d{{0,2}}(({thousands}\d{{2,3}})*{thousands}\d{{3}}|({_GAP}\d{{3}})+)"
    return rf"^[-+]?(((\d+|{groups})({decimal}\d*)?|{decimal}\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"


def _without_signs(values: pa.Array) -> pa.Array:
    """Currency and percent signs go, so 12% is 12, and every way to write a negative becomes a minus."""
    for pattern, replacement in (
        (r"\x{2212}", "-"),
        (r"^\((.+)\)$", r"-\1"),
        (rf"^([-+]?){_CURRENCY}{_SPACE}", r"\1"),
        (rf"{_SPACE}(?:{_CURRENCY}|%)$", ""),
        (r"^([\d.,]+)-$", r"-\1"),
    ):
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _doubt_about_points(values: pa.Array, bare: pa.Array) -> str | None:
    """A point is a decimal mark, but nothing that writes 950 without decimals writes 12.5 as 12.500."""
    grouped, small = matches(bare, _THOUSANDS_OR_POINT), matches(bare, _SMALL_WHOLE)
    if not (grouped.any() and (grouped | small).all()):
        return None
    padded = grouped & matches(bare, "0$")
    if padded.any() and (small & matches(bare, "[1-9]")).any():
        return _either_way(_first(values, padded), "point")
    return None


def _doubt_about_units(values: pa.Array) -> str | None:
    percent = matches(values, "%")
    if percent.any() and not percent.all():
        return (
            f"{_first(values, percent)!r} is a percentage and {_first(values, ~percent)!r} is not; "
            "write them all one way"
        )
    signs = pc.replace_substring_regex(select(values, matches(values, r"\p{Sc}")), r"\P{Sc}", "").unique()
    if len(signs) > 1:
        return f"the amounts are in {' and '.join(sorted(signs.to_pylist()))}; convert them to one currency"
    return None


def _either_way(value: str, mark: str) -> str:
    return (
        f"the {mark} in {value!r} may mark decimals or thousands; "
        "write the numbers with a decimal point and no thousands separator"
    )


def _first(values: pa.Array, among: NDArray[np.bool_]) -> str:
    return values[int(among.argmax())].as_py()
