"""A column's kind and cells: decided from its values in training, and imposed by the model in scoring."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.errors import RulesError
from rapidrules.rules.arrays import Floats
from rapidrules.rules.table import Convention, Value
from rapidrules.tables.buffers import Arrow, is_text, select, to_numpy
from rapidrules.tables.cleaning import clean, placeholders
from rapidrules.tables.dates import (
    DateOrder,
    cast_iso,
    is_date,
    may_be_dates,
    parse_dates,
    short_year_note,
    shown_order,
    typed_dates,
)
from rapidrules.tables.distinct import Distinct, Distinguish, declared, distinct, is_declared
from rapidrules.tables.frames import Frame
from rapidrules.tables.numerals import cast_plain, parse_numerals
from rapidrules.tables.raw import Raw, is_plain
from rapidrules.tables.text import (
    EXACT_BELOW,
    Copies,
    Reading,
    are_long_codes,
    read_categories,
    read_text,
    trusted,
    truths,
)


def unusable(column: Raw) -> str | None:
    """What the column holds, in words, unless that is numbers, booleans or text."""
    if isinstance(column, np.ndarray):
        return None
    of = column.type.value_type if is_declared(column) else column.type
    if is_plain(of):
        return None
    if pa.types.is_temporal(of):
        return "dates" if is_date(column) else "times of day or durations"
    return "nested values" if pa.types.is_nested(of) else f"values of type {of}"


def infer(
    column: Raw,
    name: str,
    *,
    categorical: bool = False,
    order: DateOrder | None = None,
    copies: Copies = None,
    distinguish: Distinguish = distinct,
) -> Reading:
    if is_date(column) and categorical:
        column = as_text(column)
    if is_declared(column) and not categorical and (reading := _ordered(column)):
        return reading
    if is_declared(column) or (categorical and is_text(column)):
        return _declared(distinguish(column))
    if is_text(column):
        return read_text(column, name, order, copies, distinguish)
    if is_date(column):
        dates = typed_dates(column)
        return Reading("date", dates.instants, convention=dates.convention)
    if _is_boolean(column):
        return Reading("boolean", _real(column))
    numbers = _real(column)
    is_coded = categorical or (_is_int64(column) and are_long_codes(column, numbers))
    return _declared(distinct(column)) if is_coded else Reading("number", numbers)


def date_order(frame: Frame, trained: Convention | None = None) -> DateOrder:
    """A column that doesn't show its own order follows the table's other columns, and then training."""

    @cache
    def otherwise() -> Convention | None:
        texts: Iterable[Arrow] = filter(is_text, map(frame.column, range(len(frame.names))))
        shown = {
            shown_order(clean(distinct(text)).values) for text in texts if may_be_dates(text.drop_null())
        }
        orders = shown - {None} or {trained} & {"day first", "month first"}
        return orders.pop() if len(orders) == 1 else None

    return DateOrder(frame.date_order, otherwise)


def as_text(dates: Arrow) -> Arrow:
    return pc.replace_substring_regex(dates.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")


def _ordered(column: Arrow) -> Reading | None:
    """None unless the order says something: two levels have none to speak of."""
    found = declared(column) if column.type.ordered else None
    if found is None or len(found.values) <= 2:
        return None
    if not is_text(found.values):
        rising = (np.diff(to_numpy(found.values).astype(np.float64)) > 0).all()
        return Reading("number", _spread_real(found)) if rising else None
    found = clean(found)
    ranks = found.spread(np.arange(len(found.values), dtype=np.float64))
    return Reading("ordered", ranks, levels=tuple(found.values.to_pylist()))


def _declared(found: Distinct) -> Reading:
    if is_text(found.values):
        return read_categories(found)
    values = to_numpy(found.values)
    if values.dtype.kind in "iu" and np.abs(values.astype(np.float64)).max(initial=0) >= EXACT_BELOW:
        return Reading("category", Distinct(found.codes, found.values.cast(pa.string())).categories())
    return Reading("boolean" if _is_boolean(values) else "code", _spread_real(found))


def _spread_real(found: Distinct) -> NDArray[Any]:
    values = _real(found.values)
    if found.codes.min(initial=0) < 0:
        return found.spread(values.astype(np.float64))
    return values.take(found.codes)


def _is_boolean(column: Raw) -> bool:
    return column.dtype.kind == "b" if isinstance(column, np.ndarray) else pa.types.is_boolean(column.type)


def _is_int64(column: Raw) -> bool:
    return str(column.dtype if isinstance(column, np.ndarray) else column.type).endswith("int64")


def _real(column: Raw) -> NDArray[Any]:
    array = column if isinstance(column, np.ndarray) else to_numpy(column)
    return array.view(np.uint8) if array.dtype.kind == "b" else array


@dataclass(frozen=True)
class Numbers:
    cells: NDArray[Any]
    unread: list[Any] = field(default_factory=list)
    """The values that could not be read, and became missing."""
    n_unread: int = 0
    """The rows that they fill."""
    doubt: str | None = None


def as_numbers(column: Raw, name: str, trained: Convention | None = None) -> Numbers:
    """True is 1 and false is 0."""
    if not (is_text(column) or is_declared(column)):
        return Numbers(_real(column))
    if is_text(column) and (cells := cast_plain(column, trained)) is not None:
        return Numbers(cells)
    found = distinct(column)
    if not is_text(found.values):
        return Numbers(_spread_real(found))
    found = clean(found)
    return _noting_unread(found, np.fmax(trusted(parse_numerals(found.values, trained), name), truths(found)))


def as_dates(column: Raw, name: str, order: DateOrder) -> Numbers:
    if is_date(column):
        return Numbers(typed_dates(column).instants)
    if is_text(column) and (dates := cast_iso(column)):
        return Numbers(dates.instants)
    found = distinct(column)
    if not len(found.values):
        return Numbers(np.full(len(column), np.nan))
    if not is_text(found.values):
        raise RulesError(f"Column {name!r} holds numbers, but in training it held dates. Give it as dates.")
    found = clean(found)
    dates = parse_dates(found.values, name, order)
    return replace(_noting_unread(found, dates.instants), doubt=short_year_note(dates, found.values, name))


def as_ranks(found: Distinct, levels: Sequence[Value]) -> Numbers:
    ranks = {level: rank for rank, level in enumerate(levels)}
    return _noting_unread(
        found, np.array([ranks.get(value, np.nan) for value in found.values.to_pylist()], float)
    )


def _noting_unread(found: Distinct, numbers: Floats) -> Numbers:
    unread = np.isnan(numbers) & ~placeholders(found)
    if not unread.any():
        return Numbers(found.spread(numbers))
    values = select(found.values, unread).to_pylist()
    return Numbers(found.spread(numbers), values, int(found.counts()[unread].sum()))


def as_booleans(column: Raw, name: str) -> Numbers:
    read = as_numbers(column, name)
    other = (read.cells != 0) & (read.cells != 1) & ~np.isnan(read.cells)
    if not other.any():
        return read
    unread = read.unread + np.unique(read.cells[other]).tolist()
    return Numbers(np.where(other, np.nan, read.cells), unread, read.n_unread + int(other.sum()))
