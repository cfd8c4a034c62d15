"""Dates and times, typed or as people write them, as microseconds since 1970."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.errors import RulesError
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.scales import DAY, EARLIEST, LATEST, moment_of
from rapidrules.rules.table import Convention
from rapidrules.tables.buffers import Arrow, from_strings, matches, to_numpy

FIRST_SHORT_YEAR = 1950  # a year of two digits lies in the century from here
GLANCE = 20  # values that are looked at before a column is parsed in full

_MONTHS = from_strings(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"])
_NAME = (
    "(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:[t:]|,? +)(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r"[ \x{202f}]?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|(?P<hours>[-+]\d\d)(?::?(?P<minutes>\d\d))?)?)?"
)
_DAYS = tuple(
    rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{form}"
    for form in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        r"(?P<year>\d{4})\.(?P<month>\d\d)\.(?P<day>\d\d)",
        rf"(?P<first>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",  # with points, the day always leads
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",  # but 1.2.10 is a version
        rf"{_DAY}[- /]?{_NAME}[- /,]*{_YEAR}",
        rf"{_NAME}[- ]+{_DAY},?[- ]{_YEAR}",
    )
)
_FORMS = tuple(f"{day}{_TIME}$" for day in _DAYS)
_MAYBE = re.compile(r"\d[-/.] ?\d\d?[-/.] ?\d|\d.{0,3}[A-Za-z]{3,9}\W{0,2}\d\d|[A-Za-z]{3}\W+\d\d?\D+\d\d")
_NUMBERS = ("year", "month", "day", "first", "other", "hour", "minute", "second", "hours", "minutes")


@dataclass(frozen=True)
class DateOrder:
    """What is known of 01/02/2024 besides its own column."""

    stated: Convention | None = None
    otherwise: Callable[[], Convention | None] = lambda: None


@dataclass(frozen=True)
class Dates:
    instants: Floats
    """NaN where the text is no date."""
    convention: Convention | None = None
    short_year: int | None = None
    """The place of a date whose year has two digits."""


def is_date(column: Arrow | NDArray[Any]) -> bool:
    return not isinstance(column, np.ndarray) and (
        pa.types.is_date(column.type) or pa.types.is_timestamp(column.type)
    )


def typed_dates(column: Arrow) -> Dates:
    """A time with a zone counts in UTC."""
    unit = getattr(column.type, "unit", "ms" if pa.types.is_date64(column.type) else "day")
    ticks = to_numpy(column.cast(pa.int32() if unit == "day" else pa.int64()), 0)
    scale = {"day": float(DAY), "s": 1e6, "ms": 1e3}.get(unit, 1.0)
    instants = np.clip((ticks // 1000 if unit == "ns" else ticks) * scale, EARLIEST, LATEST)
    if column.null_count:
        instants[to_numpy(column.is_null())] = np.nan
    return Dates(instants, "time zone" if getattr(column.type, "tz", None) else None)


def cast_iso(text: Arrow) -> Dates | None:
    """The quick way, for a column in which every cell is an ISO date without a zone."""
    if not may_be_dates(text):
        return None
    try:
        text.slice(0, GLANCE).cast(pa.timestamp("us"))  # the cast is slow to fail
        return typed_dates(text.cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        return None


def may_be_dates(text: Arrow) -> bool:
    return any(_MAYBE.search(value or "") for value in text.slice(0, GLANCE).to_pylist())


def parse_dates(values: pa.Array, name: str, order: DateOrder) -> Dates:
    """Read a column's distinct, stripped values, all by one order of day and month."""
    parts = _split(values)
    return _assemble(parts, _settle_order(values, parts, name, order))


def is_written_as_date(values: pa.Array) -> Mask:
    """In either order of day and month."""
    parts = _split(values)
    return ~np.isnan(
        np.fmax(_assemble(parts, "day first").instants, _assemble(parts, "month first").instants)
    )


def starts_with_date(values: pa.Array) -> Mask:
    """Whatever follows, such as a time in a form that is not known."""
    return np.logical_or.reduce([matches(values, rf"{day}(?:[-:t, ]|$)") for day in _DAYS])


def _assemble(parts: dict[str, NDArray[np.int64]], convention: Convention | None) -> Dates:
    day, month = ("first", "other") if convention != "month first" else ("other", "first")
    year = np.where(
        parts["short"], FIRST_SHORT_YEAR + (parts["year"] - FIRST_SHORT_YEAR) % 100, parts["year"]
    )
    days, months = parts["day"] + parts[day], parts["month"] + parts[month]
    start = ((year - 1970) * 12 + months - 1).astype("datetime64[M]")
    midnight = start.astype("datetime64[D]") + (days - 1).astype("timedelta64[D]")
    valid = (year > 0) & (months >= 1) & (months <= 12) & (midnight.astype("datetime64[M]") == start)
    valid &= (parts["hour"] < 24) & (parts["minute"] < 60) & (parts["second"] <= 60)
    valid &= (parts["offset"] >= -12 * 60) & (parts["offset"] <= 14 * 60)  # 14:00-15:00 is a slot
    minutes = parts["hour"] * 60 + parts["minute"] - parts["offset"]
    ticks = ((midnight.astype(np.int64) * 1440 + minutes) * 60 + parts["second"]) * 10**6 + parts["fraction"]
    instants = np.where(valid, np.clip(ticks, EARLIEST, LATEST), np.nan)
    short = next(iter(np.flatnonzero(parts["short"] & valid).tolist()), None)
    return Dates(instants, "time zone" if parts["zoned"].any() else convention, short)


def short_year_note(dates: Dates, values: pa.Array, name: str) -> str | None:
    if dates.short_year is None:
        return None
    return (
        f"Column {name!r} has years of two digits, read as {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}: "
        f"{values[dates.short_year].as_py()!r} is {moment_of(dates.instants[dates.short_year]).date()}."
    )


def shown_order(values: pa.Array) -> Convention | None:
    """The order that the values show by themselves."""
    shown = _evidence(_split(values))
    return next(iter(shown)) if len(shown) == 1 else None


def _split(values: pa.Array) -> dict[str, NDArray[np.int64]]:
    """Each part of each value, and zero where it has none."""
    keys = (*_NUMBERS, "fraction", "offset", "short", "zoned")
    parts, left = {key: np.zeros(len(values), np.int64) for key in keys}, np.ones(len(values), np.bool_)
    for form in _FORMS:
        if not left.any():
            break
        found = pc.extract_regex(values, form)
        own = to_numpy(found.is_valid())
        if own.any():
            left &= ~own
            for key, numbers in _numbers(found.drop_null()).items():
                parts[key][own] = numbers
    return parts


def _numbers(found: pa.StructArray) -> dict[str, NDArray[Any]]:
    texts = {field.name: found.field(field.name) for field in found.type}

    def whole(text: Arrow) -> NDArray[np.int64]:
        return to_numpy(pc.ascii_lpad(pc.ascii_ltrim(text, "+"), 1, "0").cast(pa.int64()))

    numbers = {key: whole(texts[key]) for key in _NUMBERS if key in texts}
    if "name" in texts:
        names = pc.utf8_lower(pc.utf8_slice_codeunits(texts["name"], 0, 3))
        numbers["month"] = to_numpy(pc.index_in(names, value_set=_MONTHS)) + 1
    hour, halved = numbers["hour"], matches(texts["half"], ".")
    return numbers | {
        "hour": np.where(halved & (hour <= 12), hour % 12 + 12 * matches(texts["half"], "[pP]"), hour),
        "fraction": whole(pc.ascii_rpad(texts["fraction"], 6, "0")),
        "offset": numbers["hours"] * 60 + numbers["minutes"] * (1 - 2 * matches(texts["hours"], "-")),
        "short": to_numpy(pc.binary_length(texts["year"])) == 2,
        "zoned": matches(texts["zone"], "."),
    }


def _evidence(parts: dict[str, NDArray[np.int64]]) -> dict[Convention, int]:
    """For each order that some value can only be in, the place of such a value."""
    first, other = parts["first"], parts["other"]
    only: dict[Convention, Any] = {
        "day first": (first > 12) & (first <= 31) & (other <= 12),
        "month first": (other > 12) & (other <= 31) & (first <= 12),
    }
    return {order: int(own.argmax()) for order, own in only.items() if own.any()}


def _settle_order(
    values: pa.Array, parts: dict[str, NDArray[np.int64]], name: str, order: DateOrder
) -> Convention | None:
    shown = _evidence(parts)
    examples = [f"{values[place].as_py()!r} is {own}" for own, place in shown.items()]
    if len(shown) > 1:
        raise RulesError(f"In column {name!r}, {' and '.join(examples)}. Write all the dates one way.")
    if shown and order.stated not in (None, *shown):
        raise RulesError(f"In column {name!r}, {examples[0]}, against the date order that was given.")
    first, other = parts["first"], parts["other"]
    either = (first != other) & (np.maximum(first, other) <= 12) & (np.minimum(first, other) > 0)
    if shown or not either.any():
        return next(iter(shown), None)
    if settled := order.stated or order.otherwise():
        return settled
    raise RulesError(
        f"In column {name!r}, the date {values[int(either.argmax())].as_py()!r} may have the day or the "
        "month first. Give --date-order dmy or mdy (date_order in read_table), or use ISO dates."
    )
