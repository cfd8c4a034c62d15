"""Numbers as people write them: decimal commas, thousands separators, currency and percent signs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.table import Convention
from rapidrules.tables.buffers import Arrow, count_byte, from_numpy, is_ascii, matches, select, to_numpy

POINT_MAY_GROUP = ("decimal comma", "whole thousands")  # after such training, 1.200 is in doubt
SAMPLE_ROWS = 200  # Arrow's cast is slow to fail, so it is tried on this many cells first

PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_GAP = r"[ '\x{a0}\x{202f}\x{2009}\x{2019}]"
_SPACE = r"[ \x{a0}\x{202f}]*"
_SYMBOL = r"(?:US|R|C|A)?\p{Sc}"
_CODE = (
    "(?:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|AED"
    r"|[kK]r\.?|zł|Kč)"
)
_CANDIDATE = rf"^({_CODE} |US|R|C|A)?[-+(\x{{2212}}\p{{Sc}} \x{{a0}}]*([.,]?\d|(?i:inf))"
# Zero, in a spreadsheet's accounting format.
_NO_AMOUNT = rf"^(({_SYMBOL}|{_CODE}){_SPACE}-|-{_SPACE}({_SYMBOL}|{_CODE}))$"
_ANY_SIGN = rf"[^ -~]|[$%(]|-$|{_CODE}"
_FULL_WIDTH = r"[\x{ff10}-\x{ff19}]"
# Where these signs come before the amount, the decimal mark is a point.
_POINT_CURRENCY = r"^[-+(\x{2212}]?((US|C|A)?\$|[£¥₹])"
_COMMA_CURRENCY = r"(€|[kK]r\.?|zł|Kč)$"  # and where these follow it, seldom
_THOUSANDS_OR_POINT = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_SMALL_WHOLE = r"^[-+]?\d{1,3}$"


@dataclass(frozen=True)
class Numerals:
    numbers: Floats
    """NaN where the text is no number."""
    doubt: str | None = None
    """Why the numbers can't be trusted, and the way out."""
    convention: Convention | None = None
    """The decimal mark, if some value shows it."""


def cast_plain(text: Arrow, trained: Convention | None = None) -> Floats | None:
    """The quick way, for a column in which every cell is a number that can be read in only one way."""
    sample = text.slice(0, SAMPLE_ROWS)
    try:
        sample.slice(0, 1).cast(pa.float64())
        sample.cast(pa.float64())
        if sample.null_count > SAMPLE_ROWS // 2:
            text.drop_null().slice(0, SAMPLE_ROWS).cast(pa.float64())
        numbers = to_numpy(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if _shows_point(sample):
        return numbers
    n_points = count_byte(text, ".")
    if not n_points or (trained not in POINT_MAY_GROUP and n_points == len(text) - text.null_count):
        return numbers
    return None


def _shows_point(plain: Arrow) -> bool:
    pointed = plain.filter(pc.match_substring(plain, "."))
    return bool(len(pointed)) and not matches(pointed, _THOUSANDS_OR_POINT).all()


def has_leading_zeros(text: Arrow) -> bool:
    zeros = text.filter(pc.starts_with(text, "0"))
    return bool((to_numpy(pc.ascii_is_decimal(zeros)) & (to_numpy(pc.binary_length(zeros)) > 1)).any())


def parse_numerals(values: pa.Array, trained: Convention | None = None) -> Numerals:
    """Read a column's distinct, stripped values by one convention: their own, or else that of training."""
    numbers = np.full(len(values), np.nan)
    values = _narrowed(values)
    if not matches(values, f"{_CANDIDATE}|{_NO_AMOUNT}").any():
        return Numerals(numbers)
    if matches(values, PLAIN).all():
        numbers = to_numpy(values.cast(pa.float64()))
        if _shows_point(values):
            return Numerals(numbers, None, "decimal point")
        return Numerals(numbers, _doubt_about_points(values, values, trained))

    bare = _without_signs(values)
    by_point, by_comma = matches(bare, _numeral(r"\.", ",")), matches(bare, _numeral(",", r"\."))
    if not (by_point | by_comma).any():
        return Numerals(numbers)
    only_point, only_comma = by_point & ~by_comma, by_comma & ~by_point
    convention: Convention | None = None
    doubt = None
    if only_point.any() or only_comma.any():
        convention = "decimal comma" if only_comma.sum() > only_point.sum() else "decimal point"
    elif by_point.any():
        convention, doubt = _settle(select(values, by_point), select(bare, by_point), trained)
    comma = (convention or trained) == "decimal comma"
    parsed = by_comma if comma else by_point
    digits = pc.replace_substring_regex(select(bare, parsed), _GAP + (r"|\." if comma else "|,"), "")
    numbers[parsed] = to_numpy(pc.replace_substring(digits, ",", ".").cast(pa.float64()))

    if only_point.any() and only_comma.any():
        numbers[only_point if comma else only_comma] = 0  # numbers too, though nobody can say which
        doubt = (
            f"{_first(values, only_point)!r} and {_first(values, only_comma)!r} use different decimal marks; "
            "write them all one way"
        )
    if bare is not values:
        doubt = doubt or _doubt_about_units(select(values, parsed & (numbers != 0)))
    return Numerals(numbers, doubt, None if doubt else convention)


def _narrowed(values: pa.Array) -> pa.Array:
    """Full-width digits as plain ones, unless leading zeros show them to be codes."""
    if is_ascii(values):
        return values
    wide = matches(values, _FULL_WIDTH)
    if not wide.any() or matches(values, rf"^\x{{ff10}}{_FULL_WIDTH}+$").any():
        return values
    return pc.if_else(from_numpy(wide), pc.utf8_normalize(values, "NFKC"), values)


def _settle(
    values: pa.Array, bare: pa.Array, trained: Convention | None
) -> tuple[Convention | None, str | None]:
    """The convention or the doubt, where every value is a number by both conventions."""
    commas = matches(bare, ",")
    if not commas.any():
        return None, _doubt_about_points(values, bare, trained)
    if matches(bare, r"\.").any():  # 1,200 beside 1.200
        return None, _either_way(_first(values, commas), "comma")
    thousands = (commas & matches(values, _POINT_CURRENCY)).any() or _padded_groups(bare, commas).any()
    if thousands and trained != "decimal comma":
        return "decimal point", None
    if not thousands and trained in ("decimal point", "decimal comma"):
        return None, None
    return None, _either_way(_first(values, commas), "comma")


def _numeral(decimal: str, thousands: str) -> str:
    groups = rf"[1-9]\d{{0,2}}(({thousands}\d{{2,3}})*{thousands}\d{{3}}|({_GAP}\d{{3}})+)"
    return rf"^[-+]?(((\d+|{groups})({decimal}\d*)?|{decimal}\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"


def _without_signs(values: pa.Array) -> pa.Array:
    """Currency and percent signs go, so 12% is 12, and every way to write a negative becomes a minus."""
    if not matches(values, _ANY_SIGN).any():
        return values
    for pattern, replacement in (
        (r"\x{2212}", "-"),
        (_NO_AMOUNT, "0"),
        (rf"^({_SYMBOL}|{_CODE} )?{_SPACE}\((.+)\)({_SPACE}(?:{_SYMBOL}|{_CODE}|%))?$", r"-\1\2\3"),
        (rf"^([-+]?)(?:{_SYMBOL}|{_CODE} ){_SPACE}", r"\1"),
        (rf"{_SPACE}(?:{_SYMBOL}|{_CODE}|%)$", ""),
        (r"^([\d.,]+)-$", r"-\1"),
    ):
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _padded_groups(bare: pa.Array, grouped: Mask) -> Mask:
    """Those of `grouped` that must be thousands: nothing that writes 950 bare writes 12.5 as 12.500."""
    small = matches(bare, _SMALL_WHOLE)
    telling = (grouped | small).all() and (small & matches(bare, "[1-9]")).any()
    return grouped & matches(bare, "0$") & bool(telling)


def _doubt_about_points(values: pa.Array, bare: pa.Array, trained: Convention | None) -> str | None:
    """A point is a decimal mark, unless training or the other values speak against it."""
    grouped = matches(bare, _THOUSANDS_OR_POINT)
    if not grouped.any():
        return None
    doubtful = grouped
    if trained not in POINT_MAY_GROUP:
        doubtful = _padded_groups(bare, grouped) | grouped & matches(values, _COMMA_CURRENCY)
    return _either_way(_first(values, doubtful), "point") if doubtful.any() else None


def _doubt_about_units(values: pa.Array) -> str | None:
    percent = matches(values, "%")
    if percent.any() and not percent.all():
        return (
            f"{_first(values, percent)!r} is a percentage and {_first(values, ~percent)!r} is not; "
            "write them all one way"
        )
    priced = select(values, matches(values, rf"\p{{Sc}}|{_CODE}"))
    signs = pc.replace_substring_regex(priced, r"[^\p{Sc}\pL]", "").unique()
    if len(signs) > 1:
        return f"the amounts are in {' and '.join(sorted(signs.to_pylist()))}; convert them to one currency"
    return None


def _either_way(value: str, mark: str) -> str:
    return (
        f"the {mark} in {value!r} may mark decimals or thousands; "
        "write the numbers with a decimal point and no thousands separator"
    )


def _first(values: pa.Array, among: Mask) -> str:
    return values[int(among.argmax())].as_py()
