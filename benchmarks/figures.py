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


def figure_parser(module: str, description: str, names: Sequence[str]) -> argparse.ArgumentParser:
    def known(text: str) -> list[str]:
        if unknown := sorted(set(words(text)) - set(names)):
            raise argparse.ArgumentTypeError(f"no figure {', '.join(unknown)}; there are {', '.join(names)}")
        return words(text)

    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{module}", description=description)
    parser.add_argument("folder", type=Path, help="the public tables, with their datasets.json")
    parser.add_argument("--figures", type=known, default=list(names), help=",".join(names))
    parser.add_argument("--threads", type=int, default=1, help="for our learners; the peers get one")
    parser.add_argument("--census-rows", type=int, default=paper_tasks.CENSUS_ROWS)
    return parser


def run_figures(module: str, description: str, figures: Sequence[Figure], argv: list[str] | None) -> None:
    by_name = {figure.__name__: figure for figure in figures}
    parser = figure_parser(module, description, list(by_name))
    parser.add_argument("--tables", type=words, help="tables to run in place of the usual ones")
    options = parser.parse_args(argv)
    for name in options.figures:
        figure = by_name[name]
        print(f"{figure.__doc__}\n{as_text(pd.DataFrame(figure(options)))}\n", flush=True)
