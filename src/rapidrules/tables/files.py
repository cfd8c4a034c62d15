"""Reading a table from a file."""

import gzip
import os
import sys
import zlib
from pathlib import Path

import pyarrow as pa

from rapidrules.errors import RulesError
from rapidrules.tables.delimited import read_delimited
from rapidrules.tables.frames import check_names
from rapidrules.tables.options import USUAL, FileOptions

_UNSUPPORTED = {".xlsx": "Excel", ".xls": "Excel", ".arff": "ARFF", ".tab": "Orange", ".jsonl": "JSON Lines"}


def read_raw(path: str | os.PathLike[str], options: FileOptions = USUAL) -> pa.Table:
    """CSV or TSV with every cell as text, or Parquet with its own types. `-` is standard input."""
    piped = os.fspath(path) == "-"
    try:
        data = sys.stdin.buffer.read() if piped else Path(path).expanduser().read_bytes()
        return _parse(data, Path(path).suffix.lower(), options)
    except (RulesError, OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise RulesError(f"Can't read {'standard input' if piped else path}: {_cause(error)}") from None


def _parse(data: bytes, ending: str, options: FileOptions) -> pa.Table:
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    if ending == ".parquet" or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return _read_parquet(data)
    if ending in _UNSUPPORTED:
        raise RulesError(f"{_UNSUPPORTED[ending]} files are not supported. Save it as CSV or Parquet.")
    return read_delimited(data, options)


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
