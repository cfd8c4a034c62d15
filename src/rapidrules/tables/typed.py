"""A file as an Arrow table in which each column has the type of its kind."""

import os

import numpy as np
import pyarrow as pa

from rapidrules.rules.table import Categories
from rapidrules.run import count_threads, map_in_threads
from rapidrules.tables.buffers import Arrow, from_categories, from_numpy, is_text
from rapidrules.tables.files import read_raw
from rapidrules.tables.frames import CLEANED, as_frame
from rapidrules.tables.messages import warn
from rapidrules.tables.options import DateOrder, FileOptions
from rapidrules.tables.text import EXACT_BELOW, Reading, read_text


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str = "utf-8",
    header: bool = True,
    sheet: str | None = None,
    date_order: DateOrder | None = None,
) -> pa.Table:
    """Read CSV, TSV (also gzipped) or Parquet. Each text column gets the kind that its values show."""
    table = read_raw(path, FileOptions(encoding=encoding, header=header, sheet=sheet, date_order=date_order))
    frame = as_frame(table)

    def read(position: int) -> tuple[Arrow, pa.Field, str | None]:
        if not is_text(column := frame.column(position)):
            return table.column(position), table.field(position), None
        reading = read_text(column, frame.names[position])
        cells, metadata = (
            _to_arrow(reading),
            {CLEANED: "\n".join(reading.cleaned)} if reading.cleaned else None,
        )
        return cells, pa.field(frame.names[position], cells.type, metadata=metadata), reading.note

    found = map_in_threads(read, range(table.num_columns), frame.threads(count_threads(None)))
    for *_, note in found:
        if note:
            warn(note)
    return pa.Table.from_arrays(
        [cells for cells, *_ in found], schema=pa.schema(field for _, field, _ in found)
    )


def _to_arrow(reading: Reading) -> Arrow:
    cells = reading.cells
    if isinstance(cells, Categories):
        return from_categories(cells)
    present = ~np.isnan(cells)
    if reading.kind == "boolean":
        return from_numpy(cells == 1, present)
    filled = np.where(present, cells, 0)
    if (filled == np.floor(filled)).all() and np.abs(filled).max(initial=0) < EXACT_BELOW:
        return from_numpy(filled.astype(np.int64), present)
    return from_numpy(cells, present)
