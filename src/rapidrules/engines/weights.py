"""A column of weights in an engine."""

from typing import Any

import narwhals as nw
import pyarrow as pa

from rapidrules.engines.cells import Typed, Wanted
from rapidrules.engines.source import Source
from rapidrules.errors import RulesError
from rapidrules.rules.table import Column
from rapidrules.tables.buffers import to_numpy
from rapidrules.tables.frames import Frame
from rapidrules.tables.messages import count

WEIGHT, FAULTY = "weight", "faulty"


def weight_position(header: Frame, name: str | None) -> int | None:
    return None if name is None else header.position(name, "to use as sample_weight")


def weight_cells(source: Source, position: int | None) -> Wanted:
    return {} if position is None else {WEIGHT: Typed(position, Column(source.names[position], "number"))}


def with_weight(frame: Any, weighted: bool) -> Any:
    """Without the rows of weight zero, and with a count of the faulty weights to sum."""
    if not weighted:
        return frame
    weight = nw.col(WEIGHT)
    faulty = nw.when(weight.is_finite() & (weight >= 0)).then(nw.lit(0.0)).otherwise(nw.lit(1.0))
    return frame.with_columns(faulty.alias(FAULTY)).filter(weight.is_null() | (weight != 0))


def weight_sums(weighted: bool) -> list[str]:
    return [WEIGHT, FAULTY] if weighted else []


def check_weights(groups: pa.Table) -> None:
    if FAULTY not in groups.column_names:
        return
    if not len(groups):
        raise RulesError("Every weight is zero. Give at least one row a weight above zero.")
    if n_faulty := int(to_numpy(groups[FAULTY]).sum()):
        raise RulesError(
            f"The weight is missing, no number, infinite or negative in {count(n_faulty, 'row')}. "
            "Give every row a weight of zero or more."
        )
