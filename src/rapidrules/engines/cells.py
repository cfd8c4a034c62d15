"""An engine's columns as the cells that rules test: float64 or clean text, and null where missing."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import Adapter, epoch, raw
from rapidrules.errors import RulesError
from rapidrules.rules.scales import EARLIEST, LATEST
from rapidrules.rules.table import Categories, Cells, Column
from rapidrules.tables.buffers import Arrow, from_categories, from_numpy
from rapidrules.tables.frames import as_frame
from rapidrules.tables.numerals import PLAIN
from rapidrules.tables.scoring import read_column
from rapidrules.tables.text import MISSING

MAX_LOOKED_UP = 20_000  # different values in a query's own table of them
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))


class Typed(NamedTuple):
    position: int
    column: Column


Wanted = Mapping[str, Typed]
"""By the names that the cells get in the query."""


def with_cells(table: Any, adapter: Adapter, wanted: Wanted) -> Any:
    """`table` is native, with its columns named by position. The result is a narwhals frame."""
    schema = nw.from_native(table).collect_schema()
    dated = {own.position for own in wanted.values() if schema[raw(own.position)] in (nw.Date, nw.Datetime)}
    for position in sorted(dated):
        table = adapter.with_epoch(table, position)
    frame = nw.from_native(table)
    cells = {name: _cells(frame, adapter, own, schema[raw(own.position)]) for name, own in wanted.items()}
    return frame.with_columns(**cells) if cells else frame


def cells_to_arrow(cells: Cells) -> Arrow:
    if isinstance(cells, Categories):
        return from_categories(cells)
    return from_numpy(cells.astype(np.float64, copy=False), ~np.isnan(cells))


def _cells(frame: Any, adapter: Adapter, typed: Typed, of: Any) -> nw.Expr:
    given, kind = nw.col(raw(typed.position)), typed.column.kind
    is_text = of in (nw.String, nw.Categorical, nw.Enum)
    given = given.cast(nw.String) if is_text or of == nw.Decimal else given  # text gives the nearest float
    if kind == "category" and is_text:
        stripped = _stripped(given.str.replace_all("\xa0", " ", literal=True))
        return nw.when(~stripped.is_in(MISSING.to_pylist())).then(stripped)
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
    return _looked_up(frame, adapter, typed, given, is_text)


def _stripped(text: nw.Expr) -> nw.Expr:
    """By a pattern, which DuckDB applies once to each value of a dictionary. It trims row by row."""
    return text.str.replace_all(f"^[{SPACES}]+|[{SPACES}]+$", "")


def _looked_up(frame: Any, adapter: Adapter, typed: Typed, given: nw.Expr, is_text: bool) -> nw.Expr:
    """A column of another type than in training. Its different values are read here, as a frame's are."""
    column = typed.column
    to = nw.String() if column.kind == "category" else nw.Float64()

    def read(values: Any) -> dict[Any, Any] | None:
        found = adapter.collect(values.drop_nulls().unique().head(MAX_LOOKED_UP).to_native())
        if found.num_rows == MAX_LOOKED_UP:
            return None
        own = as_frame(pa.table([found.column(0)], [column.name]))
        cells = cells_to_arrow(read_column(own.column(0), column, own)[0]).to_pylist()
        pairs = zip(found.column(0).to_pylist(), cells, strict=True)
        return {value: cell for value, cell in pairs if cell is not None}

    values = frame.select(value=given)
    if is_text and column.kind in ("number", "code") and column.convention != "decimal comma":
        plain = _stripped(nw.col("value")).str.contains(PLAIN)
        if read(values.filter(~plain)) == {}:  # all the other values are missing
            stripped = _stripped(given)
            return nw.when(stripped.str.contains(PLAIN)).then(stripped).cast(to)
    cells = read(values)
    if cells is None:
        raise RulesError(
            f"Column {column.name!r} is not of the type of a {column.kind}, and has too many different "
            "values to read one by one. Cast it in the engine first."
        )
    return given.replace_strict(cells, default=None, return_dtype=to) if cells else nw.lit(None, to)
