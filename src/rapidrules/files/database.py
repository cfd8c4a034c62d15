"""A private DuckDB connection that stays quiet and offline."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

_OFFLINE = {"autoload_known_extensions": False, "autoinstall_known_extensions": False}


@contextmanager
def connected(**settings: str) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with duckdb.connect(config={**_OFFLINE, **settings}) as database:
            database.execute("SET enable_progress_bar = false")  # it would be drawn among the predictions
            try:
                yield database
            except BaseException:
                database.interrupt()  # or closing would wait for the query
                raise
    except (RuntimeError, duckdb.InterruptException) as error:
        if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise
