"""A column of weights in an engine."""

from typing import Any

import narwhals as nw
import pyarrow as pa

from rapidrules.engines.cells import Typed, Wanted
from rapidrules.engines.source import Source
from rapidrules.errors import RulesError
from rapidrules.rules.table import Column
from rapidrules.tables.buffers import to_numpy
from rapidrules.tables.messages import count

WEIGHT, FAULTY = "weight", "faulty"


def weight_cells(source: Source, name: str | None) -> Wanted:
    if name is None:
        return {}
    return {WEIGHT: Typed(source.header.position(name, "to use as sample_weight"), Column(name, "number"))}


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
    if FAULTY in groups.column_names and (n_faulty := int(to_numpy(groups[FAULTY]).sum())):
        raise RulesError(
            f"The weight is missing, infinite or negative in {count(n_faulty, 'row')}. "
            "Give every row a weight of zero or more."
        )
