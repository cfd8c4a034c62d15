"""Real SQL engines behind one face: load an Arrow table as `t`, then query it."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import psycopg
import pyarrow as pa

_POSTGRESQL_TYPES = {
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
    "double": "float8",
    "float": "real",
    "int64": "bigint",
    "decimal128": "numeric",
    "bool": "boolean",
    "string": "text",
    "large_string": "text",
}


class Database:
    dialect: str

    def __init__(self, connection) -> None:
        self.connection = connection

    def query(self, sql: str) -> list[tuple]:
        return self.connection.execute(sql).fetchall()

    def load(self, table: pa.Table) -> None:
        """Replace `t`. Its first column, `row_`, numbers the rows."""
        self.connection.execute("DROP TABLE IF EXISTS t")
        self._create(table.add_column(0, "row_", pa.array(range(len(table)), pa.int64())))

    def evaluate(self, *expressions: str) -> list[tuple]:
        """Their values for each row of `t`, in order."""
        return self.query(f"SELECT {', '.join(expressions)} FROM t ORDER BY t.row_")

    def _create(self, table: pa.Table) -> None:
        raise NotImplementedError


class DuckDB(Database):
    dialect = "duckdb"

    def _create(self, table: pa.Table) -> None:
        self.connection.from_arrow(table).create("t")


class SQLite(Database):
    dialect = "sqlite"

    def _create(self, table: pa.Table) -> None:
        self.connection.execute(f"CREATE TABLE t ({', '.join(map(_quoted, table.column_names))})")
        marks = ", ".join("?" * table.num_columns)
        self.connection.executemany(f"INSERT INTO t VALUES ({marks})", _rows(table, decimal=float))


class PostgreSQL(Database):
    dialect = "postgresql"

    def _create(self, table: pa.Table) -> None:
        columns = (
            f"{_quoted(c.name)} {_POSTGRESQL_TYPES[str(c.type).partition('(')[0]]}" for c in table.schema
        )
        self.connection.execute(f"CREATE TABLE t ({', '.join(columns)})")
        with self.connection.cursor().copy("COPY t FROM STDIN") as copy:
            for row in _rows(table, decimal=str):
                copy.write_row(row)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _rows(table: pa.Table, decimal) -> Iterator[tuple]:
    def cells(column: pa.ChunkedArray) -> list:
        values = (column.cast(pa.string()) if pa.types.is_temporal(column.type) else column).to_pylist()
        return (
            [v if v is None else decimal(v) for v in values] if pa.types.is_decimal(column.type) else values
        )

    return zip(*map(cells, table.columns), strict=True)


@contextmanager
def open_duckdb() -> Iterator[Database]:
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as connection:
        yield DuckDB(connection)


@contextmanager
def open_sqlite() -> Iterator[Database]:
    with closing(sqlite3.connect(":memory:")) as connection:
        yield SQLite(connection)


def find_postgresql() -> Path | None:
    """The folder of the server's programs. Debian keeps them off the PATH."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    return Path(found[0]).resolve().parent if found else None


@contextmanager
def open_postgresql() -> Iterator[Database]:
    """A throw-away server in a temporary folder, reached only by a socket there."""
    programs = find_postgresql()
    if programs is None:
        raise SystemExit("PostgreSQL's initdb was not found: install the package postgresql")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with TemporaryDirectory(prefix="pg", dir="/tmp") as folder:  # a socket's path must be short
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=rules", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        settings = f"-k {folder} -p 5432 -c listen_addresses='' -c fsync=off -c jit=off"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", settings)
        try:
            with psycopg.connect(
                host=folder,
                port=5432,
                user="rules",
                dbname="postgres",
                autocommit=True,
                prepare_threshold=None,
            ) as connection:
                yield PostgreSQL(connection)
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


DATABASES = {"duckdb": open_duckdb, "sqlite": open_sqlite, "postgresql": open_postgresql}
