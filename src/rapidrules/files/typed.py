"""A file as an Arrow table in which each column has the type of its kind."""

from typing import Literal

import numpy as np
import pyarrow as pa

from rapidrules.atomic import FilePath
from rapidrules.files.formats import read_raw
from rapidrules.files.options import ChooseColumns, FileOptions
from rapidrules.rules.scales import DAY
from rapidrules.rules.table import Categories
from rapidrules.run import count_threads, map_in_threads
from rapidrules.tables.buffers import Arrow, from_categories, from_numpy, is_text
from rapidrules.tables.distinct import HEAD_ROWS
from rapidrules.tables.frames import as_frame
from rapidrules.tables.history import History, with_date_order
from rapidrules.tables.kinds import date_order as order_in
from rapidrules.tables.messages import warn
from rapidrules.tables.text import EXACT_BELOW, Reading, read_text


def read_table(
    path: FilePath,
    *,
    encoding: str = "utf-8",
    header: bool = True,
    sheet: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
) -> pa.Table:
    """Read CSV, TSV, Excel, Parquet, JSON Lines, ARFF or .tab. Text gets the kind that its values show."""
    table = read_file(path, FileOptions(encoding=encoding, header=header, sheet=sheet, date_order=date_order))
    frame = as_frame(table)
    order = order_in(frame)

    def read(position: int) -> tuple[Arrow, pa.Field, str | None]:
        if not is_text(column := frame.column(position)):
            return table.column(position), table.field(position), None
        reading = read_text(column, frame.names[position], order)
        cells, metadata = (
            _to_arrow(reading, column),
            History(reading.convention, reading.cleaned).as_metadata(),
        )
        return cells, pa.field(frame.names[position], cells.type, metadata=metadata), reading.note

    found = map_in_threads(read, range(table.num_columns), frame.threads(count_threads(None)))
    for *_, note in found:
        if note:
            warn(note)
    schema = pa.schema(field for _, field, _ in found)
    return pa.Table.from_arrays([cells for cells, *_ in found], schema=schema)


def read_file(path: FilePath, options: FileOptions, choose: ChooseColumns | None = None) -> pa.Table:
    """With no kinds yet, for a fit to decide them or a model to impose them."""
    return with_date_order(read_raw(path, options, choose), options.date_order)


def _to_arrow(reading: Reading, text: Arrow) -> Arrow:
    cells = reading.cells
    if isinstance(cells, Categories):
        is_unchanged = not reading.cleaned and text.null_count == np.count_nonzero(cells.codes < 0)
        return text if is_unchanged else from_categories(cells)
    missing = np.isnan(cells)
    present = ~missing if missing.any() else None
    if reading.kind == "boolean":
        return from_numpy(cells == 1, present)
    filled = cells if present is None else np.where(present, cells, 0)
    if reading.kind == "date":
        ticks, zone = filled.astype(np.int64), "UTC" if reading.convention == "time zone" else None
        if zone or (ticks % DAY).any():
            return from_numpy(ticks, present).cast(pa.timestamp("us", zone))
        return from_numpy((ticks // DAY).astype(np.int32), present).cast(pa.date32())
    head = filled[:HEAD_ROWS]
    if (head == np.floor(head)).all() and -EXACT_BELOW < filled.min(initial=0) <= filled.max(
        initial=0
    ) < EXACT_BELOW:
        whole = filled.astype(np.int64)
        if (whole == filled).all():
            return from_numpy(whole, present)
    return from_numpy(cells, present)
