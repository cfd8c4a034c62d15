"""Put columns in an order that depends on their cells, so that moving or renaming them changes no rule."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel, read_only
from rapidrules.coverage.hashing import bits_of, hash_texts
from rapidrules.rules.arrays import Floats
from rapidrules.rules.table import Categories, TrainingTable
from rapidrules.run import Run

DIGITS = 9  # of a signature; the rest depend on the order of summing
MIN_THREADED_ROWS = 100_000


def in_own_order(table: TrainingTable, run: Run) -> TrainingTable:
    """A column's signature is the mean over rows of a random number for its cell, times one for the label."""
    shares = _random_shares(tuple(map(str, range(len(table.classes))))).take(table.labels) + 1
    shares *= 1 if table.weights is None else table.weights
    shares /= shares.sum()

    def signature(name: str) -> tuple[float, str]:
        cells = table.cells[name]
        if isinstance(cells, Categories):
            codes = read_only(np.ascontiguousarray(cells.codes))
            return round(_sum_codes(codes, _random_shares(cells.values), shares), DIGITS), name
        return round(_sum_numbers(read_only(np.ascontiguousarray(cells, np.float64)), shares), DIGITS), name

    signed = (
        run.map(signature, table.cells) if len(shares) >= MIN_THREADED_ROWS else map(signature, table.cells)
    )
    columns = {column.name: column for column in table.columns}
    names = [name for _, name in sorted(signed)]
    return replace(
        table,
        columns=tuple(columns[name] for name in names),
        cells={name: table.cells[name] for name in names},
    )


def _random_shares(texts: tuple[str, ...]) -> Floats:
    return hash_texts(texts) / 2.0**64


@kernel
def _sum_codes(codes: NDArray[np.int32], by_code: Floats, shares: Floats) -> float:
    total = 0.0
    for row in range(len(codes)):
        total += by_code[codes[row]] * shares[row]
    return total


@kernel
def _sum_numbers(values: Floats, shares: Floats) -> float:
    total = 0.0
    for row in range(len(values)):
        bits = bits_of(values[row])
        total += (
            np.int64((bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40))
            * shares[row]
        )
    return total / 2**24
