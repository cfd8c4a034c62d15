"""Files, folders and globs as one table, which may be larger than memory."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa

from rapidrules.errors import RulesError, some
from rapidrules.files import blocks, formats
from rapidrules.files.delimited import is_utf8
from rapidrules.files.formats import reading
from rapidrules.files.options import USUAL, ChooseColumns, FileOptions
from rapidrules.files.paths import ending, find_files, partitions
from rapidrules.files.typed import read_file
from rapidrules.run import Progress, silent
from rapidrules.tables.buffers import from_strings, repeated
from rapidrules.tables.history import with_date_order
from rapidrules.tables.messages import next_quietly, warn

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from rapidrules.files.parquet import ParquetFiles

SMALL_BYTES = 256 << 20
SMALL_CELLS = 20_000_000
GZIP_RATIO = 8  # a table seldom packs tighter


def open_data(
    given: Sequence[str],
    options: FileOptions = USUAL,
    progress: Progress = silent,
    choose: ChooseColumns | None = None,
) -> "pa.Table | FileSet":
    """A table in memory if it is small, or if its format or a pipe allows nothing else."""
    passed_over: list[str] = []
    paths = find_files(given, passed_over)
    if others := sorted(set(passed_over).difference(paths)):
        warn(f"Passed over {some(others)}, by the ending. To read such files, name them or give a glob.")
    for path in paths:
        if path == "-" or not os.path.isfile(path):
            if len(paths) > 1 and (path == "-" or os.path.exists(path)):
                raise RulesError(
                    f"Can't read {path} with other files: it is a pipe. Save it to a file first."
                )
            if len(paths) == 1:
                return read_file(path, options, choose)
    data = FileSet(paths, options, progress)
    if not data.is_small():
        return data
    if list(map(os.path.expanduser, given)) == paths[:1] or not (
        data.is_parquet or paths[1:] or partitions(paths[0], ())
    ):
        return read_file(paths[0], options, choose)
    return pa.concat_tables(data.batches())


class FileSet:
    """Files whose columns have the same names. Nothing of their rows is kept between passes."""

    def __init__(
        self, paths: Sequence[str], options: FileOptions = USUAL, progress: Progress = silent
    ) -> None:
        """Whoever makes a pass over the files tells `progress`."""
        self.paths, self.options, self.progress = tuple(paths), options, progress
        self._formats = {path: _format_of(path, options) for path in paths}
        self._keys: dict[str, tuple[str, ...]] = {}
        self._warned: set[str] = set()
        parquet = [path for path in paths if self._formats[path] is formats.PARQUET]
        self.is_parquet = bool(parquet)
        if parquet and (
            other := next((path for path in paths if self._formats[path] is not formats.PARQUET), None)
        ):
            raise RulesError(
                f"Can't read {other} with {parquet[0]}: only one is plain Parquet. "
                "Give a glob, such as '*.parquet'."
            )

    @cached_property
    def names(self) -> tuple[str, ...]:
        if self.is_parquet:
            return tuple(self.parquet.schema.names)
        return tuple(next(self._tables(self.paths[0])).schema.names)

    @property
    def n_rows(self) -> int | None:
        """None where only a pass would tell."""
        return self.parquet.n_rows if self.is_parquet else None

    def is_small(self) -> bool:
        if self.is_parquet:
            return self.parquet.n_rows * len(self.names) < SMALL_CELLS
        if list(self._formats.values()) == [None]:
            return True
        return sum(map(_text_bytes, self.paths)) < SMALL_BYTES

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """A fresh pass over the rows, in order. There is an empty batch only if there are no rows at all."""
        tables = self.parquet.batches(columns or self.names) if self.is_parquet else self._text_batches()
        n_rows = 0
        for table in tables:
            batch = with_date_order(
                table.select(list(columns or table.schema.names)), self.options.date_order
            )
            if batch.num_rows:
                n_rows += batch.num_rows
                yield batch
        if not n_rows:
            yield batch

    def relation(self) -> AbstractContextManager["DuckDBPyRelation"]:
        """Only of Parquet. Inside the block, DuckDB's errors become RulesError or KeyboardInterrupt."""
        return self.parquet.relation()

    @cached_property
    def parquet(self) -> "ParquetFiles":
        from rapidrules.files.parquet import ParquetFiles

        return ParquetFiles(self.paths)

    def _text_batches(self) -> Iterator[pa.Table]:
        names = None
        for path in self.paths:
            for table in self._tables(path):
                names = names or table.schema.names
                with reading(path):
                    formats.check_same_columns(table.schema.names, names, self.paths[0])
                yield table.select(names)

    def _tables(self, path: str) -> Iterator[pa.Table]:
        """Each warning is given once, however many blocks and passes meet its cause."""
        tables = self._read(path)
        while True:
            table, notes = next_quietly(tables)
            for note in notes:
                message = f"In {path}: {note}" if self.paths[1:] else note
                if message not in self._warned:
                    self._warned.add(message)
                    warn(message)
            if table is None:
                return
            for name, value in partitions(path, table.schema.names).items():
                table = table.append_column(
                    name, repeated(from_strings([value]).cast(pa.string()), table.num_rows)
                )
            yield table

    def _read(self, path: str) -> Iterator[pa.Table]:
        if self._formats[path] is None:
            table = formats.read_raw(path, self.options)
            yield table.cast(pa.schema((name, pa.string()) for name in table.schema.names))
            return
        with reading(path):
            if self._formats[path] is formats.DELIMITED:
                yield from blocks.delimited_blocks(path, self.options)
                return
            from rapidrules.files import json_lines

            encoding = self.options.encoding
            if path not in self._keys:  # the last line may bring a new key
                self._keys[path] = json_lines.find_keys(blocks.line_blocks(path, encoding), encoding)
            yield from json_lines.read_blocks(blocks.line_blocks(path, encoding), encoding, self._keys[path])


def _format_of(path: str, options: FileOptions) -> formats.Format | None:
    """None for a file that can only be read whole."""
    with reading(path):
        with blocks.unzipped(path) as file:
            head = file.read(formats.SNIFFED_BYTES)
        with open(path, "rb") as file:
            is_zipped = file.read(2) == formats.GZIP
            file.seek(max(os.path.getsize(path) - 4, 0))
            found = formats.format_of(head, file.read(), ending(path), options)
        if found is formats.JSON_LINES:
            encoding = "utf-8" if is_utf8(options.encoding) else options.encoding
            first = head.decode(encoding, "replace").lstrip("\ufeff \t\r\n").partition("\n")[0]
            return found if first.startswith("{") and first.strip() != "{" else None
    return found if found is formats.DELIMITED or (found is formats.PARQUET and not is_zipped) else None


def _text_bytes(path: str) -> int:
    size = os.path.getsize(path)
    with open(path, "rb") as file:
        if file.read(2) != formats.GZIP:
            return size
        file.seek(-4, os.SEEK_END)  # the size of the last member only, and only up to 4 GB
        return max(int.from_bytes(file.read(), "little"), GZIP_RATIO * size)
