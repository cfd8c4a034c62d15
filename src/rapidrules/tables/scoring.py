"""A table to score, read the way that the model's training table was."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from rapidrules.errors import RulesError, some
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.conditions import is_missing
from rapidrules.rules.model import Model
from rapidrules.rules.table import Cells, Column, Label, Table
from rapidrules.run import map_in_threads
from rapidrules.tables.buffers import from_strings, is_ascii, is_text
from rapidrules.tables.cleaning import clean, placeholders
from rapidrules.tables.dates import is_date
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.frames import Frame, as_frame, positional_names
from rapidrules.tables.kinds import as_booleans, as_dates, as_numbers, as_ranks, as_text, date_order, unusable
from rapidrules.tables.messages import count, warn
from rapidrules.tables.oddities import KIND_WORDS, Findings, Oddities
from rapidrules.tables.raw import Raw, rows_of
from rapidrules.tables.spellings import by_spelling, spelling, with_answers
from rapidrules.tables.spreadsheets import check_not_swapped, percent_doubt
from rapidrules.tables.targets import distinct_labels, read_amounts
from rapidrules.tables.weights import read_weights


def scoring_table(X: Any, model: Model, *, threads: int = 1, name: str = "the model") -> Table:
    """The columns that the rules use. `name` is what messages call the model."""
    if isinstance(X, Table):
        return X
    frame = as_frame(X)
    return _read_table(model, frame, locate(frame, model, name=name), None, threads)


def labelled_table(
    X: Any, y: Any, model: Model, *, sample_weight: Any = None
) -> tuple[Table, NDArray[Any], Floats | None, Mask | None]:
    """The rows that have a label, their amounts or their indices into `model.classes`, and their weights.

    Last comes which rows of `X` these are, unless they are all.
    A label that the model doesn't know gets the index `len(model.classes)`.
    """
    frame = as_frame(X)
    y = model.target if y is None else y
    if y is None:
        raise RulesError("The model doesn't know its target's name. Give the labels, or their column's name.")
    reserved = [given for given in (y, sample_weight) if isinstance(given, str)]
    located = locate(frame, model, reserved)
    target = frame.vector(y, "the target")
    labels = (
        read_labels(target, model.classes, in_table=isinstance(y, str))
        if model.classes
        else read_amounts(target)
    )
    keep = labels >= 0 if model.classes else ~np.isnan(labels)
    if not keep.any():
        raise RulesError("No row has a label, so there is nothing to evaluate.")
    weights = read_weights(frame, sample_weight)
    if keep.all():
        return _read_table(model, frame, located, None, threads=1), labels, weights, None
    warn(f"Left out {count(int((~keep).sum()), 'row')} with no label.")
    return (
        _read_table(model, frame, located, keep, threads=1),
        labels[keep],
        None if weights is None else weights[keep],
        keep,
    )


def locate(
    frame: Frame, model: Model, reserved: Sequence[str] = (), name: str = "the model"
) -> list[tuple[Column, int]]:
    """Each column that the rules use, with its position in the frame."""
    expected = tuple(column.name for column in model.columns)
    offered = [position for position, given in enumerate(frame.names) if given not in reserved]
    if not frame.named and len(offered) != len(expected):
        raise RulesError(
            f"X has {len(offered)} features, but {name} is expecting {len(expected)} features as input."
        )
    if frame.named and not _stands_for_array([frame.names[position] for position in offered], expected):
        return [(column, frame.position(column.name, "that the rules use")) for column in model.used_columns]
    positions = dict(zip(expected, offered, strict=True))
    return [(column, positions[column.name]) for column in model.used_columns]


def _stands_for_array(given: Sequence[str], expected: tuple[str, ...]) -> bool:
    """Whether a frame has the width of the array that trained the model, and names of its own."""
    if expected != positional_names(len(given)) or set(given) == set(expected):
        return False
    return all(mine != theirs for mine, theirs in zip(given, expected, strict=True))


def _read_table(
    model: Model, frame: Frame, located: list[tuple[Column, int]], keep: Mask | None, threads: int
) -> Table:
    findings = Findings()
    table = read_located(model, frame, located, keep, threads, findings)
    findings.warn()
    return table


def read_located(
    model: Model,
    frame: Frame,
    located: list[tuple[Column, int]],
    keep: Mask | None,
    threads: int,
    findings: Findings,
) -> Table:
    def read(item: tuple[Column, int]) -> tuple[Cells, Oddities]:
        column, position = item
        raw = rows_of(frame.column(position), keep)
        own, oddities = read_column(raw, column, frame)
        check_not_swapped(oddities, column, lambda: int(np.count_nonzero(~is_missing(own))))
        doubt = oddities.doubt or percent_doubt(raw, own, column, frame.history(position), model)
        return own, replace(oddities, doubt=doubt)

    cells = {}
    for (column, _), found in zip(
        located, map_in_threads(read, located, frame.threads(threads)), strict=True
    ):
        cells[column.name], oddities = found
        findings.add(column, oddities)
    return Table(frame.n_rows if keep is None else int(keep.sum()), cells)


def read_column(raw: Raw, column: Column, frame: Frame) -> tuple[Cells, Oddities]:
    """The cells in the column's kind, and the values that `Findings` should warn of."""
    if is_date(raw) and column.kind in ("category", "ordered"):
        raw = as_text(raw)
    if (holds := unusable(raw)) and not (is_date(raw) and column.kind == "date"):
        raise RulesError(
            f"Column {column.name!r} holds {holds}, but in training it held {KIND_WORDS[column.kind]}."
        )
    if column.kind == "category":
        found = _as_categories(raw, column)
        categories = found.categories()
        return categories, Oddities(unseen=_unseen(found, categories.values, column))
    if column.kind == "date":
        read = as_dates(raw, column.name, date_order(frame, column.convention))
    elif column.kind == "ordered":
        read = as_ranks(_as_categories(raw, column), column.known)
    elif column.kind == "boolean":
        read = as_booleans(raw, column.name)
    else:
        read = as_numbers(raw, column.name, column.convention)
    unseen = {}
    if column.kind == "code":
        found = distinct(read.cells)
        unseen = _unseen(found, [_whole(value) for value in found.values.to_pylist()], column)
    return read.cells, Oddities(read.unread, read.n_unread, unseen, read.doubt)


def _whole(value: Label) -> Label:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_categories(raw: Raw, column: Column) -> Distinct:
    found = distinct(raw)
    if is_text(found.values):
        return _with_known_accents(clean(found), column)
    # Another reader may have turned the code 007 into the number 7.
    values = found.values.to_pylist()
    known = with_answers(by_spelling({*column.known, *(column.rare or ())}), values)
    names = [known.get(value, str(_whole(value))) for value in values]
    return found.renamed(from_strings(names))


def _with_known_accents(found: Distinct, column: Column) -> Distinct:
    """macOS may write an accent as a character of its own."""
    if is_ascii(found.values):
        return found
    seen = {str(value) for value in (*column.known, *(column.rare or ()))}
    known = {normalize("NFC", value): value for value in sorted(seen)}
    values = found.values.to_pylist()
    return found.renamed(
        from_strings([v if v in seen else known.get(normalize("NFC", v), v) for v in values])
    )


def _unseen(found: Distinct, values: Sequence[Label], column: Column) -> dict[Label, int]:
    seen = {*column.known, *(column.rare or ())}
    unseen = [code for code, value in enumerate(values) if value not in seen]
    if not unseen or (not seen and column.rare is not None):
        return {}
    counts = found.counts().tolist()
    return {values[code]: counts[code] for code in unseen}


def read_labels(
    raw: Raw, classes: tuple[Label, ...], *, in_table: bool, copies: NDArray[Any] | None = None
) -> NDArray[np.int32]:
    """-1 where a row has no label. In the warning, each row counts for its `copies`."""
    found = distinct_labels(raw)
    exact = {label: index for index, label in enumerate(classes)}
    if is_text(found.values) and not exact.keys() >= set(found.values.to_pylist()):
        found = clean(found) if in_table else found
        if not isinstance(classes[0], str):
            found = found.without(placeholders(found))
    values = found.values.to_pylist()
    respelled = with_answers(by_spelling(classes), values)
    labels = [value if value in exact else respelled.get(spelling(value)) for value in values]
    indices = np.array([len(classes) if label is None else exact[label] for label in labels], dtype=np.int32)
    by_row = found.spread(indices, -1)
    if unknown := [value for value, label in zip(values, labels, strict=True) if label is None]:
        wrong = by_row == len(classes)
        n_rows = int(wrong.sum() if copies is None else copies[wrong].sum())
        warn(
            f"The model doesn't know the label of {count(n_rows, 'row')}, "
            f"counted as wrong: {some(unknown)}. Its classes are {some(classes)}."
        )
    return by_row
