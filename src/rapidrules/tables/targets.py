"""The target column, as classes or as amounts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rapidrules.errors import RulesError, some
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.percentages import PERCENT_SIGNS
from rapidrules.rules.table import Label, Task
from rapidrules.tables.buffers import from_numpy, is_text, matches, to_numpy
from rapidrules.tables.cleaning import clean, placeholders
from rapidrules.tables.distinct import Distinct, Distinguish, distinct, distinct_for_fit, is_declared
from rapidrules.tables.frames import Frame
from rapidrules.tables.kinds import as_numbers, infer, unusable
from rapidrules.tables.numerals import has_leading_zeros, parse_numerals
from rapidrules.tables.raw import Raw, rows_of
from rapidrules.tables.text import EXACT_BELOW

MAX_CLASSES = 1000
MAX_AMOUNT = 1e150  # its square must still be a float64
MAX_NUMERIC_CLASSES = 100  # more different numbers than this are amounts, not classes
FEW_NUMERIC_CLASSES = 30  # more than this are amounts too, if most rows have their own


@dataclass(frozen=True)
class Target:
    classes: tuple[Label, ...]
    """Sorted."""
    labels: NDArray[np.int32]
    """Indices into `classes`, and -1 for a row with no label."""
    amounts: Floats | None = None
    """A numeric target. Then there are no classes, and a row that has an amount has label 0."""


def target_name(y: Any) -> str | None:
    name = y if isinstance(y, str) else getattr(y, "name", None)
    return name if isinstance(name, str) and name else None


def read_target(
    frame: Frame, y: Any, keep: Mask | None, task: Task | None, n_rows: int | None = None
) -> Target:
    """What to learn, from the rows in `keep`. With no `task`, many different numbers are amounts.

    `n_rows` is how many rows these stand for, if more than themselves.
    """
    if y is None:
        raise RulesError("Learning rules requires y to be passed, but the target y is None.")
    column = rows_of(frame.vector(y, "the target"), keep)
    if task == "regression" or (task is None and holds_amounts(column)):
        amounts = read_amounts(column)
        return Target((), -np.isnan(amounts).astype(np.int32), amounts)
    found = distinct_labels(column, distinct_for_fit)
    if isinstance(y, str) and is_text(found.values):
        found = clean(found)
        if frame.is_all_text():
            found = _numbers_if_all_are(found, n_rows)
    _check_classes(found, n_rows, declared=is_declared(column))
    found = found.sorted()
    return Target(tuple(found.values.to_pylist()), found.codes)


def read_amounts(column: Raw) -> Floats:
    """NaN where a row has none."""
    if holds := unusable(column):
        raise RulesError(f"Unknown label type: the target holds {holds}. Give numbers.")
    read = as_numbers(column, "the target")
    if read.unread:
        raise RulesError(
            f"The target should hold numbers, but has {some(read.unread)}. Mend those, or learn classes."
        )
    amounts = np.asarray(read.cells, np.float64)
    if np.isnan(amounts).all():
        raise RulesError("No row has a label: the target y is all missing or NaN.")
    if (np.abs(amounts) > MAX_AMOUNT).any():
        raise RulesError(
            f"The target y contains infinity or a number past {MAX_AMOUNT:g}. Leave those rows out."
        )
    return amounts


def holds_amounts(column: Raw) -> bool:
    reading = None if unusable(column) else infer(column, "the target")
    if reading is None or reading.kind != "number":
        return False
    if PERCENT_SIGNS in reading.cleaned:
        return True
    values = np.unique(np.asarray(reading.cells, np.float64))
    values = values[~np.isnan(values)]
    return len(values) > FEW_NUMERIC_CLASSES or bool((values != np.floor(values)).any())


def distinct_labels(column: Raw, distinguish: Distinguish = distinct) -> Distinct:
    if holds := unusable(column):
        raise RulesError(
            f"Unknown label type: the target holds {holds}. Give text, whole numbers or booleans."
        )
    return distinguish(column)


def _numbers_if_all_are(found: Distinct, n_rows: int | None) -> Distinct:
    """A file has no types, so its 0 and 1 are the numbers that a frame would hold."""
    numbers = parse_numerals(found.values).numbers
    parsed = ~np.isnan(numbers)
    if not parsed.any() or not (parsed | placeholders(found)).all() or has_leading_zeros(found.values):
        return found
    numbers = numbers[parsed]
    if (numbers != np.floor(numbers)).any() or parsed.sum() > FEW_NUMERIC_CLASSES:
        as_numbers = found.without(~parsed).renamed(from_numpy(numbers))
        _check_classes(as_numbers, n_rows, declared=False)
    plain = matches(found.values, r"^-?\d+([.,]00?)?$")
    if (plain != parsed).any() or np.abs(numbers).max() >= EXACT_BELOW:
        return found
    return found.without(~parsed).renamed(from_numpy(numbers.astype(np.int64)))


def _check_classes(found: Distinct, n_rows: int | None, *, declared: bool) -> None:
    n_classes = len(found.values)
    if n_classes == 0:
        raise RulesError("No row has a label: the target y is all missing or NaN.")
    if pa.types.is_floating(found.values.type):
        numbers = to_numpy(found.values)
        if np.isinf(numbers).any():
            raise RulesError("The target y contains infinity, which is no class. Leave those rows out.")
        if (fractions := numbers[numbers != np.floor(numbers)]).size:
            raise RulesError(
                f"Unknown label type: continuous. The target holds amounts such as {fractions[0]}; "
                "use regression, or group them into classes first."
            )
    if not (declared or is_text(found.values)) and (
        n_classes > MAX_NUMERIC_CLASSES
        or n_classes > max(FEW_NUMERIC_CLASSES, (n_rows or len(found.codes)) / 2)
    ):
        raise RulesError(
            f"The target holds {n_classes:,} different numbers, so it looks continuous. "
            "Use regression, group them into classes or, if they are classes, give them names."
        )
    if n_classes > MAX_CLASSES:
        raise RulesError(
            f"The target has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check that it is the right column, or merge the rare classes."
        )
