"""The little that narwhals cannot say to DuckDB, Polars and Spark alike."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import pyarrow as pa

from rapidrules.files.file_sets import FileSet
from rapidrules.tables.enums import from_enum

DRAW = "draw"


def raw(position: int) -> str:
    """Columns go by position inside a query, since each engine reads something into dots, stars or quotes."""
    return f"c{position}"


def epoch(position: int) -> str:
    return f"t{position}"


class Adapter(Protocol):
    def names(self, table: Any) -> Sequence[str]: ...

    def renamed(self, table: Any, names: Sequence[str]) -> Any: ...

    def with_draws(self, table: Any, seed: int) -> Any:
        """With a seeded random number from 0 to 1 for each row."""

    def with_epoch(self, table: Any, position: int) -> Any:
        """With a column of dates as microseconds since 1970, whatever the session's time zone."""

    def collect(self, table: Any) -> pa.Table: ...


def _with_enums(found: pa.Table, is_enum: Callable[[pa.DictionaryType], bool]) -> pa.Table:
    for place, field in enumerate(found.schema):
        if pa.types.is_dictionary(field.type) and is_enum(field.type):
            found = found.set_column(place, field.name, from_enum(found.column(place)))
    return found


class _DuckDB:
    def names(self, table: Any) -> Sequence[str]:
        return table.columns

    def renamed(self, table: Any, names: Sequence[str]) -> Any:
        quoted = (name.replace('"', '""') for name in names)
        return table.project(", ".join(f'#{place} AS "{name}"' for place, name in enumerate(quoted, 1)))

    def with_draws(self, table: Any, seed: int) -> Any:
        # Unlike random(), this is the same at any number of threads.
        return table.project(f"*, hash(row_number() OVER () + {seed % 2**20 << 40}) / {2.0**64!r} AS {DRAW}")

    def with_epoch(self, table: Any, position: int) -> Any:
        dates, end = raw(position), 2**62  # infinity has no epoch
        infinite = f"CASE WHEN {dates} = 'infinity' THEN {end} WHEN {dates} = '-infinity' THEN -{end} END"
        return table.project(f"*, coalesce(epoch_us({dates}), {infinite}) AS {epoch(position)}")

    def collect(self, table: Any) -> pa.Table:
        return _with_enums(table.to_arrow_table(), lambda kind: True)  # only an ENUM comes as a dictionary


class _Polars:
    def names(self, table: Any) -> Sequence[str]:
        return table.collect_schema().names()

    def renamed(self, table: Any, names: Sequence[str]) -> Any:
        return table.select(sys.modules["polars"].nth(place).alias(name) for place, name in enumerate(names))

    def with_draws(self, table: Any, seed: int) -> Any:
        return table.with_row_index(DRAW).with_columns(sys.modules["polars"].col(DRAW).hash(seed) / 2.0**64)

    def with_epoch(self, table: Any, position: int) -> Any:
        dates = sys.modules["polars"].col(raw(position))
        return table.with_columns(dates.dt.epoch("us").alias(epoch(position)))

    def collect(self, table: Any) -> pa.Table:
        return _with_enums(table.collect(engine="streaming").to_arrow(), lambda kind: kind.ordered)


class _Spark:
    def names(self, table: Any) -> Sequence[str]:
        return table.columns

    def renamed(self, table: Any, names: Sequence[str]) -> Any:
        return table.toDF(*names)

    def with_draws(self, table: Any, seed: int) -> Any:
        return table.selectExpr("*", f"rand({seed}) AS {DRAW}")

    def with_epoch(self, table: Any, position: int) -> Any:
        since = "timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({} AS TIMESTAMP_NTZ))"
        form = "unix_micros({})" if dict(table.dtypes)[raw(position)] == "timestamp" else since
        return table.selectExpr("*", f"{form.format(raw(position))} AS {epoch(position)}")

    def collect(self, table: Any) -> pa.Table:
        return table.toArrow()


DUCKDB = _DuckDB()
_ADAPTERS: dict[tuple[str, str], Adapter] = {
    ("duckdb", "DuckDBPyRelation"): DUCKDB,
    ("polars", "LazyFrame"): _Polars(),
    ("pyspark.sql", "DataFrame"): _Spark(),
}


def adapter_for(table: Any) -> Adapter | None:
    """None unless the table is lazy. No engine is imported to find out."""
    for (module, name), adapter in _ADAPTERS.items():
        if isinstance(table, getattr(sys.modules.get(module), name, ())):
            return adapter
    return None


def is_lazy(table: Any) -> bool:
    return isinstance(table, FileSet) or adapter_for(table) is not None


def stays_lazy(table: Any, y: Any, *optional: Any) -> bool:
    """Values in place of a column's name can only be matched with rows in memory."""
    return is_lazy(table) and isinstance(y, str) and all(isinstance(own, str | None) for own in optional)
