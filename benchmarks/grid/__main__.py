"""Time and peak memory by operation, interface, input, threads and size. Linux only.

By default every value of every axis is run, but not every combination. The summary is Markdown.
"""

import argparse
import csv
import gc
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.grid.cells import AXES, Cell, choose_cells
from benchmarks.grid.measuring import Bench, Result, cpu_seconds
from benchmarks.grid.summary import summarise
from rapidrules import RulesWarning


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.grid", description=__doc__)
    for axis, values in AXES.items():
        parser.add_argument(f"--{axis}", nargs="+", choices=values, type=type(values[0]))
    parser.add_argument("--full", action="store_true", help="every combination that the filters allow")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; threads show no gain")
    parser.add_argument("--shrink", type=int, default=1, help="divide each input's rows by this")
    parser.add_argument("--out", type=Path, metavar="CSV", help="where to write a line for each cell")
    options = parser.parse_args(arguments)
    if options.shrink < 1:
        parser.error("--shrink must be 1 or more")
    if not (cells := choose_cells(vars(options), options.full)):
        parser.error("the filters leave nothing to run; widen them, or add --full")
    results = []
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RulesWarning)  # the larger tables have categories that are new
        bench = Bench(Path(folder), cpu_seconds if options.cpu_time else time.perf_counter, options.shrink)
        try:
            for cell in cells:
                results.append(bench.measure(cell))
                gc.freeze()  # or the collection before each cell would take longer than most cells
                print(*cell, f"{results[-1].seconds:.4f} s", file=sys.stderr, flush=True)
        finally:
            gc.unfreeze()
            if options.out:
                write_results(results, options.out)
    print(summarise(results))


def write_results(results: list[Result], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*Cell._fields, "rows", "seconds", "conversion_seconds", "mb"])
        for own in results:
            writer.writerow(
                [*own.cell, own.n_rows, f"{own.seconds:.6f}", f"{own.conversion:.6f}", f"{own.mb:.1f}"]
            )


if __name__ == "__main__":
    main()
