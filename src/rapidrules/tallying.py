"""Whatever labelled table a user gives, as a model's tally."""

from typing import Any

from rapidrules.engines.adapters import stays_lazy
from rapidrules.report.breakdown import read_breakdown
from rapidrules.rules.model import Model
from rapidrules.rules.tally import Tally, tally_rows
from rapidrules.tables.frames import as_frame
from rapidrules.tables.kinds import date_order
from rapidrules.tables.raw import rows_of
from rapidrules.tables.scoring import labelled_table
from rapidrules.tables.targets import target_name


def tally_of(
    model: Model,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    by: Any = None,
    *,
    by_condition: bool = True,
) -> Tally:
    """A lazy table stays in its engine if `y`, `sample_weight` and `by` name its columns."""
    y = model.target if y is None else y
    if stays_lazy(X, y, sample_weight, by):
        from rapidrules.engines.source import Source
        from rapidrules.engines.tallying import tally_lazily

        return tally_lazily(model, Source(X), y, sample_weight, by, by_condition=by_condition)
    frame, groups = as_frame(X), None
    table, targets, weights, keep = labelled_table(frame, y, model, sample_weight=sample_weight)
    if by is not None:
        column = rows_of(frame.vector(by, "the breakdown"), keep)
        groups = read_breakdown(column, target_name(by) or "by", date_order(frame))
    return tally_rows(model, table, targets, weights, groups, by_condition=by_condition)
