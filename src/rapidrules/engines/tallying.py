"""A model's tally on a lazy table: the engine groups rows by the rules that they fire."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.breakdown import Breakdown
from rapidrules.engines.cells import Wanted
from rapidrules.engines.expressions import RULES_PER_WORD, Tests, is_among
from rapidrules.engines.source import COPIES, Source
from rapidrules.engines.tally_query import MAX_CELLS, MOMENTS, Query
from rapidrules.engines.units import check_units
from rapidrules.engines.weights import WEIGHT, check_weights
from rapidrules.errors import RulesError
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.conditions import Condition
from rapidrules.rules.model import Model
from rapidrules.rules.tally import Tally
from rapidrules.tables.buffers import to_numpy
from rapidrules.tables.frames import as_column
from rapidrules.tables.messages import count, warn
from rapidrules.tables.scoring import read_labels

MAX_CHECKED_VALUES = 1000  # a longer list of known categories slows the query


def tally_lazily(
    model: Model, source: Source, y: str, weight: str | None, by: str | None, *, by_condition: bool
) -> Tally:
    tests = _tests(model, source, y, weight)
    check_units(tests, source)
    breakdown = None if by is None else Breakdown.of(source, by)
    unseen = _unseen(tests.wanted) if source.is_engine else {}
    query = Query(tests, source, y, weight, breakdown, unseen, by_condition)
    return _tally(model, query, query.all_cells(), warns=True)


@dataclass
class Recounter:
    """A fit's exact count. Where the sets of firing rules pass the budget, it groups by deciding rule.

    That holds for one order of the rules, so it is called again for each other, and skips the conditions.
    """

    source: Source
    y: str
    weight: str | None
    budget: int
    _overflowed: bool = False

    def __call__(self, model: Model) -> Tally:
        tests = _tests(model, self.source, self.y, self.weight)
        query = Query(tests, self.source, self.y, self.weight, by_condition=not self._overflowed)
        cells = None if self._overflowed else query.cells(min(self.budget, MAX_CELLS))
        if cells is None:
            self._overflowed, query = True, replace(query, grouping="deciding")
            cells = query.all_cells()
        return _tally(model, query, cells, warns=False)


def _tests(model: Model, source: Source, y: str, weight: str | None) -> Tests:
    return Tests.of(model, source.header, [name for name in (y, weight) if name is not None])


def _tally(model: Model, query: Query, cells: pa.Table, warns: bool) -> Tally:
    check_weights(cells)
    copies, weights = _floats(cells, COPIES), _floats(cells, WEIGHT)
    if model.classes:
        target = as_column(cells["label"], "the target")
        labels = read_labels(target, model.classes, in_table=True, copies=copies)
    else:
        labels = -to_numpy(cells["label"]).astype(np.int32)
    if not (labels >= 0).any():
        raise RulesError("No row has a label, so there is nothing to evaluate.")
    if warns:
        query.source.findings.warn()
        unseen = {name: cells[f"unseen_{name}"] for name in query.unseen}
        _warn_of_rows(query.tests.wanted, unseen, copies[labels < 0])
    groups = query.breakdown.groups(cells["by"], copies * (labels >= 0)) if query.breakdown else None
    n_rules = len(model.rules)
    fired, hits = (
        _deciding(cells, n_rules) if query.grouping == "deciding" else (_fired(cells, n_rules), None)
    )
    tally = Tally(
        fired,
        labels.astype(np.intp),
        groups.codes.astype(np.intp) + 1 if groups else np.zeros(len(cells), np.intp),
        (None, *(groups.values if groups else ())),
        weights,
        _floats(cells, "square"),
        np.zeros((3, len(cells))) if model.classes else _errors(cells, weights),
        float(weights[labels >= 0].sum() / copies[labels >= 0].sum()),
        hits,
    ).select(labels >= 0)
    return replace(tally, passing=_passing(model, query, cells, labels >= 0) if query.by_condition else {})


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


def _passing(model: Model, query: Query, cells: pa.Table, labelled: Mask) -> dict[Condition, float]:
    """By the model's own conditions, of which the engine may have tested another form."""
    if not query.sums_conditions:
        labels = set(compress(cells["label"].to_pylist(), labelled))
        cells = replace(query, breakdown=None, unseen={}, grouping="none").all_cells()
        labelled = np.array([label in labels for label in cells["label"].to_pylist()])
    sums = {
        condition: float(_floats(cells, f"passing{place}")[labelled].sum())
        for place, condition in enumerate(query.tests.passes)
    }
    return {
        condition: sums[tested]
        for rule, as_tested in zip(model.rules, query.tests.model.rules, strict=True)
        for condition, tested in zip(rule.conditions, as_tested.conditions, strict=True)
    }


def _deciding(cells: pa.Table, n_rules: int) -> tuple[Mask, Floats]:
    """A tally's `fired` and `hits`."""
    fired = to_numpy(cells["deciding"]) == np.arange(n_rules)[:, None]
    return fired, np.array([_floats(cells, f"hits{rule}") for rule in range(n_rules)]).reshape(fired.shape)


def _fired(cells: pa.Table, n_rules: int) -> Mask:
    fired = np.empty((n_rules, len(cells)), np.bool_)
    for rule in range(n_rules):
        word, bit = divmod(rule, RULES_PER_WORD)
        fired[rule] = to_numpy(cells[f"word{word}"]).astype(np.int64, copy=False) >> bit & 1
    return fired


def _errors(cells: pa.Table, weights: Floats) -> Floats:
    with np.errstate(all="ignore"):
        mean, absolute, squared = (_floats(cells, name) / weights for name in MOMENTS)
        errors = np.array([mean, absolute, np.sqrt(np.maximum(squared - mean**2, 0))])
    if not np.isfinite(errors).all():
        raise RulesError("The target contains infinity or a vast number. Leave those rows out.")
    return errors
