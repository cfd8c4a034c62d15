"""A column as a few named groups, to break figures down by."""

import numpy as np

from rapidrules.errors import RulesError
from rapidrules.formats.literals import number_text
from rapidrules.rules.table import Categories
from rapidrules.rules.values import MIN_STORED_COPIES
from rapidrules.tables.buffers import from_strings, to_numpy
from rapidrules.tables.dates import DateOrder, is_date
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.frames import Raw
from rapidrules.tables.kinds import infer, unusable

MAX_GROUPS = 50  # more no longer fit on a page
N_BANDS = 10
POOLED = "(all others)"


def read_breakdown(column: Raw, name: str, order: DateOrder | None = None) -> Categories:
    """Dates become months or years, and many numbers bands. Rare values are pooled, for privacy."""
    if (holds := unusable(column)) and not is_date(column):
        raise RulesError(f"Can't break the figures down by {name!r}, which holds {holds}.")
    reading = infer(column, name, order=order)
    if reading.kind == "date" and isinstance(reading.cells, np.ndarray):
        return _by_period(distinct(reading.cells).sorted())
    if reading.kind == "ordered" and isinstance(reading.cells, np.ndarray):
        return _pooled(
            Distinct(np.nan_to_num(reading.cells, nan=-1).astype(np.int32), from_strings(reading.levels))
        )
    if isinstance(reading.cells, Categories):
        return _pooled(Distinct(reading.cells.codes, from_strings(reading.cells.values)).sorted())
    found = distinct(reading.cells).sorted()
    values = np.array(found.values.to_pylist(), np.float64)
    if len(values) <= MAX_GROUPS:
        names = [
            str(bool(value)).lower() if reading.kind == "boolean" else number_text(value) for value in values
        ]
        return _pooled(found.renamed(from_strings(names)))
    below = np.cumsum(found.counts())
    quantiles = values[np.searchsorted(below, below[-1] * np.arange(1, N_BANDS) / N_BANDS)]
    edges = np.unique([float(f"{edge:.{_digits(quantiles)}g}") for edge in quantiles])
    ends = list(map(number_text, edges))
    bands = [f"up to {ends[0]}", *map("over {} to {}".format, ends, ends[1:]), f"over {ends[-1]}"]
    return _pooled(Distinct(found.spread(np.searchsorted(edges, values), -1), from_strings(bands)))


def _by_period(found: Distinct) -> Categories:
    moments = to_numpy(found.values).astype(np.int64).astype("datetime64[us]")
    months = moments.astype("datetime64[M]")
    periods, places = np.unique(
        months if len(np.unique(months)) <= MAX_GROUPS else months.astype("datetime64[Y]"),
        return_inverse=True,
    )
    return _pooled(Distinct(found.spread(places, -1), from_strings(list(map(str, periods)))))


def _digits(edges: np.ndarray) -> int:
    """The fewest, from two, that keep the edges apart."""
    return next(n for n in range(2, 18) if len({f"{edge:.{n}g}" for edge in edges}) == len(set(edges)))


def _pooled(found: Distinct) -> Categories:
    counts = found.counts()
    named = counts >= MIN_STORED_COPIES
    named[np.argsort(-counts, kind="stable")[MAX_GROUPS:]] = False
    names = [name for name, own in zip(found.values.to_pylist(), named, strict=True) if own]
    codes = found.spread(np.where(named, np.cumsum(named) - 1, len(names)), -1)
    return Categories(codes.astype(np.int32), (*names, POOLED))
