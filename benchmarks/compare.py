"""Run our learners beside the peers on the tables in a folder."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.entries import LEARNERS
from benchmarks.protocol import evaluate, memory
from benchmarks.summary import COLUMNS, as_text, summarise
from benchmarks.tables import TableFile, choose_tables, folds


def main(argv: list[str] | None = None) -> None:
    options = _parse(argv)
    if options.summarise:
        print(summarise(pd.read_csv(options.summarise), options.reference))
        return
    tables = choose_tables(options.folder, options.group, options.tables)
    learners = [name for name in options.learners if _is_installed(name)]
    rows = []
    for row in compare(tables, learners, options.threads, options.memory):
        rows.append(row)
        if options.out:
            line = pd.DataFrame([row], columns=COLUMNS)
            is_new = not options.out.exists() or not options.out.stat().st_size
            line.to_csv(options.out, mode="a", header=is_new, index=False, float_format="%.6g")
    if not rows:
        raise SystemExit("no learner finished any table")
    results = pd.DataFrame(rows)
    print(as_text(results), summarise(results, options.reference), sep="\n\n")


def compare(
    tables: dict[str, TableFile], learners: list[str], threads: list[int], with_memory: bool
) -> Iterator[dict]:
    """A row for each table, learner and thread count, as soon as it is measured."""
    for table, file in tables.items():
        X, y = file.load()
        splits = list(folds(X, y))
        for name in learners:
            learner = LEARNERS[name]
            for count in threads if learner.ours else [1]:
                row = {"table": table, "rows": len(y), "learner": name, "threads": count}
                try:
                    row |= evaluate(learner, splits, count)
                    row |= memory(learner, splits[0], count) if with_memory else {}
                except Exception as error:
                    if learner.ours:  # a mean without the tables that we fail on would flatter us
                        raise
                    _say(f"{table}: {name} failed: {error}")
                else:
                    _say(f"{table}: {name} {row['accuracy']:.2f}% in {row['seconds']:.3g} s")
                    yield row


def _is_installed(name: str) -> bool:
    missing = LEARNERS[name].missing
    if advice := missing and missing():
        _say(f"skipping {name}: {advice}")
    return not advice


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def words(text: str) -> list[str]:
    return text.split(",")


def numbers(text: str) -> list[int]:
    return [int(word) for word in words(text)]


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("folder", nargs="?", type=Path, help="with a datasets.json, or CSV and Parquet files")
    source.add_argument("--summarise", type=Path, metavar="CSV", help="only print a saved file's summary")
    parser.add_argument("--group", type=words, help="groups of datasets.json, such as suite,large")
    parser.add_argument("--tables", type=words, help="names of tables, such as pima,adult")
    parser.add_argument("--learners", type=words, default=list(LEARNERS), help=",".join(LEARNERS))
    parser.add_argument("--threads", type=numbers, default=[1], help="for our learners, such as 1,2")
    parser.add_argument("--reference", default="c50", help="the peer that ratios are taken against")
    parser.add_argument("--out", type=Path, metavar="CSV", help="a file to append the rows to")
    parser.add_argument("--memory", action="store_true", help="measure a fit's peak memory too (Linux)")
    options = parser.parse_args(argv)
    if unknown := {*options.learners, options.reference} - set(LEARNERS):
        parser.error(f"no learner {', '.join(sorted(unknown))}; there are {', '.join(LEARNERS)}")
    return options


if __name__ == "__main__":
    main()
