"""A model's tally on a lazy table, in one pass: the engine groups rows by the rules that they fire."""

import math
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import raw
from rapidrules.engines.cells import Typed, Wanted
from rapidrules.engines.expressions import RULES_PER_WORD, Tests, by_rule, cut_at, is_among
from rapidrules.engines.source import COPIES, Source
from rapidrules.engines.weights import WEIGHT, check_weights, weight_cells, weight_sums, with_weight
from rapidrules.errors import RulesError
from rapidrules.report.breakdown import band_edges, read_breakdown
from rapidrules.rules.model import Model
from rapidrules.rules.scales import DAY
from rapidrules.rules.table import Categories, Column
from rapidrules.rules.tally import Floats, Tally
from rapidrules.tables.buffers import to_numpy
from rapidrules.tables.frames import as_column, as_frame
from rapidrules.tables.kinds import date_order, infer, unusable
from rapidrules.tables.messages import count, warn
from rapidrules.tables.scoring import read_labels

MAX_CELLS = 2_000_000
GLANCED_ROWS = 50_000  # show the kind of the column to break down by
MAX_CHECKED_VALUES = 1000  # a longer list of known categories slows the query
_MOMENTS = ("error", "absolute", "squared")


def tally_lazily(
    model: Model, source: Source, y: str, weight: str | None, by: str | None = None, *, warns: bool = True
) -> Tally:
    tests = Tests.of(model, source.header, [y, *filter(None, [weight])])
    target = source.header.position(y, "to use as the target")
    breakdown = _Breakdown.of(source, by) if by else None
    wanted = {**tests.wanted, **weight_cells(source, weight), **(breakdown.wanted if breakdown else {})}
    words = {f"word{place}": word for place, word in enumerate(tests.words())}
    keys, weights = {**words, **({"by": breakdown.key} if breakdown else {})}, nw.col(WEIGHT)
    sums = {"square": weights * weights} if weight else {}
    if model.classes:
        keys["label"] = nw.col(raw(target))
    else:
        wanted["amount"], keys["label"] = Typed(target, Column(y, "number")), nw.col("amount").is_null()
        error = nw.col("amount") - by_rule(
            tests.deciding(), [own.outcome for own in (*model.rules, model.default)]
        )
        moments = zip(_MOMENTS, (error, error.abs(), error * error), strict=True)
        sums |= {name: moment * weights if weight else moment for name, moment in moments}
    unseen = _unseen(tests.wanted) if warns and source.is_engine else {}
    sums |= {f"unseen_{name}": flags for name, flags in unseen.items()}

    def plan(frame: Any) -> Any:
        return with_weight(frame, bool(weight)).with_columns(**keys, **sums)

    totals = [*sums, *weight_sums(bool(weight))]
    cells = source.groups("counting each rule's rows", plan, list(keys), totals, MAX_CELLS, wanted)
    if cells is None:
        raise RulesError(
            f"The rows fall into over {MAX_CELLS:,} combinations of rules, label and group. "
            "Use a sample of them, or a column with fewer values to break the figures down by."
        )
    check_weights(cells)
    if warns:
        source.findings.warn()
        for name in unseen:
            _warn_of_unseen(tests.wanted[name].column, int(to_numpy(cells[f"unseen_{name}"]).sum()))
    return _to_tally(model, cells, list(words), breakdown, warns)


@dataclass(frozen=True)
class _Breakdown:
    """The engine groups dates by day and many numbers by band. The rest is done as for a frame."""

    name: str
    key: nw.Expr
    wanted: Wanted
    edges: Floats | None = None

    @classmethod
    def of(cls, source: Source, name: str) -> "_Breakdown":
        position = source.header.position(name, "to use as the breakdown")
        head = as_frame(
            source.named(source.rows(None, lambda frame: frame.select(raw(position)), GLANCED_ROWS))
        )
        column = head.column(position)
        reading = (
            None if unusable(column) not in (None, "dates") else infer(column, name, order=date_order(head))
        )
        if reading and reading.kind in ("date", "number") and isinstance(reading.cells, np.ndarray):
            wanted = {"by_cells": Typed(position, Column(name, reading.kind, convention=reading.convention))}
            if reading.kind == "date":
                return cls(name, (nw.col("by_cells") / DAY).floor().cast(nw.Int32), wanted)
            if (edges := band_edges(reading.cells)) is not None:
                return cls(
                    name,
                    cut_at(nw.col("by_cells"), edges.tolist(), [*edges.tolist(), math.inf]),
                    wanted,
                    edges,
                )
        return cls(name, nw.col(raw(position)), {})

    def groups(self, keys: Any, copies: Floats) -> Categories:
        keys = keys.cast(pa.date32()) if self.wanted and self.edges is None else keys
        return read_breakdown(as_column(keys, self.name), self.name, copies=copies, edges=self.edges)


def _unseen(wanted: Wanted) -> dict[str, nw.Expr]:
    flags = {}
    for name, (_, column) in wanted.items():
        known = (*column.known, *(column.rare or ()))
        if column.kind in ("category", "code") and 0 < len(known) <= MAX_CHECKED_VALUES:
            is_unseen = ~is_among(nw.col(name), known, column) & ~nw.col(name).is_null()
            flags[name] = nw.when(is_unseen).then(nw.lit(1.0)).otherwise(nw.lit(0.0))
    return flags


def _warn_of_unseen(column: Column, n_rows: int) -> None:
    if n_rows:
        warn(f"Column {column.name!r} has {count(n_rows, 'row')} with a {column.kind} unknown to the model.")


def _to_tally(
    model: Model, cells: pa.Table, words: list[str], breakdown: _Breakdown | None, warns: bool
) -> Tally:
    def floats(name: str, otherwise: str = COPIES) -> Floats:
        return to_numpy(cells[name if name in cells.column_names else otherwise], 0).astype(np.float64)

    copies, weights = floats(COPIES), floats(WEIGHT)
    errors = np.zeros((3, len(copies)))
    if model.classes:
        labels = read_labels(
            as_column(cells["label"], "the target"), model.classes, in_table=True, copies=copies
        )
    else:
        labels = -to_numpy(cells["label"]).astype(np.int32)
        mean, absolute, squared = (floats(name) / weights for name in _MOMENTS)
        errors = np.array([mean, absolute, np.sqrt(np.maximum(squared - mean**2, 0))])
        if not np.isfinite(errors).all():
            raise RulesError("The target contains infinity or a vast number. Leave those rows out.")
    if warns and (labels < 0).any():
        warn(f"Left out {count(int(copies[labels < 0].sum()), 'row')} with no label.")
    bits = [to_numpy(cells[word]).astype(np.int64) for word in words]
    fired = [
        bits[rule // RULES_PER_WORD] >> rule % RULES_PER_WORD & 1 == 1 for rule in range(len(model.rules))
    ]
    groups = breakdown.groups(cells["by"], copies * (labels >= 0)) if breakdown else None
    return Tally(
        np.array(fired, np.bool_).reshape(len(fired), len(copies)),
        labels.astype(np.intp),
        groups.codes.astype(np.intp) + 1 if groups else np.zeros(len(copies), np.intp),
        (None, *(groups.values if groups else ())),
        weights,
        floats("square"),
        errors,
    ).select(labels >= 0)
