"""Results as a file."""

import csv
import gzip
import io
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from rapidrules.atomic import FilePath, replacing
from rapidrules.errors import RulesError
from rapidrules.rules.table import Categories
from rapidrules.tables.buffers import (
    Arrow,
    from_codes,
    from_numpy,
    from_strings,
    is_text,
    matches,
)
from rapidrules.tables.results import Columns, to_arrow, to_table

_FORMULA = r"(?s)^([\t\r]|[\s\pZ]*[-+=@].)"  # a lone sign is no formula
_NUMBER = r"^[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?%?$"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NEEDS_QUOTES = r'[",\r\n]'


def check_ending(path: FilePath | None) -> None:
    if path is not None and not Path(path).name.lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise RulesError(f"Can't tell which format to write to {path}. End it in .csv, .csv.gz or .parquet.")


def write_batches(batches: Iterable[Columns], path: FilePath | None) -> None:
    """CSV to standard output, or a whole file in the format that its ending names, from one batch or more."""
    if path is None:
        sys.stdout.flush()
        for number, columns in enumerate(batches):
            _write_csv(columns, sys.stdout.buffer, terminal=sys.stdout.isatty(), with_header=not number)
            sys.stdout.buffer.flush()
        return
    check_ending(path)
    name = Path(path).name.lower()
    with replacing(Path(path)) as temporary, temporary.open("wb") as plain:
        if name.endswith(".parquet"):
            _write_parquet(batches, plain)
            return
        with gzip.GzipFile(Path(path).name, "wb", 6, plain) if name.endswith(".gz") else plain as file:
            for number, columns in enumerate(batches):
                _write_csv(columns, file, terminal=False, with_header=not number)


def _write_parquet(batches: Iterable[Columns], file: Any) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = map(to_table, batches)
    table = next(tables)
    with ParquetWriter(file, table.schema) as writer:
        while table is not None:
            writer.write_table(table.cast(writer.schema))
            table = next(tables, None)


def _write_csv(columns: Columns, file: Any, *, terminal: bool, with_header: bool) -> None:
    arrays, quoted = [], False
    for name, cells in columns.items():
        array = from_strings(cells.values) if isinstance(cells, Categories) else _as_csv_cells(cells, name)
        if is_text(array):
            array = _harmless(array, terminal)
            quoted = quoted or bool(matches(array, _NEEDS_QUOTES).any())
        arrays.append(array.take(from_codes(cells.codes)) if isinstance(cells, Categories) else array)
    if not quoted:  # or they would be quoted too
        arrays = list(map(_spelled_once, arrays, columns.values()))
    if with_header:  # Arrow quotes all text or none, and always its header
        header = io.StringIO()
        names = _harmless(from_strings(list(columns)), terminal).to_pylist()
        csv.writer(header, lineterminator="\r\n").writerow(names)  # so it quotes a name with either line end
        file.write(header.getvalue().encode()[:-2] + b"\n")
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    pyarrow.csv.write_csv(pa.Table.from_arrays(arrays, names=list(columns)), file, options)


def _spelled_once(array: Arrow, given: object) -> Arrow:
    """A rule's figure fills many rows, and a float is slow to spell. Kept columns come as Arrow."""
    if not (isinstance(given, np.ndarray) and given.dtype.kind == "f"):
        return array
    encoded = array.dictionary_encode()
    return encoded.dictionary.cast(pa.string()).take(encoded.indices)


def _as_csv_cells(cells: NDArray[Any] | list[Any] | Arrow, name: str) -> Arrow:
    array = to_arrow(cells)
    if pa.types.is_nested(array.type):
        raise RulesError(f"CSV can't hold the nested values of column {name!r}. Write Parquet instead.")
    types = pa.types
    bare = types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_temporal
    return array if any(test(array.type) for test in bare) else array.cast(pa.large_string())


def _harmless(texts: Arrow, terminal: bool) -> Arrow:
    """Text that no spreadsheet runs as a formula, and no terminal as a command."""
    if (formulas := matches(texts, _FORMULA)).any():
        marked = pc.utf8_replace_slice(texts, 0, 0, "'")
        texts = pc.if_else(from_numpy(formulas & ~matches(texts, _NUMBER)), marked, texts)
    if not terminal:
        return texts
    return from_strings(
        [text and _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text) for text in texts.to_pylist()]
    )
