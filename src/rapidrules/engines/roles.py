"""What each column of a lazy table is to a fit, as far as its first rows can show."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import raw
from rapidrules.engines.source import COPIES, Source
from rapidrules.engines.weights import weight_position
from rapidrules.errors import RulesError
from rapidrules.rules.table import Task
from rapidrules.settings import Settings
from rapidrules.tables.buffers import from_numpy, is_text, to_numpy
from rapidrules.tables.distinct import distinct
from rapidrules.tables.frames import Frame, Raw, as_frame
from rapidrules.tables.kinds import unusable
from rapidrules.tables.targets import distinct_labels, holds_amounts
from rapidrules.tables.text import clean
from rapidrules.tables.training import chosen_columns, why_left_out
from rapidrules.tables.weights import read_groups, read_weights

HEAD_ROWS = 100_000  # show which columns are of no use, and whether rows repeat


@dataclass(frozen=True)
class Roles:
    """Columns go by position."""

    target: int
    weight: int | None
    groups: int | None
    features: tuple[int, ...]
    coded: frozenset[int]
    task: Task | None
    notes: tuple[str, ...] = ()
    """Why columns were left out."""

    @classmethod
    def of(
        cls,
        header: Frame,
        y: str,
        weight: str | None,
        groups: str | None,
        task: Task | None,
        settings: Settings,
    ) -> "Roles":
        named = (
            header.position(y, "to use as the target"),
            weight_position(header, weight),
            None if groups is None else header.position(groups, "to use as groups"),
        )
        coded = chosen_columns(header, settings.categorical, "to treat as categorical")
        others = {*named, *chosen_columns(header, settings.ignore, "to ignore")}
        features = tuple(place for place in range(len(header.names)) if place not in others)
        return cls(*named, features, frozenset(coded), task)

    @property
    def keys(self) -> list[int]:
        """Rows that agree in these columns are the same to a learner."""
        return sorted({*self.features, self.target, *([] if self.groups is None else [self.groups])})


def after_first_rows(roles: Roles, head: Frame, source: Source) -> Roles:
    """Without the columns of no use, since an identifier would make every row distinct."""
    _check_types(roles, head)
    task = roles.task or ("regression" if holds_amounts(head.column(roles.target)) else None)
    notes = {}
    for position in roles.features:
        with suppress(RulesError):  # later rows may settle what these leave in doubt
            notes[position] = why_left_out(head, position, position in roles.coded)
        if notes.get(position) and _is_mostly_empty(head.column(position)) and _repeats(source, position):
            del notes[position]
    features = tuple(position for position in roles.features if not notes.get(position))
    return replace(roles, features=features, task=task, notes=tuple(filter(None, notes.values())))


def _check_types(roles: Roles, head: Frame) -> None:
    """The readers of frames refuse, in their usual words, what no engine could count."""
    distinct_labels(head.column(roles.target))
    if roles.groups is not None and unusable(head.column(roles.groups)) == "nested values":
        read_groups(head, head.names[roles.groups], None)
    if roles.weight is not None and unusable(head.column(roles.weight)):
        read_weights(head, head.names[roles.weight])


def _is_mostly_empty(column: Raw) -> bool:
    return is_text(column) and bool(np.mean(clean(distinct(column)).codes < 0) > 0.5)


def _repeats(source: Source, position: int) -> bool:
    """Whether text that looked free, in the few rows that had any, is categories over the whole table."""
    name, key = source.names[position], raw(position)
    found = source.groups(f"counting the values of {name!r}", lambda frame: frame, [key], [], HEAD_ROWS, {})
    if found is None:
        return False
    copies = to_numpy(found[COPIES])
    is_filled = clean(distinct(as_frame(found).column(0))).codes >= 0
    if copies[is_filled].sum() > 2 * is_filled.sum():
        return True
    filled = found[key].take(from_numpy(np.repeat(np.arange(len(copies)), copies * is_filled)))
    return why_left_out(as_frame(pa.table([filled], [name])), 0, False) is None
