"""Reading a table from a file."""

import gzip
import os
import re
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import pyarrow as pa

from rapidrules.errors import RulesError
from rapidrules.tables.frames import check_names
from rapidrules.tables.options import USUAL, FileOptions
from rapidrules.tables.orange import has_orange_header

SNIFFED_BYTES = 1 << 18  # holds the comments that open an ARFF file, or the header of a wide table

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_ARFF = re.compile(r"(\s*+%.*+)*+\s*@relation\s", re.IGNORECASE)
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and Microsoft's older container


@dataclass(frozen=True)
class _Format:
    name: str
    endings: tuple[str, ...]
    reader: str
    """Imported on use, so that no file pays for another format's library."""
    header_is_optional: bool = False


_DELIMITED = _Format("CSV", (), "delimited:read_delimited", header_is_optional=True)
_EXCEL = _Format("Excel", (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), "excel:read_excel", True)
_PARQUET = _Format("Parquet", (".parquet",), "files:_read_parquet")
_JSON_LINES = _Format("JSON", (".jsonl", ".ndjson", ".json"), "json_lines:read_json")
_WEKA = _Format("ARFF", (".arff",), "arff:read_arff")
_ORANGE = _Format("Orange", (".tab",), "orange:read_orange", header_is_optional=True)
_BY_ENDING = {end: one for one in (_EXCEL, _PARQUET, _JSON_LINES, _WEKA, _ORANGE) for end in one.endings}


def read_raw(path: str | os.PathLike[str], options: FileOptions = USUAL) -> pa.Table:
    """Every cell is text, or null if empty, except that Parquet keeps its types. `-` is standard input.

    A column that the file declares to hold categories is a dictionary.
    """
    piped = os.fspath(path) == "-"
    try:
        data = sys.stdin.buffer.read() if piped else Path(path).expanduser().read_bytes()
        return _parse(data, Path(Path(path).name.lower().removesuffix(".gz")).suffix, options)
    except (RulesError, OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise RulesError(f"Can't read {'standard input' if piped else path}: {_cause(error)}") from None


def _parse(data: bytes, ending: str, options: FileOptions) -> pa.Table:
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    if not data:
        raise RulesError("it is empty.")
    found = _by_signature(data) or _BY_ENDING.get(ending) or _by_first_lines(data)
    if options.sheet is not None and found is not _EXCEL:
        raise RulesError(f"{found.name} files have no sheets. Leave out --sheet.")
    if not options.header and not found.header_is_optional:
        raise RulesError(f"{found.name} files always name their columns. Leave out --no-header.")
    return resolve_name(f"{__package__}.{found.reader}")(data, options)


def _by_signature(data: bytes) -> _Format | None:
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return _PARQUET
    return _EXCEL if data.startswith(_WORKBOOK) else None


def _by_first_lines(data: bytes) -> _Format:
    head = data[:SNIFFED_BYTES].decode("utf-8-sig", "replace")
    if _JSON.match(head):
        return _JSON_LINES
    if _ARFF.match(head):
        return _WEKA
    return _ORANGE if has_orange_header(head) else _DELIMITED


def _read_parquet(data: bytes, options: FileOptions) -> pa.Table:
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
