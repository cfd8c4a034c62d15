"""How fast `read_table` reads a CSV file of mixed columns, against DuckDB's typed read into Arrow."""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks import usage
from rapidrules import read_table
from rapidrules.run import count_threads

BLOCK_ROWS = 50_000
REPEATS = 3


def _block(rng: np.random.Generator, quoted: bool) -> pd.DataFrame:
    def sometimes_missing(values):
        return pd.Series(values).mask(rng.random(BLOCK_ROWS) < 0.02)

    columns = {
        "account": rng.integers(10**8, size=BLOCK_ROWS),
        "age": sometimes_missing(pd.array(rng.integers(18, 90, BLOCK_ROWS))),
        "visits": rng.poisson(3, BLOCK_ROWS),
        "balance": sometimes_missing(rng.lognormal(7, 1, BLOCK_ROWS).round(2)),
        "rate": rng.random(BLOCK_ROWS).round(5),
        "plan": sometimes_missing(rng.choice(["basic", "plus", "premium"], BLOCK_ROWS)),
        "town": rng.choice([f"town {at}" for at in range(500)], BLOCK_ROWS),
        "joined": (np.datetime64("2015-01-01") + rng.integers(3650, size=BLOCK_ROWS)).astype(str),
        "churn": rng.choice(["yes", "no"], BLOCK_ROWS),
    }
    if quoted:
        columns["remark"] = rng.choice([f'called {at} times, said "later"' for at in range(1000)], BLOCK_ROWS)
    return pd.DataFrame(columns)


def write_file(path: Path, mb: float, quoted: bool) -> None:
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        while file.tell() < mb * 1e6:
            _block(rng, quoted).to_csv(file, index=False, header=not file.tell())


def _read_with_duckdb(path: Path) -> pa.Table:
    with duckdb.connect(config={"threads": count_threads(None)}) as connection:
        connection.execute("SET enable_progress_bar = false")
        return pa.table(connection.read_csv(str(path)))


def _measure(read, path: Path) -> usage.Usage:
    pa.set_cpu_count(count_threads(None))
    usage.watch_memory = True
    return min((usage.measure(lambda: read(path)) for _ in range(REPEATS)), key=lambda used: used.seconds)


def _measure_alone(read, path: Path) -> usage.Usage:
    """In a new process, so that neither reader inherits the other's memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, read, path).result()


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reading", description=__doc__)
    parser.add_argument("--mb", type=float, default=1000, help="the size of each file (default: 1000)")
    mb = parser.parse_args(argv).mb
    print(f"{mb:g} MB, {count_threads(None)} threads, best of {REPEATS}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for variant in ("plain", "quoted"):
            write_file(path, mb, variant == "quoted")
            ours, theirs = _measure_alone(read_table, path), _measure_alone(_read_with_duckdb, path)
            print(
                f"{variant}: read_table {ours.seconds:.2f} s, peak {ours.peak_mb:,.0f} MB; "
                f"DuckDB {theirs.seconds:.2f} s, peak {theirs.peak_mb:,.0f} MB; "
                f"ratio {ours.seconds / theirs.seconds:.2f}"
            )


if __name__ == "__main__":
    main()
