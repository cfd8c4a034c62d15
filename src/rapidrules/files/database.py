"""A private DuckDB connection that stays quiet and offline."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

import duckdb

Result = TypeVar("Result")

_OFFLINE = {"autoload_known_extensions": False, "autoinstall_known_extensions": False}


@contextmanager
def connected(**settings: str) -> Iterator[duckdb.DuckDBPyConnection]:
    database = duckdb.connect(config={**_OFFLINE, **settings})
    try:
        database.execute("SET enable_progress_bar = false")  # it would be drawn among the predictions
        yield database
    except (RuntimeError, duckdb.InterruptException) as error:
        if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise
    finally:
        _close(database)


def _close(database: duckdb.DuckDBPyConnection) -> None:
    """Another thread's query has to stop first."""
    while True:
        database.interrupt()
        with suppress(duckdb.ResourceInUseException):
            return database.close()
        time.sleep(0.01)


def interruptibly(query: Callable[[], Result]) -> Result:
    """DuckDB hears no signal while it runs a query, so another thread runs it and this one waits.

    Call it inside `connected`, which then stops the query.
    """
    pool = ThreadPoolExecutor(1)
    try:
        running = pool.submit(query)
        while not wait([running], timeout=0.1).done:  # the signal may go to any thread, and not end a wait
            pass
        return running.result()
    finally:
        pool.shutdown(wait=False)
