"""One condition in SQL, with a guard only where an engine would treat NaN or '' unlike `predict`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rapidrules.formats.dialects import Dialect, quoted_name, quoted_text
from rapidrules.rules.conditions import Condition, IsNull, OneOf, Range
from rapidrules.rules.scales import moment_of
from rapidrules.rules.table import Column, Kind


def condition_sql(condition: Condition, column: Column, dialect: Dialect) -> str:
    """Fit to be joined to others by AND."""
    assert column.kind is not None
    name = quoted_name(column.name, dialect)
    if column.kind == "date":
        return _date_sql(condition, name, dialect, zoned=column.convention == "time zone")
    return _BY_KIND[column.kind](condition, name, dialect)


def _date_sql(condition: Condition, name: str, dialect: Dialect, *, zoned: bool) -> str:
    """As a number that is never NaN."""

    def literal(microseconds: float) -> str:
        moment = moment_of(microseconds).isoformat(" ")
        day = moment.removesuffix(" 00:00:00")
        of_day, of_time, of_zoned = dialect.dates
        return of_zoned.format(moment) if zoned else (of_time if day == moment else of_day).format(day)

    of_dates = replace(dialect, double=literal, is_nan=None, is_not_nan=None, as_number="{}")
    return _number_sql(condition, dialect.as_date.format(name), of_dates)


def _number_sql(condition: Condition, name: str, dialect: Dialect) -> str:
    missing = [f"{name} IS NULL", *([dialect.is_nan.format(name)] if dialect.is_nan else [])]
    not_nan = [dialect.is_not_nan.format(name)] if dialect.is_not_nan else []
    if isinstance(condition, IsNull):
        return " AND ".join([f"{name} IS NOT NULL", *not_nan]) if condition.negated else _any(missing)

    if isinstance(condition, Range):
        bounds, listed, negated = condition.bounds, condition.excluding, True
    else:
        bounds, listed, negated = {}, tuple(map(float, condition.values)), condition.negated
    compared = dialect.as_number.format(name)
    tests = {sign: f"{compared} {sign} {dialect.double(bound)}" for sign, bound in bounds.items()}
    if listed or not bounds:
        tests["<>" if negated else "="] = _listing(compared, [*map(dialect.double, listed)], negated)

    if condition.or_null:
        test = " AND ".join(tests.values())
        return _any([f"({test})" if len(tests) > 1 else test, *missing])
    nan_passes = all(sign in dialect.nan_passes for sign in tests)
    return " AND ".join([*tests.values(), *(not_nan if nan_passes else [])])


def _category_sql(condition: Condition, name: str, dialect: Dialect) -> str:
    """An empty string is missing."""
    if isinstance(condition, IsNull):
        return f"{name} <> ''" if condition.negated else _any([f"{name} IS NULL", f"{name} = ''"])
    assert isinstance(condition, OneOf)
    values = [quoted_text(str(value), dialect) for value in condition.values if value != ""]
    return _one_of(condition, name, [*values, "''"] if condition.negated != condition.or_null else values)


def _boolean_sql(condition: Condition, name: str, dialect: Dialect) -> str:
    name = dialect.as_boolean.format(name)
    if isinstance(condition, IsNull):
        return f"{name} IS NOT NULL" if condition.negated else f"{name} IS NULL"
    assert isinstance(condition, OneOf)
    return _one_of(condition, name, [dialect.booleans[bool(value)] for value in condition.values])


def _one_of(condition: OneOf, name: str, values: Sequence[str]) -> str:
    test = _listing(name, values, condition.negated)
    return _any([test, f"{name} IS NULL"]) if condition.or_null else test


def _listing(name: str, values: Sequence[str], negated: bool) -> str:
    if not values:
        return f"{name} IS NOT NULL" if negated else "1 = 0"
    if len(values) == 1:
        return f"{name} {'<>' if negated else '='} {values[0]}"
    return f"{name} {'NOT IN' if negated else 'IN'} ({', '.join(values)})"


def _any(tests: Sequence[str]) -> str:
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"


_BY_KIND: dict[Kind, Callable[[Condition, str, Dialect], str]] = {
    "number": _number_sql,
    "code": _number_sql,
    "category": _category_sql,
    "boolean": _boolean_sql,
}
