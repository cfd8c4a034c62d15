"""Reading a table from a file."""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import pyarrow as pa

from rapidrules.atomic import FilePath
from rapidrules.errors import RulesError, some
from rapidrules.files.options import USUAL, ChooseColumns, FileOptions
from rapidrules.files.orange import has_orange_header
from rapidrules.files.paths import PACKED_ENDINGS, ending
from rapidrules.tables.frames import check_names

SNIFFED_BYTES = 1 << 18  # holds the comments that open an ARFF file, or the header of a wide table

GZIP = b"\x1f\x8b"
PANDAS_INDEX = "__index_level_"  # how pandas saves a shuffled index, which is no column of the user's

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_ARFF = re.compile(r"(\s*+%.*+)*+\s*@relation\s", re.IGNORECASE)
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and Microsoft's older container


@dataclass(frozen=True)
class Format:
    name: str
    endings: tuple[str, ...]
    reader: str
    """Imported on use, so that no file pays for another format's library."""
    header_is_optional: bool = False


DELIMITED = Format("CSV", (), "delimited:read_delimited", header_is_optional=True)
_EXCEL = Format("Excel", (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), "excel:read_excel", True)
PARQUET = Format("Parquet", (".parquet",), "formats:_read_parquet")
JSON_LINES = Format("JSON", (".jsonl", ".ndjson", ".json"), "json_lines:read_json")
_WEKA = Format("ARFF", (".arff",), "arff:read_arff")
_ORANGE = Format("Orange", (".tab",), "orange:read_orange", header_is_optional=True)
_BY_ENDING = {end: one for one in (_EXCEL, PARQUET, JSON_LINES, _WEKA, _ORANGE) for end in one.endings}


def read_raw(path: FilePath, options: FileOptions = USUAL, choose: ChooseColumns | None = None) -> pa.Table:
    """Every cell is text, or null if empty, except that Parquet keeps its types. `-` is standard input.

    A column that the file declares to hold categories is a dictionary.
    """
    piped = os.fspath(path) == "-"
    with reading("standard input" if piped else path):
        data = sys.stdin.buffer.read() if piped else Path(path).expanduser().read_bytes()
        if data.startswith(GZIP):
            data = gzip.decompress(data)
        found = format_of(data, data, ending(path), options)
        read = resolve_name(f"{__package__}.{found.reader}")
        return read(data, options, choose) if found is DELIMITED else read(data, options)


@contextmanager
def reading(name: FilePath) -> Iterator[None]:
    """Whatever goes wrong with a file becomes one line that names it."""
    try:
        yield
    except (RulesError, OSError, EOFError, zlib.error, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        raise RulesError(f"Can't read {name}: {_cause(error)}") from None


def format_of(head: bytes, tail: bytes, suffix: str, options: FileOptions) -> Format:
    """From a file's first and last bytes, and its ending."""
    if not head:
        raise RulesError("it is empty.")
    if suffix in PACKED_ENDINGS and not head.startswith(b"PAR1"):
        raise RulesError(f"it is packed as {suffix}, and only .gz is read as it is. Unpack it first.")
    found = _by_signature(head, tail) or _BY_ENDING.get(suffix) or _by_first_lines(head)
    if options.sheet is not None and found is not _EXCEL:
        raise RulesError(f"{found.name} files have no sheets. Leave out --sheet.")
    if not options.header and not found.header_is_optional:
        raise RulesError(f"{found.name} files always name their columns. Leave out --no-header.")
    return found


def check_same_columns(names: Sequence[str], expected: Sequence[str], first: str) -> None:
    """In any order. `first` is the file that has the `expected` ones."""
    own, others = set(names), set(expected)
    if lacking := [name for name in expected if name not in own]:
        raise RulesError(f"it lacks {some(lacking)}, which {first} has. Give every file the same columns.")
    if extra := [name for name in names if name not in others]:
        raise RulesError(f"it has {some(extra)}, which {first} lacks. Give every file the same columns.")


def _by_signature(head: bytes, tail: bytes) -> Format | None:
    if head.startswith(b"PAR1") and tail.endswith(b"PAR1"):
        return PARQUET
    return _EXCEL if head.startswith(_WORKBOOK) else None


def _by_first_lines(data: bytes) -> Format:
    head = data[:SNIFFED_BYTES].decode("utf-8-sig", "replace")
    if _JSON.match(head):
        return JSON_LINES
    if _ARFF.match(head):
        return _WEKA
    return _ORANGE if has_orange_header(head) else DELIMITED


def _read_parquet(data: bytes, options: FileOptions) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(pa.BufferReader(data)).read()
    check_names(table.schema.names)
    return table.drop_columns([name for name in table.schema.names if name.startswith(PANDAS_INDEX)])


def _cause(error: Exception) -> str:
    if isinstance(error, RulesError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror.lower()}."
    return f"it is damaged or cut short ({' '.join(str(error).split())[:200]})."
