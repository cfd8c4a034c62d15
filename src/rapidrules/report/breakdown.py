"""A column as a few named groups, to break figures down by."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.errors import RulesError
from rapidrules.formats.literals import label_text, number_text
from rapidrules.rules.arrays import Floats
from rapidrules.rules.table import Categories
from rapidrules.rules.values import MIN_STORED_COPIES
from rapidrules.tables.buffers import from_strings, to_numpy
from rapidrules.tables.dates import DateOrder, is_date
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.kinds import infer, unusable
from rapidrules.tables.raw import Raw
from rapidrules.tables.text import Reading

MAX_GROUPS = 50  # more no longer fit on a page
N_BANDS = 10
POOLED = "(all others)"


def read_breakdown(
    column: Raw, name: str, order: DateOrder | None = None, copies: Any = None, edges: Floats | None = None
) -> Categories:
    """Dates become months or years, and many numbers bands. Rare values are pooled, for privacy.

    An engine that has grouped the rows gives their `copies`, and the `edges` of any bands.
    """
    if (holds := unusable(column)) and not is_date(column):
        raise RulesError(f"Can't break the figures down by {name!r}, which holds {holds}.")
    return _pooled(_groups(infer(column, name, order=order, copies=copies), edges, copies is None), copies)


def band_edges(numbers: NDArray[Any]) -> Floats | None:
    """Round numbers near the deciles, or None if the values are few enough to be groups themselves."""
    ordered = np.sort(numbers[np.isfinite(numbers)])
    if np.count_nonzero(np.diff(ordered)) < MAX_GROUPS:
        return None
    quantiles = ordered[np.arange(1, N_BANDS) * len(ordered) // N_BANDS - 1].astype(np.float64)
    return np.unique([float(f"{edge:.{_digits(quantiles)}g}") for edge in quantiles])


def _groups(reading: Reading, edges: Floats | None, may_band: bool) -> Distinct:
    cells = reading.cells
    if isinstance(cells, Categories):
        return Distinct(cells.codes, from_strings(cells.values)).sorted()
    if reading.kind == "ordered":
        return Distinct(np.nan_to_num(cells, nan=-1).astype(np.int32), from_strings(reading.levels))
    found = distinct(cells).sorted()
    if reading.kind == "date":
        return _by_period(found)
    values = to_numpy(found.values).astype(np.float64)
    if may_band and reading.kind == "number":
        edges = band_edges(cells)
    if edges is None:
        names = (
            label_text(bool(value)) if reading.kind == "boolean" else number_text(value) for value in values
        )
        return found.renamed(from_strings(list(names)))
    ends = list(map(number_text, edges))
    bands = [f"up to {ends[0]}", *map("over {} to {}".format, ends, ends[1:]), f"over {ends[-1]}"]
    return Distinct(found.spread(np.searchsorted(edges, values), -1), from_strings(bands))


def _by_period(found: Distinct) -> Distinct:
    moments = to_numpy(found.values).astype(np.int64).astype("datetime64[us]")
    months = moments.astype("datetime64[M]")
    periods, places = np.unique(
        months if len(np.unique(months)) <= MAX_GROUPS else months.astype("datetime64[Y]"),
        return_inverse=True,
    )
    return Distinct(found.spread(places, -1), from_strings(list(map(str, periods))))


def _digits(edges: np.ndarray) -> int:
    """The fewest, from two, that keep the edges apart."""
    return next(n for n in range(2, 18) if len({f"{edge:.{n}g}" for edge in edges}) == len(set(edges)))


def _pooled(found: Distinct, copies: Any) -> Categories:
    counts = found.counts(copies)
    named = counts >= MIN_STORED_COPIES
    named[np.argsort(-counts, kind="stable")[MAX_GROUPS:]] = False
    names = [name for name, own in zip(found.values.to_pylist(), named, strict=True) if own]
    codes = found.spread(np.where(named, np.cumsum(named) - 1, len(names)), -1)
    return Categories(codes.astype(np.int32), (*names, POOLED))
