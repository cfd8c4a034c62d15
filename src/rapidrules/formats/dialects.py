"""How each SQL engine spells a name, a text and a float64, so that it reads back exactly."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

from rapidrules.errors import RulesError
from rapidrules.formats.literals import number_text

_POSTGRESQL_NAME_BYTES = 63  # it cuts longer names
# SQLite parses a decimal with a few spare bits and rounds twice, so it misreads some, such as 4.91e-06.
_SQLITE_SAFE_ULPS = 0.49  # the spare bits decide only this close to halfway between two floats
_SQLITE_SAFE_EXPONENT = 22  # larger powers of ten are themselves rounded
_SQLITE_INTEGER_BITS = 62


@dataclass(frozen=True)
class Dialect:
    title: str
    name: Callable[[str], str]
    text: Callable[[str], str]
    double: Callable[[float], str]
    same_name: Callable[[str], object]
    """Names with equal results are one name to the engine."""
    is_nan: str | None
    """A template. None for a type that has no NaN."""
    is_not_nan: str | None
    nan_passes: tuple[str, ...]
    """The comparisons with a number that can be true of NaN."""
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    as_number: str = "{}"
    as_boolean: str = "{}"
    bad_name: str = r"\A\Z|\x00"
    """A pattern for the names that cannot be written."""
    holds_nul: bool = True
    dates: tuple[str, str, str] = ("DATE '{}'", "TIMESTAMP '{}'", "TIMESTAMPTZ '{}+00'")
    """Templates for a day, a time, and a time in UTC."""
    as_date: str = "{}"


def _doubling(quote: str) -> Callable[[str], str]:
    return lambda text: quote + text.replace(quote, quote * 2) + quote


def _backslashed(text: str, quote: str = "'") -> str:
    def escaped(letter: str) -> str:
        if letter.isprintable():
            return f"\\{letter}" if letter in (quote, "\\") else letter
        return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"

    return quote + "".join(map(escaped, text)) + quote


def _joining(function: str, plain: Callable[[str], str]) -> Callable[[str], str]:
    """For engines with no escape for some letters: `'a' || chr(10) || 'b'`."""

    def text(value: str) -> str:
        if value.isprintable():
            return plain(value)
        pieces: list[str] = []
        for shows, run in groupby(value, str.isprintable):
            letters = "".join(run)
            pieces += [plain(letters)] if shows else [f"{function}({ord(letter)})" for letter in letters]
        return f"({' || '.join(pieces)})"

    return text


def _postgresql_name(name: str) -> str:
    quoted = _doubling('"')(name)
    if name.isprintable():
        return quoted
    letters = quoted.replace("\\", "\\\\")
    return "U&" + "".join(letter if letter.isprintable() else f"\\+{ord(letter):06x}" for letter in letters)


def _postgresql_text(text: str) -> str:
    """Only in the `E` form does a backslash mean the same under every server setting."""
    return _doubling("'")(text) if text.isprintable() and "\\" not in text else f"E{_backslashed(text)}"


def _with_exponent(number: float) -> str:
    """Without one, a literal is a DECIMAL, which would be rounded to fit a float32 column."""
    text = number_text(number)
    return text if "e" in text else f"{text}e0"


def _sqlite_double(number: float) -> str:
    """The decimal if SQLite is sure to read it right, or else an integer scaled by powers of two."""
    text = repr(float(number))
    ulps_off = abs(Fraction(text) - Fraction(number)) / Fraction(math.ulp(math.nextafter(number, 0)))
    if ulps_off < _SQLITE_SAFE_ULPS and abs(int(Decimal(text).as_tuple().exponent)) <= _SQLITE_SAFE_EXPONENT:
        return text
    fraction, exponent = math.frexp(number)
    whole, shift = int(math.ldexp(fraction, 53)), exponent - 53
    full_steps, last_step = divmod(abs(shift), _SQLITE_INTEGER_BITS)
    factors = [1 << _SQLITE_INTEGER_BITS] * full_steps + [1 << last_step]
    scaling = "".join(f" {'*' if shift > 0 else '/'} {factor}" for factor in factors)
    return f"(/* {text} */ 1.0 * {whole}{scaling})"


def _ascii_folded(name: str) -> bytes:
    return name.encode(errors="replace").lower()


_NAN_IS_LARGEST = (">", ">=", "<>")

DIALECTS = {
    "duckdb": Dialect(
        "DuckDB",
        name=_doubling('"'),
        text=_joining("chr", _doubling("'")),
        double=_with_exponent,
        same_name=_ascii_folded,
        # It answers comparisons, and even isnan, from a Parquet file's least and largest, which omit NaN.
        is_nan="NOT (isfinite({0}) OR isinf({0}))",
        is_not_nan="(isfinite({0}) OR isinf({0}))",
        nan_passes=(*_NAN_IS_LARGEST, "<", "<=", "="),
    ),
    "sqlite": Dialect(
        "SQLite",
        name=_doubling("`"),  # in double quotes, the name of a missing column would be read as text
        text=_joining("char", _doubling("'")),
        double=_sqlite_double,
        same_name=_ascii_folded,
        # Any cell may be text, as after `.import`, where an empty one does the work of NaN.
        is_nan="{} = ''",
        is_not_nan="{} <> ''",
        nan_passes=(*_NAN_IS_LARGEST, "<", "<=", "="),
        booleans=("0", "1"),
        as_number="CAST({} AS REAL)",
        as_boolean="(lower(nullif({}, '')) IN ('1', '1.0', 'true'))",
        dates=("julianday('{}')",) * 3,
        as_date="julianday({})",
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        name=_postgresql_name,
        text=_postgresql_text,
        double=lambda number: f"{number_text(number)}::float8",
        same_name=lambda name: name.encode(errors="replace")[:_POSTGRESQL_NAME_BYTES].decode(errors="ignore"),
        is_nan="{} = 'NaN'::float8",
        is_not_nan="{} <> 'NaN'::float8",
        nan_passes=_NAN_IS_LARGEST,
        holds_nul=False,
    ),
    "spark": Dialect(  # it substitutes ${variables} before it parses, even inside quotes
        "Spark",
        name=_doubling("`"),
        text=lambda text: _backslashed(text).replace("${", "$\\u007b"),
        double=lambda number: f"{number_text(number)}D",
        same_name=str.lower,
        is_nan="isnan({})",
        is_not_nan="NOT isnan({})",
        nan_passes=_NAN_IS_LARGEST,
        bad_name=r"\A\Z|\x00|\$\{",
        dates=("DATE '{}'", "TIMESTAMP '{}'", "TIMESTAMP '{}Z'"),
    ),
    "bigquery": Dialect(
        "BigQuery",
        name=lambda name: _backslashed(name, "`"),
        text=_backslashed,
        double=lambda number: f"CAST({_with_exponent(number)} AS FLOAT64)",  # a bare one may become NUMERIC
        same_name=str.lower,
        is_nan="IS_NAN({})",
        is_not_nan="NOT IS_NAN({})",
        nan_passes=("<>",),
        dates=("'{}'", "'{}'", "TIMESTAMP '{}+00'"),  # text takes the type of the column
    ),
    "snowflake": Dialect(
        "Snowflake",
        name=_doubling('"'),
        text=_joining("CHR", _backslashed),
        double=lambda number: f"'{number_text(number)}'::FLOAT",  # unquoted, it would be a NUMBER first
        same_name=str,
        is_nan="{}::FLOAT = 'NaN'",
        is_not_nan="{}::FLOAT <> 'NaN'",
        nan_passes=_NAN_IS_LARGEST,
        dates=("DATE '{}'", "TIMESTAMP '{}'", "'{} +00:00'::TIMESTAMP_TZ"),
    ),
}
_ALIASES = {"postgres": "postgresql"}


def find_dialect(name: str) -> Dialect:
    key = str(name).lower()
    if (dialect := DIALECTS.get(_ALIASES.get(key, key))) is None:
        raise RulesError(f"there is no SQL dialect {name!r}: choose one of {', '.join(DIALECTS)}")
    return dialect


def quoted_name(name: str, dialect: Dialect) -> str:
    if re.search(dialect.bad_name, name):
        raise RulesError(f"{dialect.title} cannot express the name {name!r}: rename it, and fit again")
    return dialect.name(name)


def quoted_text(text: str, dialect: Dialect) -> str:
    if "\0" in text and not dialect.holds_nul:
        raise RulesError(
            f"{dialect.title} cannot hold the NUL character in {text!r}: remove it, and fit again"
        )
    return dialect.text(text)
