"""A user's table, target and weights as a `TrainingTable`."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rapidrules.errors import RulesError
from rapidrules.rules.table import Categories, Cells, Column, Task, TrainingTable
from rapidrules.run import map_in_threads
from rapidrules.tables.buffers import is_text
from rapidrules.tables.distinct import HEAD_ROWS
from rapidrules.tables.frames import Frame, Raw, as_frame, rows_of
from rapidrules.tables.kinds import infer, unusable
from rapidrules.tables.messages import count
from rapidrules.tables.targets import read_target, target_name
from rapidrules.tables.weights import read_groups, read_weights

IDENTIFIER_ROWS = 10  # in fewer rows, real categories may all differ by chance
IDENTIFIER_SHARE = 0.9  # leaves room for a few repeated or missing identifiers

ColumnChoice = str | int | Iterable[str | int] | None


class _Feature(NamedTuple):
    column: Column
    cells: Cells | None = None
    note: str | None = None


def training_table(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    categorical: ColumnChoice = None,
    ignore: ColumnChoice = None,
    threads: int = 1,
    task: Task | None = "classification",
) -> TrainingTable:
    """`y`, `sample_weight` and `groups` each hold a value for every row, or name a column of `X`."""
    frame = as_frame(X)
    reserved = {given for given in (y, sample_weight, groups) if isinstance(given, str)}
    features = [position for position, name in enumerate(frame.names) if name not in reserved]
    _check_shape(frame.n_rows, len(features))
    coded, ignored = (
        _chosen(frame, categorical, "to treat as categorical"),
        _chosen(frame, ignore, "to ignore"),
    )

    weights = read_weights(frame, sample_weight)
    keep = None if weights is None or weights.all() else weights > 0
    target = read_target(frame, y, keep, task)
    labels, amounts, notes = target.labels, target.amounts, []
    if labels.min() < 0:
        labelled = labels >= 0
        notes.append(f"Left out {count(int((~labelled).sum()), 'row')} with no label.")
        labels, amounts = labels[labelled], None if amounts is None else amounts[labelled]
        keep = np.ones(frame.n_rows, dtype=np.bool_) if keep is None else keep
        keep[np.flatnonzero(keep)] = labelled

    def read(position: int) -> _Feature:
        name = frame.names[position]
        if position in ignored:
            return _Feature(Column(name, None))
        return _read_feature(
            rows_of(frame.column(position), keep), name, position in coded, frame.cleaned(position)
        )

    found = map_in_threads(read, features, frame.threads(threads))
    return TrainingTable(
        columns=tuple(feature.column for feature in found),
        cells={feature.column.name: feature.cells for feature in found if feature.cells is not None},
        target=target_name(y),
        classes=target.classes,
        labels=labels,
        weights=None if weights is None else rows_of(weights, keep),
        groups=read_groups(frame, groups, keep),
        notes=(*notes, *(feature.note for feature in found if feature.note)),
        amounts=amounts,
    )


def _check_shape(n_rows: int, width: int) -> None:
    for size, noun, way_out in ((n_rows, "sample", "rows"), (width, "feature", "columns to learn from")):
        if size == 0:
            raise RulesError(
                f"The table has no {way_out}: found 0 {noun}(s) (shape={(n_rows, width)}) "
                "while a minimum of 1 is required."
            )


def _chosen(frame: Frame, choice: ColumnChoice, purpose: str) -> set[int]:
    if choice is None:
        return set()
    positions, width = set(), len(frame.names)
    for item in [choice] if isinstance(choice, str | int | np.integer) else choice:
        if isinstance(item, bool | np.bool_):
            raise RulesError(f"Give the columns {purpose} by name or position, not as true and false.")
        if not isinstance(item, int | np.integer):
            positions.add(frame.position(str(item), purpose))
        elif -width <= item < width:
            positions.add(int(item) % width)
        else:
            raise RulesError(f"There is no column {item} {purpose}: positions run from 0 to {width - 1}.")
    return positions


def _read_feature(column: Raw, name: str, categorical: bool, cleaned: tuple[str, ...]) -> _Feature:
    if holds := unusable(column):
        return _Feature(Column(name, None), note=f"Left out column {name!r}: rules can't test {holds}.")
    reading = infer(column, name, categorical=categorical)
    if is_text(column) and not categorical and _is_identifier(reading.cells):
        note = f"Left out column {name!r} as an identifier: nearly every row has a different value."
        return _Feature(Column(name, None), note=note if reading.note is None else f"{reading.note} {note}")
    if _is_constant(reading.cells):
        return _Feature(Column(name, None))
    return _Feature(
        Column(name, reading.kind, cleaned=reading.cleaned or cleaned), reading.cells, reading.note
    )


def _is_identifier(cells: Cells) -> bool:
    if not isinstance(cells, Categories):
        return False
    return len(cells.codes) >= IDENTIFIER_ROWS and len(cells.values) >= IDENTIFIER_SHARE * len(cells.codes)


def _is_constant(cells: Cells) -> bool:
    values = cells.codes if isinstance(cells, Categories) else cells
    first = values[0]
    if first != first:
        return bool(np.isnan(values).all())
    return not ((values[:HEAD_ROWS] != first).any() or (values != first).any())
