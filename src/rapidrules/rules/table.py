"""A table as rules see it, whichever file or frame it came from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rapidrules.rules.arrays import Floats

Kind = Literal["number", "category", "code", "boolean", "date", "ordered"]
"""A `category` is text. A `code` is a number that names a category, so it is tested only for equality.

The cells of a `date` are microseconds since 1970, and those of an `ordered` category are its levels' ranks.
"""
RANGED: tuple[Kind, ...] = ("number", "date", "ordered")

Convention = Literal[
    "decimal point", "decimal comma", "whole thousands", "day first", "month first", "time zone"
]

Value = str | float | bool
"""A category's text, a code's number, or a boolean."""

Task = Literal["classification", "regression"]

Label = str | int | float | bool


@dataclass(frozen=True)
class Column:
    """What a model remembers of a training column."""

    name: str
    kind: Kind | None
    """None for a column that was left out: it only keeps its place, for arrays without names."""
    known: tuple[Value, ...] = ()
    """The categories or codes that training saw, or the levels in order, if a rule uses this column."""
    rare: frozenset[Value] | None = field(default=frozenset(), compare=False, repr=False)
    """Those seen too seldom to be stored. None when a stored model had some."""
    convention: Convention | None = None
    """How its numbers or dates were written. It settles a later table that could be read two ways."""
    cleaned: tuple[str, ...] = ()
    """What training had to clean from its cells, each in a few words, such as "'?' for missing"."""


@dataclass(frozen=True)
class Categories:
    """Text cells. `codes` index the distinct `values`, in no set order, and -1 is missing."""

    codes: NDArray[np.int32]
    values: tuple[str, ...]


Cells = NDArray[Any] | Categories
"""`Categories` for a category. Otherwise a real array of any width, in which NaN is missing."""


@dataclass(frozen=True)
class Table:
    n_rows: int
    cells: Mapping[str, Cells]


@dataclass(frozen=True)
class TrainingTable:
    """The rows that have a label and a weight above zero."""

    columns: tuple[Column, ...]
    """Every input column but the target, in order."""
    cells: Mapping[str, Cells]
    """The columns that rules may use, in order."""
    target: str | None
    classes: tuple[Label, ...]
    """Sorted."""
    labels: NDArray[np.int32]
    """Indices into `classes`."""
    weights: Floats | None
    groups: NDArray[np.int32] | None
    """Each row's group, numbered from 0 in the groups' sorted order."""
    notes: tuple[str, ...]
    """One line for each thing that was left out and that the user should be warned of."""
    amounts: Floats | None = None
    """A numeric target. Then there are no `classes`, and `labels` are zeros."""
    copies: NDArray[np.int64] | None = None
    """How many rows each stands for, if an engine has merged equal ones."""
    constants: tuple[str, ...] = ()
    """The columns that were left out because every row has the same value, or none."""


def free_name(wanted: str, is_taken: Callable[[str], bool]) -> str:
    """The name itself, or numbered from 2."""
    tries = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
    return next(name for name in tries if not is_taken(name))


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """A name is taken in any letter case, which SQL engines ignore."""
    used = {name.casefold() for name in taken}
    return [free_name(name, lambda own: own.casefold() in used) for name in wanted]
