"""A user's table, target and weights as a `TrainingTable`."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from rapidrules.errors import SHOWN, RulesError, and_more, shown
from rapidrules.rules.table import Categories, Cells, Column, Task, TrainingTable
from rapidrules.run import map_in_threads
from rapidrules.tables.dates import DateOrder, is_date
from rapidrules.tables.distinct import HEAD_ROWS, distinct_for_fit
from rapidrules.tables.frames import Frame, as_frame
from rapidrules.tables.history import History
from rapidrules.tables.kinds import date_order, infer, unusable
from rapidrules.tables.messages import count
from rapidrules.tables.raw import Raw, rows_of
from rapidrules.tables.spreadsheets import serial_note
from rapidrules.tables.targets import read_target, target_name
from rapidrules.tables.text import Copies
from rapidrules.tables.weights import read_groups, read_weights

IDENTIFIER_ROWS = 10  # in fewer rows, real categories may all differ by chance
IDENTIFIER_SHARE = 0.9  # leaves room for a few repeated or missing identifiers
PROSE_WORDS, PROSE_SHARE = 4, 0.7  # some comments repeat, such as "no complaints"
MAX_DISTINCT = 1_000_000

ColumnChoice = str | int | Iterable[str | int] | None


class _Feature(NamedTuple):
    column: Column
    cells: Cells | None = None
    note: str | None = None
    constant: bool = False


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
    copies: Copies = None,
) -> TrainingTable:
    """`y`, `sample_weight` and `groups` each hold a value for every row, or name a column of `X`."""
    frame = as_frame(X)
    roles = {"the target": y, "sample_weight": sample_weight, "groups": groups}
    reserved = {
        frame.position(name, f"to use as {role}") for role, name in roles.items() if isinstance(name, str)
    }
    features = [position for position in range(len(frame.names)) if position not in reserved]
    _check_shape(frame.n_rows, len(features))
    coded, ignored = (
        chosen_columns(frame, categorical, "to treat as categorical"),
        chosen_columns(frame, ignore, "to ignore"),
    )

    weights = read_weights(frame, sample_weight)
    keep = None if weights is None or weights.all() else weights > 0
    copies = None if copies is None else rows_of(copies, keep)
    n_rows = None if copies is None else int(copies.sum())
    target = read_target(frame, y, keep, task, n_rows)
    labels, amounts, notes = target.labels, target.amounts, []
    if labels.min() < 0:
        labelled = labels >= 0
        n_left = int((~labelled).sum() if copies is None else copies[~labelled].sum())
        notes.append(f"Left out {count(n_left, 'row')} with no label.")
        copies = None if copies is None else copies[labelled]
        labels, amounts = labels[labelled], None if amounts is None else amounts[labelled]
        keep = np.ones(frame.n_rows, dtype=np.bool_) if keep is None else keep
        keep[np.flatnonzero(keep)] = labelled

    notes += _case_twins(target.classes, "The target has labels")
    order = date_order(frame)

    def read(position: int) -> _Feature:
        name = frame.names[position]
        if position in ignored:
            return _Feature(Column(name, None))
        return _read_feature(
            rows_of(frame.column(position), keep),
            name,
            position in coded,
            frame.history(position),
            order,
            copies,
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
        copies=copies,
        constants=tuple(feature.column.name for feature in found if feature.constant),
    )


def _check_shape(n_rows: int, width: int) -> None:
    for size, noun, way_out in ((n_rows, "sample", "rows"), (width, "feature", "columns to learn from")):
        if size == 0:
            raise RulesError(
                f"The table has no {way_out}: found 0 {noun}(s) (shape={(n_rows, width)}) "
                "while a minimum of 1 is required."
            )


def chosen_columns(frame: Frame, choice: ColumnChoice, purpose: str) -> set[int]:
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


def why_left_out(frame: Frame, position: int, categorical: bool) -> str | None:
    """The note for a column that is of no use, and None for any other."""
    column, name = frame.column(position), frame.names[position]
    feature = _read_feature(column, name, categorical, History(), date_order(frame), None)
    return feature.note if feature.cells is None else None


def _read_feature(
    column: Raw, name: str, categorical: bool, history: History, order: DateOrder, copies: Copies
) -> _Feature:
    if (holds := unusable(column)) and not is_date(column):
        return _Feature(Column(name, None), note=f"Left out column {name!r}: rules can't test {holds}.")
    reading = infer(
        column, name, categorical=categorical, order=order, copies=copies, distinguish=distinct_for_fit
    )
    cells, notes = reading.cells, [reading.note] if reading.note else []
    if isinstance(cells, Categories):
        if not categorical and copies is None and (cause := _why_not_categories(cells)):
            return _Feature(
                Column(name, None), note=" ".join([*notes, f"Left out column {name!r} as {cause}."])
            )
        if len(cells.values) > MAX_DISTINCT:
            raise RulesError(
                f"Column {name!r} has {len(cells.values):,} categories, and the limit is {MAX_DISTINCT:,}. "
                "Ignore the column, or merge its rare values."
            )
        notes += _case_twins(cells.values, f"Column {name!r} has categories")
    if _is_constant(cells):
        return _Feature(Column(name, None), constant=True)
    if reading.kind == "number" and not isinstance(cells, Categories) and (note := serial_note(name, cells)):
        notes.append(note)
    described = Column(
        name,
        reading.kind,
        reading.levels,
        convention=reading.convention or history.convention,
        cleaned=reading.cleaned or history.cleaned,
    )
    return _Feature(described, cells, " ".join(notes) or None)


def _why_not_categories(cells: Categories) -> str | None:
    """Rows with no value are left aside, since a column of comments is mostly empty."""
    n_values = len(cells.values)
    if n_values < IDENTIFIER_ROWS * IDENTIFIER_SHARE:
        return None
    is_prose = median(len(value.split()) for value in cells.values[:HEAD_ROWS]) >= PROSE_WORDS
    if is_prose and n_values >= PROSE_SHARE * np.count_nonzero(cells.codes >= 0):
        return "free text: few rows share a value"
    if len(cells.codes) >= IDENTIFIER_ROWS and n_values >= IDENTIFIER_SHARE * len(cells.codes):
        return "an identifier: nearly every row has a different value"
    return None


def _case_twins(values: Sequence[object], subject: str) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for value in values:
        if isinstance(value, str):
            spellings.setdefault(normalize("NFC", value).casefold(), []).append(value)
    twins = sorted(sorted(same) for same in spellings.values() if len(same) > 1)
    if not twins:
        return []
    examples = "; ".join(" and ".join(map(shown, same[:SHOWN])) for same in twins[:SHOWN]) + and_more(
        len(twins)
    )
    return [f"{subject} that differ only in case, and are kept apart: {examples}."]


def _is_constant(cells: Cells) -> bool:
    values = cells.codes if isinstance(cells, Categories) else cells
    first = values[0]
    if first != first:
        return bool(np.isnan(values).all())
    return not ((values[:HEAD_ROWS] != first).any() or (values != first).any())
