"""Reading a table from a file."""

import gzip
import os
import sys
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa

from rapidrules.errors import RulesError
from rapidrules.rules.table import Categories
from rapidrules.run import count_threads, map_in_threads
from rapidrules.tables.buffers import Arrow, from_categories, from_numpy, is_text
from rapidrules.tables.delimited import read_delimited
from rapidrules.tables.frames import CLEANED, as_frame, check_names
from rapidrules.tables.messages import warn
from rapidrules.tables.text import EXACT_BELOW, Reading, read_text

_UNSUPPORTED = {".xlsx": "Excel", ".xls": "Excel", ".arff": "ARFF", ".tab": "Orange", ".jsonl": "JSON Lines"}


def read_raw(path: str | os.PathLike[str], *, encoding: str = "utf-8") -> pa.Table:
    """CSV or TSV with every cell as text, or Parquet with its own types. `-` is standard input."""
    piped = os.fspath(path) == "-"
    try:
        data = sys.stdin.buffer.read() if piped else Path(path).expanduser().read_bytes()
        return _parse(data, Path(path).suffix.lower(), encoding)
    except (RulesError, OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise RulesError(f"Can't read {'standard input' if piped else path}: {_cause(error)}") from None


def read_table(path: str | os.PathLike[str], *, encoding: str = "utf-8") -> pa.Table:
    """Read CSV, TSV (also gzipped) or Parquet. Each text column gets the kind that its values show."""
    table = read_raw(path, encoding=encoding)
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


def _parse(data: bytes, ending: str, encoding: str) -> pa.Table:
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    if ending == ".parquet" or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return _read_parquet(data)
    if ending in _UNSUPPORTED:
        raise RulesError(f"{_UNSUPPORTED[ending]} files are not supported. Save it as CSV or Parquet.")
    return read_delimited(data, encoding)


def _read_parquet(data: bytes) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(pa.BufferReader(data)).read()
    check_names(table.schema.names)
    # pandas saves a shuffled index under this name, and it is no column of the user's.
    return table.drop_columns([name for name in table.schema.names if name.startswith("__index_level_")])


def _cause(error: Exception) -> str:
    if isinstance(error, RulesError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror.lower()}."
    return f"it is damaged or cut short ({' '.join(str(error).split())[:200]})."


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
