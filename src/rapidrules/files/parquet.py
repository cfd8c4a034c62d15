"""Parquet files as one table: in batches through Arrow, or as a relation in DuckDB."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from rapidrules.errors import RulesError
from rapidrules.files.formats import PANDAS_INDEX, check_same_columns, reading
from rapidrules.files.paths import partitions
from rapidrules.tables.buffers import Arrow, chunks, from_strings, is_text, repeated
from rapidrules.tables.frames import check_names

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

BATCH_CELLS = 4_000_000
BATCH_ROWS = 250_000
BUFFER_BYTES = 1 << 16  # for each column, which is otherwise read a whole row group at a time
MEMORY_LIMIT = "1GB"

_MICROSECONDS = {"s": 10**6, "ms": 1000, "us": 1, "ns": 0.001}
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class _Part:
    path: str
    stored: pa.Schema
    n_rows: int
    partitions: dict[str, str | None]
    """From folders such as `year=2020`, unless the file has the column itself."""

    @property
    def names(self) -> list[str]:
        return [name for name in self.stored.names if not name.startswith(PANDAS_INDEX)] + [*self.partitions]


class ParquetFiles:
    def __init__(self, paths: Sequence[str]) -> None:
        self._parts = [_read_footer(path) for path in paths]
        names = self._parts[0].names
        for part in self._parts:
            with reading(part.path):
                check_same_columns(part.names, names, paths[0])
        notes = {field.name: field.metadata for field in self._parts[0].stored}
        self.schema = pa.schema(
            pa.field(name, _common_type(self._parts, name), metadata=notes.get(name)) for name in names
        )
        self.n_rows = sum(part.n_rows for part in self._parts)

    def batches(self, names: Sequence[str]) -> Iterator[pa.Table]:
        schema = pa.schema(map(self.schema.field, names))
        if not self.n_rows:
            yield pa.Table.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)
        for part in self._parts:
            with reading(part.path):
                for batch in _stored_batches(part, [name for name in names if name not in part.partitions]):
                    yield pa.Table.from_arrays([_cells(part, batch, one) for one in schema], schema=schema)

    @property
    def is_text(self) -> list[bool]:
        return [_plain(of) in (pa.string(), pa.large_string(), pa.null()) for of in self.schema.types]

    def as_declared(self, found: pa.Table) -> pa.Table:
        """DuckDB gives plain text for declared categories, and forgets their order and any metadata."""
        columns = list(map(self._with_categories, self.schema.names, found.columns))
        fields = (field.with_type(cells.type) for field, cells in zip(self.schema, columns, strict=True))
        return pa.Table.from_arrays(columns, schema=pa.schema(fields))

    def _with_categories(self, name: str, cells: Arrow) -> Arrow:
        of = self.schema.field(name).type
        if not (pa.types.is_dictionary(of) and is_text(cells)):
            return cells
        text = pa.chunked_array(chunks(cells), cells.type).combine_chunks().cast(pa.large_string())
        levels = pa.concat_arrays([*(self._levels(name) if of.ordered else ()), text.drop_null()]).unique()
        return pa.DictionaryArray.from_arrays(pc.index_in(text, levels), levels, ordered=of.ordered)

    def _levels(self, name: str) -> Iterator[pa.Array]:
        for part in self._parts:
            with reading(part.path):
                for batch in islice(_stored_batches(part, [name]), 1):
                    yield batch.column(name).dictionary.cast(pa.large_string())

    @contextmanager
    def relation(self) -> Iterator["DuckDBPyRelation"]:
        import duckdb

        from rapidrules.files.database import connected

        if len({name.lower() for name in self.schema.names}) < len(self.schema):
            raise RulesError("Two columns have names that differ only in letter case. Rename one.")
        with TemporaryDirectory(prefix="rapidrules-") as spill:
            try:
                with connected(memory_limit=MEMORY_LIMIT, temp_directory=spill) as database:
                    yield database.sql(self._query(database))
            except duckdb.Error as error:
                cause = " ".join(str(error).split())[:300]
                if isinstance(error, duckdb.OutOfMemoryException) or spill in str(error):
                    raise RulesError(
                        f"Out of memory or temporary space ({cause}). Set TMPDIR to a larger disk."
                    ) from None
                for part in self._parts:
                    if part.path in str(error):
                        raise RulesError(f"Can't read {part.path}: it is damaged ({cause}).") from None
                for _ in self.batches(self.schema.names):  # DuckDB does not say whose page was damaged
                    pass
                raise RulesError(f"Can't read the Parquet files: {cause}") from None

    def _query(self, database: "DuckDBPyConnection") -> str:
        """DuckDB would cast every file to the first one's types, so only like files are read together."""
        runs: list[list[_Part]] = []
        for part in self._parts:
            if runs and runs[-1][0].stored.equals(part.stored):
                runs[-1].append(part)
            else:
                runs.append([part])
        return " UNION ALL ".join(self._select(database, run) for run in runs)

    def _select(self, database: "DuckDBPyConnection", run: list[_Part]) -> str:
        stored, columns = run[0].stored, []
        for field in self.schema:
            if field.name in run[0].partitions:
                values = ", ".join(_literal(part.partitions[field.name]) for part in run)
                cells, own = f"[{values}][file_index::BIGINT + 1]", None
            else:
                cells, own = f"c{stored.get_field_index(field.name)}", stored.field(field.name).type
            if pa.types.is_duration(field.type):  # DuckDB would take it for a number
                cells = f"to_microseconds(({cells} * {_MICROSECONDS[getattr(own, 'unit', 'us')]})::BIGINT)"
            elif own is None or own != field.type:
                empty = pa.Table.from_arrays([pa.nulls(0, _plain(field.type))], names=["cells"])
                cells = f"CAST({cells} AS {database.from_arrow(empty).types[0]})"
            columns.append('{} AS "{}"'.format(cells, field.name.replace('"', '""')))
        files = ", ".join(_literal(glob.escape(os.path.abspath(part.path))) for part in run)
        return (
            f"SELECT {', '.join(columns)} FROM read_parquet([{files}], hive_partitioning = false, "
            f"can_have_nan = true) AS part({', '.join(f'c{at}' for at in range(len(stored)))})"
        )


def _literal(text: str | None) -> str:
    return "NULL" if text is None else "'{}'".format(text.replace("'", "''"))


def _read_footer(path: str) -> _Part:
    with reading(path), open(path, "rb") as source, ParquetFile(source) as file:
        stored, n_rows = file.schema_arrow.remove_metadata(), file.metadata.num_rows
        check_names(stored.names)
    return _Part(path, stored, n_rows, partitions(path, stored.names))


def _stored_batches(part: _Part, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
    rows = max(1, min(BATCH_ROWS, BATCH_CELLS // max(len(names), 1)))
    with ParquetFile(
        pa.OSFile(part.path), buffer_size=BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
    ) as file:
        n_rows = 0
        for group in range(file.num_row_groups):  # one reader for them all would hold on to each
            for batch in file.iter_batches(rows, [group], names):
                batch.validate(full=True)
                n_rows += batch.num_rows
                yield batch
    if n_rows != part.n_rows:
        raise RulesError(f"it is damaged: it should have {part.n_rows:,} rows, and has {n_rows:,}.")


def _cells(part: _Part, batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
    if field.name in part.partitions:
        cells = repeated(from_strings([part.partitions[field.name]]).cast(_plain(field.type)), batch.num_rows)
    else:
        cells = batch.column(field.name)
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), field.type)
    try:
        return cells.cast(field.type)
    except pa.ArrowInvalid:
        raise RulesError(
            f"column {field.name!r} has a value that does not fit {field.type}, the type that it needs for "
            "the other files. Write them all with one type."
        ) from None


def _plain(of: pa.DataType) -> pa.DataType:
    of = of.value_type if pa.types.is_dictionary(of) else of
    return pa.large_string() if pa.types.is_string_view(of) else of


def _common_type(parts: Sequence[_Part], name: str) -> pa.DataType:
    holders = [part for part in parts if name not in part.partitions]
    if not holders:
        values = filter(None, (part.partitions[name] for part in parts))
        return pa.int64() if all(map(_WHOLE.fullmatch, values)) else pa.string()
    common = _widest(holders, name)
    if common is None:  # a writer that meets no value guesses the type
        holders = [part for part in holders if _has_values(part, name)] or holders[:1]
        common = _widest(holders, name)
    if common is not None:
        return common
    first = holders[0]
    other = next((part for part in holders if _widest([first, part], name) is None), holders[-1])
    raise RulesError(
        f"Can't read {other.path}: column {name!r} holds {other.stored.field(name).type}, "
        f"but in {first.path} it holds {first.stored.field(name).type}. Write them all with one type."
    )


def _widest(parts: Sequence[_Part], name: str) -> pa.DataType | None:
    types = list(dict.fromkeys(part.stored.field(name).type for part in parts))
    if len(types) == 1:
        return types[0]
    if not all(map(pa.types.is_dictionary, types)):
        types = [pa.timestamp("ms") if pa.types.is_date(of) else _plain(of) for of in types]
    try:
        widest = pa.unify_schemas([pa.schema([(name, of)]) for of in types], promote_options="permissive")
    except pa.ArrowException:
        return None
    return pa.float64() if pa.types.is_floating(widest.types[0]) else widest.types[0]


def _has_values(part: _Part, name: str) -> bool:
    with reading(part.path):
        return any(batch.column(name).null_count < len(batch) for batch in _stored_batches(part, [name]))
