"""Each way to hand over a table, and the conversion that it cannot avoid, done by the libraries alone."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

IN_MEMORY = ("pandas_object", "pandas_string", "pandas_category", "polars", "arrow", "numpy")
FILES = ("csv", "parquet")
INTERFACES = (*IN_MEMORY, *FILES)

_WRITERS = {"csv": pyarrow.csv.write_csv, "parquet": pyarrow.parquet.write_table}


def present(table: pa.Table, interface: str, stem: Path):
    """The table as a user of the interface holds it. NumPy's is a matrix of objects."""
    if interface in FILES:
        path = stem.with_suffix(f".{interface}")
        _WRITERS[interface](table, path)
        return path
    if interface == "arrow":
        return table
    if interface == "polars":
        return pl.from_arrow(table)
    frame = table.to_pandas()
    if interface == "numpy":
        return frame.to_numpy(object)
    texts = [field.name for field in table.schema if pa.types.is_string(field.type)]
    return frame.astype(dict.fromkeys(texts, interface.removeprefix("pandas_")))


def convert_input(given, interface: str, names: Sequence[str]) -> list:
    """The named columns as numbers and codes."""
    if interface == "csv":
        options = pyarrow.csv.ConvertOptions(include_columns=names)
        columns = pyarrow.csv.read_csv(given, convert_options=options).columns
    elif interface == "parquet":
        columns = pyarrow.parquet.read_table(given, columns=names).columns
    elif interface == "numpy":
        columns = [pa.array(given[:, int(name[1:])], from_pandas=True) for name in names]
    else:
        columns = [given[name] for name in names]
    return [convert_column(column) for column in columns]


def convert_column(column):
    if isinstance(column, pl.Series):
        column = column.to_arrow()
    elif not isinstance(column, pa.Array | pa.ChunkedArray):
        if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "f":
            return column
        column = pa.array(column, from_pandas=True)
    return column if pa.types.is_floating(column.type) else column.dictionary_encode()


def convert_output(result: pa.Table, interface: str, stem: Path) -> None:
    """A table of results in the form that the interface gives back."""
    if interface in (*FILES, "arrow", "polars"):
        present(result, interface, stem)
    else:
        result.to_pandas()
