"""The command line that each learner's own benchmark shares."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from benchmarks import paper_tasks
from benchmarks.compare import words
from benchmarks.summary import as_text

Figure = Callable[[argparse.Namespace], Iterator[dict]]
"""Yields the rows of a table, of which its docstring is the caption."""


def run_figures(module: str, description: str, figures: Sequence[Figure], argv: list[str] | None) -> None:
    by_name = {figure.__name__: figure for figure in figures}
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{module}", description=description)
    parser.add_argument("folder", type=Path, help="the public tables, with their datasets.json")
    parser.add_argument("--figures", type=words, default=list(by_name), help=",".join(by_name))
    parser.add_argument("--tables", type=words, help="tables to run in place of the usual ones")
    parser.add_argument("--threads", type=int, default=1, help="for our learners; the peers get one")
    parser.add_argument("--census-rows", type=int, default=paper_tasks.CENSUS_ROWS)
    options = parser.parse_args(argv)
    if unknown := set(options.figures) - set(by_name):
        parser.error(f"no figure {', '.join(sorted(unknown))}; there are {', '.join(by_name)}")
    for name in options.figures:
        figure = by_name[name]
        print(f"{figure.__doc__}\n{as_text(pd.DataFrame(figure(options)))}\n", flush=True)
