"""A model's tally on a lazy table, in one pass: the engine groups rows by the rules that they fire."""

from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import raw
from rapidrules.engines.breakdown import Breakdown
from rapidrules.engines.cells import Wanted, amount_cells
from rapidrules.engines.expressions import RULES_PER_WORD, Tests, by_rule, is_among
from rapidrules.engines.merging import merge_alike
from rapidrules.engines.source import COPIES, Source
from rapidrules.engines.weights import (
    WEIGHT,
    check_weights,
    weight_cells,
    weight_position,
    weight_sums,
    with_weight,
)
from rapidrules.errors import RulesError
from rapidrules.rules.conditions import Mask
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import outputs_by_rule
from rapidrules.rules.tally import Floats, Tally
from rapidrules.tables.buffers import to_numpy
from rapidrules.tables.frames import as_column
from rapidrules.tables.messages import count, warn
from rapidrules.tables.scoring import read_labels

MAX_CELLS = 2_000_000
MAX_CHECKED_VALUES = 1000  # a longer list of known categories slows the query
_MOMENTS = ("error", "absolute", "squared")


def tally_lazily(
    model: Model, source: Source, y: str, weight: str | None, by: str | None = None, *, warns: bool = True
) -> Tally:
    tests = Tests.of(model, source.header, [name for name in (y, weight) if name is not None])
    breakdown = None if by is None else Breakdown.of(source, by)
    unseen = _unseen(tests.wanted) if warns and source.is_engine else {}
    cells = _count_cells(tests, source, y, weight, breakdown, unseen)
    copies, weights = _floats(cells, COPIES), _floats(cells, WEIGHT)
    if model.classes:
        target = as_column(cells["label"], "the target")
        labels = read_labels(target, model.classes, in_table=True, copies=copies)
    else:
        labels = -to_numpy(cells["label"]).astype(np.int32)
    if not (labels >= 0).any():
        raise RulesError("No row has a label, so there is nothing to evaluate.")
    if warns:
        source.findings.warn()
        _warn_of_rows(tests.wanted, {name: cells[f"unseen_{name}"] for name in unseen}, copies[labels < 0])
    groups = breakdown.groups(cells["by"], copies * (labels >= 0)) if breakdown else None
    return Tally(
        _fired(cells, len(model.rules)),
        labels.astype(np.intp),
        groups.codes.astype(np.intp) + 1 if groups else np.zeros(len(cells), np.intp),
        (None, *(groups.values if groups else ())),
        weights,
        _floats(cells, "square"),
        np.zeros((3, len(cells))) if model.classes else _errors(cells, weights),
    ).select(labels >= 0)


def _count_cells(
    tests: Tests,
    source: Source,
    y: str,
    weight: str | None,
    breakdown: Breakdown | None,
    unseen: dict[str, nw.Expr],
) -> pa.Table:
    """A row for each combination of firing rules, label and group."""
    header, weighted = source.header, weight is not None
    target = header.position(y, "to use as the target")
    weights = weight_cells(source, weight_position(header, weight))
    wanted = {**tests.wanted, **weights, **(breakdown.wanted if breakdown else {})}
    keys = {"label": nw.col(raw(target)), **({"by": breakdown.key} if breakdown else {})}
    sums = {"square": nw.col(WEIGHT) * nw.col(WEIGHT)} if weighted else {}
    if not tests.model.classes:
        wanted["amount"], keys["label"] = amount_cells(target), nw.col("amount").is_null()
        sums |= _moments(tests, weighted)
    totals = [*sums, *weight_sums(weighted)]
    words = [f"word{place}" for place in range(len(tests.words()))]

    def plan(frame: Any) -> Any:
        frame = with_weight(frame, weighted).with_columns(**keys, **sums, **{COPIES: nw.lit(1, nw.Int64)})
        frame, merged = merge_alike(frame, tests, list(keys), totals) if source.is_engine else (frame, tests)
        n_unseen = {f"unseen_{name}": flags * nw.col(COPIES) for name, flags in unseen.items()}
        added = dict(zip(words, merged.words(), strict=True)) | n_unseen
        return frame.with_columns(**added) if added else frame

    summed = [COPIES, *totals, *(f"unseen_{name}" for name in unseen)]
    cells = source.groups("counting each rule's rows", plan, [*words, *keys], summed, MAX_CELLS, wanted)
    if cells is None:
        raise RulesError(
            f"The rows fall into over {MAX_CELLS:,} combinations of rules, label and group. "
            "Use a sample of them, or a column with fewer values to break the figures down by."
        )
    check_weights(cells)
    return cells


def _moments(tests: Tests, weighted: bool) -> dict[str, nw.Expr]:
    error = nw.col("amount") - by_rule(tests.deciding(), outputs_by_rule(tests.model)["prediction"])
    moments = zip(_MOMENTS, (error, error.abs(), error * error), strict=True)
    return {name: moment * nw.col(WEIGHT) if weighted else moment for name, moment in moments}


def _unseen(wanted: Wanted) -> dict[str, nw.Expr]:
    flags = {}
    for name, typed in wanted.items():
        known = (*typed.column.known, *(typed.column.rare or ()))
        if typed.column.kind in ("category", "code") and 0 < len(known) <= MAX_CHECKED_VALUES:
            is_unseen = ~is_among(nw.col(name), known, typed.column) & ~nw.col(name).is_null()
            flags[name] = nw.when(is_unseen).then(nw.lit(1.0)).otherwise(nw.lit(0.0))
    return flags


def _warn_of_rows(wanted: Wanted, unseen: dict[str, Any], unlabelled: Floats) -> None:
    for name, counts in unseen.items():
        column, n_rows = wanted[name].column, int(to_numpy(counts).sum())
        if n_rows:
            rows = count(n_rows, "row")
            warn(f"Column {column.name!r} has {rows} with a {column.kind} unknown to the model.")
    if len(unlabelled):
        warn(f"Left out {count(int(unlabelled.sum()), 'row')} with no label.")


def _floats(cells: pa.Table, name: str) -> Floats:
    """Without weights, their sums and the sums of their squares are the counts of rows."""
    return to_numpy(cells[name if name in cells.column_names else COPIES], 0).astype(np.float64)


def _fired(cells: pa.Table, n_rules: int) -> Mask:
    fired = np.empty((n_rules, len(cells)), np.bool_)
    for rule in range(n_rules):
        word, bit = divmod(rule, RULES_PER_WORD)
        fired[rule] = to_numpy(cells[f"word{word}"]).astype(np.int64, copy=False) >> bit & 1
    return fired


def _errors(cells: pa.Table, weights: Floats) -> Floats:
    with np.errstate(all="ignore"):
        mean, absolute, squared = (_floats(cells, name) / weights for name in _MOMENTS)
        errors = np.array([mean, absolute, np.sqrt(np.maximum(squared - mean**2, 0))])
    if not np.isfinite(errors).all():
        raise RulesError("The target contains infinity or a vast number. Leave those rows out.")
    return errors
