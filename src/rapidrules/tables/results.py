"""Results as a frame of the user's own library."""

from collections.abc import Collection, Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from rapidrules.rules.table import Categories, free_names
from rapidrules.tables.buffers import (
    Arrow,
    from_categories,
    from_numpy,
    from_strings,
)
from rapidrules.tables.frames import as_frame
from rapidrules.tables.raw import is_pandas

Columns = Mapping[str, NDArray[Any] | list[Any] | Categories | Arrow]


def to_frame(columns: Columns, like: Any = None) -> Any:
    """A frame of the same library as `like`; failing that of pandas, and failing that of Arrow."""
    table = to_table(columns)
    if isinstance(like, pa.Table | pa.RecordBatch):
        return table
    if is_pandas(like, "DataFrame", "Series"):
        frame = table.to_pandas()
        return frame.set_axis(like.index) if len(like) == len(frame) else frame
    if like is not None and not isinstance(like, np.ndarray | list):
        import narwhals as nw

        wrapped = nw.from_native(like, pass_through=True)
        if isinstance(wrapped, nw.DataFrame | nw.LazyFrame) and wrapped.implementation.is_polars():
            return nw.from_arrow(table, backend=wrapped.implementation).to_native()
    return table.to_pandas() if find_spec("pandas") else table


def beside(taken: Collection[str], columns: Columns) -> Columns:
    """The same columns, renamed where their names are `taken`: `rule` becomes `rule_2`."""
    return dict(zip(free_names(columns, taken), columns.values(), strict=True))


def to_table(columns: Columns) -> pa.Table:
    return pa.Table.from_arrays([to_arrow(cells) for cells in columns.values()], names=list(columns))


def to_arrow(cells: NDArray[Any] | list[Any] | Categories | Arrow) -> Arrow:
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    if isinstance(cells, Categories):
        return from_categories(cells)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return from_numpy(cells, ~np.isnan(cells) if cells.dtype.kind == "f" else None)
    values = cells.tolist() if isinstance(cells, np.ndarray) else cells
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        indices = np.fromiter(map(codes.__getitem__, values), np.int32, len(values))
        return from_strings(list(codes)).take(from_numpy(indices))
    if types == {bool} or types <= {int, float}:
        present = np.array([value is not None and value == value for value in values])
        return from_numpy(np.array([False if value is None else value for value in values]), present)
    return pa.array(values)


def with_columns(table: Any, columns: Columns) -> Any:
    """The table itself is not changed. An array or a dict comes back as a frame."""
    frame = as_frame(table)
    columns = beside(frame.names, columns)
    if is_pandas(table, "DataFrame"):
        return table.assign(**{name: own.array for name, own in to_frame(columns, like=table).items()})
    if isinstance(table, pa.Table | pa.RecordBatch):
        joined, added = pa.table(table), to_frame(columns, like=table)
        for name in columns:
            joined = joined.append_column(name, added[name])
        return joined
    if hasattr(table, "hstack"):  # Polars
        return table.hstack(to_frame(columns, like=table))
    return to_frame({**{name: frame.column(place) for place, name in enumerate(frame.names)}, **columns})
