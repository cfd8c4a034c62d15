"""An engine's columns as the cells that rules test: float64 or clean text, and null where missing."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import Adapter, epoch, raw
from rapidrules.errors import RulesError
from rapidrules.rules.scales import EARLIEST, LATEST
from rapidrules.rules.table import Categories, Column
from rapidrules.tables.buffers import Arrow, from_categories, from_numpy
from rapidrules.tables.cleaning import MISSING
from rapidrules.tables.frames import Frame, as_frame
from rapidrules.tables.numerals import PLAIN
from rapidrules.tables.oddities import Findings, Oddities
from rapidrules.tables.raw import Raw
from rapidrules.tables.scoring import read_column
from rapidrules.tables.spreadsheets import check_not_swapped
from rapidrules.tables.targets import read_amounts

MAX_LOOKED_UP = 20_000  # different values in a query's own table of them
TEXT_TYPES = (nw.String, nw.Categorical, nw.Enum)
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
# Not `is_in`, which DuckDB turns into a join, and then runs even where the result is not used.
_IS_MISSING = f"^({'|'.join(map(re.escape, MISSING.to_pylist()))})$"


class Typed(NamedTuple):
    position: int
    column: Column
    is_target: bool = False
    """Then a value that can't be read is an error, and not missing."""


Wanted = Mapping[str, Typed]
"""By the names that the cells get in the query."""


def typed_name(position: int) -> str:
    """The query's name for a column once it is read as its kind."""
    return f"k{position}"


def amount_cells(position: int) -> Typed:
    return Typed(position, Column("the target", "number"), is_target=True)


def with_cells(table: Any, adapter: Adapter, wanted: Wanted, findings: Findings) -> Any:
    """`table` is native, with its columns named by position. The result is a narwhals frame."""
    schema = nw.from_native(table).collect_schema()
    dated = {own.position for own in wanted.values() if schema[raw(own.position)] in (nw.Date, nw.Datetime)}
    for position in sorted(dated):
        table = adapter.with_epoch(table, position)
    frame = nw.from_native(table)
    cells = {
        name: _cells(frame, adapter, own, schema[raw(own.position)], findings) for name, own in wanted.items()
    }
    return frame.with_columns(**cells) if cells else frame


def read_cells(given: Raw, typed: Typed, frame: Frame) -> tuple[Arrow, Oddities]:
    """Values that have been fetched, read as a frame's are."""
    cells, oddities = read_column(given, typed.column, frame)
    if typed.is_target and oddities.unread:
        read_amounts(given)  # which says what is wrong
    if isinstance(cells, Categories):
        return from_categories(cells), oddities
    return from_numpy(cells.astype(np.float64, copy=False), ~np.isnan(cells)), oddities


def cleaned(text: nw.Expr) -> nw.Expr:
    stripped = _stripped(text.str.replace_all("\xa0", " ", literal=True))
    return nw.when(~stripped.str.contains(_IS_MISSING)).then(stripped)


def _cells(frame: Any, adapter: Adapter, typed: Typed, of: Any, findings: Findings) -> nw.Expr:
    given, kind = nw.col(raw(typed.position)), typed.column.kind
    is_text = of in TEXT_TYPES or (of == nw.Unknown and kind == "category")  # such as a UUID
    given = given.cast(nw.String) if is_text or of == nw.Decimal else given  # text gives the nearest float
    if kind == "category" and of == nw.Decimal and of.scale:  # or 20.00 would not be the code 20
        given = given.cast(nw.Float64)
    if kind == "category" and is_text:
        return cleaned(given)
    if kind == "date" and of in (nw.Date, nw.Datetime):
        return nw.col(epoch(typed.position)).clip(EARLIEST, LATEST).cast(nw.Float64)
    if kind in ("number", "code", "boolean") and of == nw.Boolean:
        return given.cast(nw.Int32).cast(nw.Float64)
    if kind in ("number", "code") and of.is_numeric():
        number = given.cast(nw.Float64)
        # Not `is_nan`, which DuckDB answers from a Parquet file's statistics, where NaN is left out.
        return (
            nw.when(number.is_finite() | (number.abs() == math.inf)).then(number) if of.is_float() else number
        )
    return _converted(frame.select(value=given), adapter, typed, given, is_text, findings)


def _stripped(text: nw.Expr) -> nw.Expr:
    """By a pattern, which DuckDB applies once to each value of a dictionary. It trims row by row."""
    return text.str.replace_all(f"^[{SPACES}]+|[{SPACES}]+$", "")


def _converted(
    values: Any, adapter: Adapter, typed: Typed, given: nw.Expr, is_text: bool, findings: Findings
) -> nw.Expr:
    """A column of another type than in training. Its different `values` are read here, as a frame's are."""
    column = typed.column
    to = nw.String() if column.kind == "category" else nw.Float64()
    if is_text and column.kind in ("number", "code") and column.convention != "decimal comma":
        is_plain = _stripped(nw.col("value")).str.contains(PLAIN)
        others = _look_up(values.filter(~is_plain), adapter, typed)
        if others and not others.cells:  # they are all missing, so the engine's own cast will do
            n_plain = values.filter(is_plain).select(nw.len().cast(nw.Int64)).to_native()
            check_not_swapped(others.unread, column, lambda: adapter.collect(n_plain)[0][0].as_py())
            findings.add(column, others.unread)
            return nw.when(_stripped(given).str.contains(PLAIN)).then(_stripped(given)).cast(to)
    found = _look_up(values, adapter, typed)
    if found is None:
        raise RulesError(
            f"Column {column.name!r} is not of the type of a {column.kind}, and has too many different "
            "values to read one by one. Cast it in the engine first."
        )
    check_not_swapped(found.unread, column, lambda: found.n_read)
    findings.add(column, found.unread)
    return (
        given.replace_strict(found.cells, default=None, return_dtype=to) if found.cells else nw.lit(None, to)
    )


class _Lookup(NamedTuple):
    cells: dict[Any, Any]
    """By value, for those that are not missing."""
    unread: Oddities
    n_read: int


def _look_up(values: Any, adapter: Adapter, typed: Typed) -> _Lookup | None:
    """None if there are too many."""
    counted = values.drop_nulls().group_by("value").agg(nw.len().cast(nw.Int64))
    found = adapter.collect(counted.head(MAX_LOOKED_UP).to_native())
    if len(found) == MAX_LOOKED_UP:
        return None
    frame = as_frame(pa.table([found["value"]], [typed.column.name]))
    cells, oddities = read_cells(frame.column(0), typed, frame)
    rows = list(zip(found["value"].to_pylist(), cells.to_pylist(), found["len"].to_pylist(), strict=True))
    unread = set(oddities.unread)
    n_unread = sum(
        n for value, _, n in rows if (value.strip() if isinstance(value, str) else value) in unread
    )
    return _Lookup(
        {value: cell for value, cell, _ in rows if cell is not None},
        Oddities(oddities.unread, n_unread, doubt=oddities.doubt),
        sum(n for _, cell, n in rows if cell is not None),
    )
