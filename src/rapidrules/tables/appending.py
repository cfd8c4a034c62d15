"""A user's table with more columns, in the same library."""

from typing import Any

import pyarrow as pa

from rapidrules.tables.frames import as_frame, is_pandas
from rapidrules.tables.output import Columns, beside, to_frame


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
