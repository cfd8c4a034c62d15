"""What the user says of each row besides its label: its weight and its group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.errors import RulesError, some
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.tables.buffers import is_text
from rapidrules.tables.cleaning import clean
from rapidrules.tables.distinct import distinct
from rapidrules.tables.frames import Frame
from rapidrules.tables.kinds import as_numbers, infer, unusable
from rapidrules.tables.messages import count
from rapidrules.tables.raw import rows_of


def read_weights(frame: Frame, given: Any) -> Floats | None:
    if given is None:
        return None
    if isinstance(given, int | float | np.number):
        given = np.full(frame.n_rows, given)
    column = frame.vector(given, "sample_weight")
    if holds := unusable(column):
        raise RulesError(f"Weights must be numbers, but these are {holds}.")
    read = as_numbers(column, given if isinstance(given, str) else "sample_weight")
    if read.unread:
        raise RulesError(f"Weights must be numbers, but these include {some(read.unread)}.")
    weights = read.cells.astype(np.float64)
    for fault, rows in (("missing or infinite", ~np.isfinite(weights)), ("negative", weights < 0)):
        if rows.any():
            raise RulesError(
                f"The weight is {fault} in {count(int(rows.sum()), 'row')}, first in row "
                f"{rows.argmax() + 1:,}. Give every row a weight of zero or more."
            )
    if not weights.any():
        raise RulesError("Every weight is zero. Give at least one row a weight above zero.")
    with np.errstate(over="ignore"):
        if np.isinf(weights.sum()):
            raise RulesError("The weights are too large to add up. Divide them all by the same number.")
    return weights


def read_groups(frame: Frame, given: Any, keep: Mask | None) -> NDArray[np.int32] | None:
    """Each kept row's group, numbered in the groups' sorted order."""
    if given is None:
        return None
    column = rows_of(frame.vector(given, "groups"), keep)
    if unusable(column) == "nested values":
        raise RulesError("Groups must be text or numbers, but these are nested values.")
    found = distinct(column)
    if is_text(found.values):
        # Numbers sort as numbers, so that a file gives the same folds as a frame.
        reading = infer(column, "groups", categorical=True)
        found = distinct(reading.cells) if reading.kind == "code" else clean(found)
    if n_missing := int((found.codes < 0).sum()):
        raise RulesError(f"The group is missing in {count(n_missing, 'row')}. Give every row a group.")
    return found.sorted().codes
