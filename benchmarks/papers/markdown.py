"""Measurements as the cells of a Markdown table."""

import math
from collections.abc import Iterable

import pandas as pd

from benchmarks.papers.study import Cell, Skipped


def spread(values: Iterable[float], decimals: int | None = None) -> str:
    """`mean ± standard deviation (seeds)`, by default to the mean's third significant figure."""
    values = pd.Series(list(values), dtype=float)
    values = values[values.abs() < math.inf]  # a ratio to zero is no measurement
    if values.empty:
        return "undefined"
    if decimals is None:
        decimals = max(0, 2 - math.floor(math.log10(abs(values.mean()) or 1)))
    deviation = f" ± {values.std():,.{decimals}f}" if len(values) > 1 else ""
    return f"{values.mean():,.{decimals}f}{deviation} ({len(values)})"


def shown(cell: Cell, measure: str, decimals: int | None = None) -> str:
    return f"not run: {cell.reason}" if isinstance(cell, Skipped) else spread(cell[measure], decimals)


def beside(ours: str, published: str | None) -> str:
    return f"{ours}<br>*{published}*" if published else ours


def table(rows: list[dict]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
