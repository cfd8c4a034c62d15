"""A column's kind and cells: decided from its values in training, and imposed by the model in scoring."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rapidrules.tables.buffers import is_text, select, to_numpy
from rapidrules.tables.distinct import Distinct, distinct, is_declared
from rapidrules.tables.frames import Raw, is_plain
from rapidrules.tables.numerals import cast_plain, parse_numerals
from rapidrules.tables.text import (
    EXACT_BELOW,
    Reading,
    clean,
    placeholders,
    read_categories,
    read_text,
    trusted,
    truths,
)


def unusable(column: Raw) -> str | None:
    """What the column holds, in words, if rules can't test it."""
    if isinstance(column, np.ndarray):
        return None
    of = column.type.value_type if is_declared(column) else column.type
    if is_plain(of):
        return None
    if pa.types.is_temporal(of):
        return "dates or times"
    return "nested values" if pa.types.is_nested(of) else f"values of type {of}"


def infer(column: Raw, name: str, *, categorical: bool = False) -> Reading:
    if is_declared(column) or (categorical and is_text(column)):
        return _declared(distinct(column))
    if is_text(column):
        return read_text(column, name)
    if _is_boolean(column):
        return Reading("boolean", _real(column))
    return _declared(distinct(column)) if categorical else Reading("number", _real(column))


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


def as_numbers(column: Raw, name: str) -> Numbers:
    """True is 1 and false is 0."""
    if not (is_text(column) or is_declared(column)):
        return Numbers(_real(column))
    if is_text(column) and (cells := cast_plain(column)) is not None:
        return Numbers(cells)
    found = distinct(column)
    if not is_text(found.values):
        return Numbers(_spread_real(found))
    found = clean(found)
    numbers = np.fmax(trusted(parse_numerals(found.values), name), truths(found))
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
