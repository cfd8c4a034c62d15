"""The column that a report's figures are broken down by, as a key for an engine to group by."""

import math
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import raw
from rapidrules.engines.cells import Typed, Wanted
from rapidrules.engines.expressions import cut_at
from rapidrules.engines.source import Source
from rapidrules.report.breakdown import band_edges, read_breakdown
from rapidrules.rules.arrays import Floats
from rapidrules.rules.scales import DAY
from rapidrules.rules.table import Categories, Column
from rapidrules.tables.frames import as_column, as_frame
from rapidrules.tables.kinds import date_order, infer, unusable
from rapidrules.tables.text import Reading

GLANCED_ROWS = 50_000  # show the column's kind and its deciles


@dataclass(frozen=True)
class Breakdown:
    """The engine groups dates by day and many numbers by band. The rest is done as for a frame."""

    name: str
    key: nw.Expr
    wanted: Wanted
    edges: Floats | None = None

    @classmethod
    def of(cls, source: Source, name: str) -> "Breakdown":
        position = source.header.position(name, "to use as the breakdown")
        reading, cells = _glance(source, position), nw.col("by_cells")
        wanted = {"by_cells": Typed(position, Column(name, reading.kind, convention=reading.convention))}
        if reading.kind == "date":
            return cls(name, (cells / DAY).floor().cast(nw.Int32), wanted)
        edges = band_edges(np.asarray(reading.cells)) if reading.kind == "number" else None
        if edges is None:
            return cls(name, nw.col(raw(position)), {})
        return cls(name, cut_at(cells, edges.tolist(), [*edges.tolist(), math.inf]), wanted, edges)

    def groups(self, keys: Any, copies: Floats) -> Categories:
        keys = keys.cast(pa.date32()) if self.wanted and self.edges is None else keys
        return read_breakdown(as_column(keys, self.name), self.name, copies=copies, edges=self.edges)


def _glance(source: Source, position: int) -> Reading:
    """Not just at the first rows, whose deciles are not those of a sorted table."""
    name = source.names[position]
    rows = source.rows(None, lambda frame: frame.select(raw(position)), GLANCED_ROWS)
    frame = as_frame(source.named(rows))
    if unusable(frame.column(position)) not in (None, "dates"):
        read_breakdown(frame.column(position), name)  # which says why it can't be used
    if len(rows) == GLANCED_ROWS:
        frame = as_frame(source.named(source.some_values(f"sampling {name!r}", position, GLANCED_ROWS)))
    return infer(frame.column(position), name, order=date_order(frame))
