"""A table to score, read the way that the model's training table was."""

from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.errors import RulesError
from rapidrules.rules.model import Model
from rapidrules.rules.table import Cells, Column, Kind, Label, Table
from rapidrules.run import map_in_threads
from rapidrules.tables.buffers import from_strings, is_text, to_numpy
from rapidrules.tables.dates import is_date
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.frames import Frame, Raw, as_frame, positional_names, rows_of
from rapidrules.tables.kinds import as_booleans, as_dates, as_numbers, as_ranks, as_text, date_order, unusable
from rapidrules.tables.messages import SHOWN, and_more, count, near_matches, shown, some, warn
from rapidrules.tables.spellings import by_spelling, spelling
from rapidrules.tables.targets import distinct_labels, read_amounts
from rapidrules.tables.text import clean, placeholders
from rapidrules.tables.weights import read_weights

_KINDS: dict[Kind | None, str] = {
    "number": "a number",
    "code": "a number",
    "category": "a category",
    "boolean": "true or false",
    "date": "a date",
    "ordered": "one of its levels",
}
SEARCHED_CATEGORIES = 2000  # among more than this, looking for a misspelling takes too long


def scoring_table(X: Any, model: Model, *, threads: int = 1, name: str = "the model") -> Table:
    """The columns that the rules use. `name` is what messages call the model."""
    frame = as_frame(X)
    return _read_table(frame, _locate(frame, model, name), None, threads)


def labelled_table(
    X: Any, y: Any, model: Model, *, sample_weight: Any = None, threads: int = 1, name: str = "the model"
) -> tuple[Table, NDArray[Any], NDArray[np.float64] | None, NDArray[np.bool_] | None]:
    """The rows that have a label, their amounts or their indices into `model.classes`, and their weights.

    Last comes which rows of `X` these are, unless they are all.
    A label that the model doesn't know gets the index `len(model.classes)`.
    """
    frame = as_frame(X)
    y = model.target if y is None else y
    if y is None:
        raise RulesError("The model doesn't know its target's name. Give the labels, or their column's name.")
    reserved = [given for given in (y, sample_weight) if isinstance(given, str)]
    located = _locate(frame, model, name, reserved)
    target = frame.vector(y, "the target")
    labels = (
        _read_labels(target, model.classes, in_table=isinstance(y, str))
        if model.classes
        else read_amounts(target)
    )
    keep = labels >= 0 if model.classes else ~np.isnan(labels)
    if not keep.any():
        raise RulesError("No row has a label, so there is nothing to evaluate.")
    weights = read_weights(frame, sample_weight)
    if keep.all():
        return _read_table(frame, located, None, threads), labels, weights, None
    warn(f"Left out {count(int((~keep).sum()), 'row')} with no label.")
    return (
        _read_table(frame, located, keep, threads),
        labels[keep],
        None if weights is None else weights[keep],
        keep,
    )


def _locate(frame: Frame, model: Model, name: str, reserved: Sequence[str] = ()) -> list[tuple[Column, int]]:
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
    frame: Frame, located: list[tuple[Column, int]], keep: NDArray[np.bool_] | None, threads: int
) -> Table:
    def read(item: tuple[Column, int]) -> tuple[Cells, list[str]]:
        return _read_column(rows_of(frame.column(item[1]), keep), item[0], frame)

    found = map_in_threads(read, located, frame.threads(threads))
    for _, notes in found:
        for note in notes:
            warn(note)
    cells = {column.name: cells for (column, _), (cells, _) in zip(located, found, strict=True)}
    return Table(frame.n_rows if keep is None else int(keep.sum()), cells)


def _read_column(raw: Raw, column: Column, frame: Frame) -> tuple[Cells, list[str]]:
    if is_date(raw) and column.kind in ("category", "ordered"):
        raw = as_text(raw)
    if (holds := unusable(raw)) and not (is_date(raw) and column.kind == "date"):
        raise RulesError(
            f"Column {column.name!r} holds {holds}, but in training it held {_KINDS[column.kind]}."
        )
    if column.kind == "category":
        found = _as_categories(raw, column)
        categories = found.categories()
        return categories, _report_unseen(found, categories.values, column)
    if column.kind == "date":
        read = as_dates(raw, column.name, date_order(frame, column.convention))
    elif column.kind == "ordered":
        read = as_ranks(_as_categories(raw, column), column.known)
    elif column.kind == "boolean":
        read = as_booleans(raw, column.name)
    else:
        read = as_numbers(raw, column.name, column.convention)
    notes = []
    if read.unread:
        near = near_matches(read.unread[0], map(str, column.known)) if column.kind == "ordered" else []
        notes.append(
            f"Column {column.name!r} is not {_KINDS[column.kind]} in {count(read.n_unread, 'row')}, "
            f"read as missing: {some(read.unread)}." + (f" Did you mean {shown(near[0])}?" if near else "")
        )
    if column.kind == "code":
        found = distinct(read.cells)
        notes += _report_unseen(found, [_whole(value) for value in found.values.to_pylist()], column)
    return read.cells, notes


def _whole(value: Label) -> Label:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_categories(raw: Raw, column: Column) -> Distinct:
    found = distinct(raw)
    if is_text(found.values):
        return _with_known_accents(clean(found), column)
    # Another reader may have turned the code 007 into the number 7.
    known = by_spelling({*column.known, *(column.rare or ())})
    names = [known.get(value, str(_whole(value))) for value in found.values.to_pylist()]
    return found.renamed(from_strings(names))


def _with_known_accents(found: Distinct, column: Column) -> Distinct:
    """macOS may write an accent as a character of its own."""
    if to_numpy(pc.string_is_ascii(found.values)).all():
        return found
    seen = {str(value) for value in (*column.known, *(column.rare or ()))}
    known = {normalize("NFC", value): value for value in sorted(seen)}
    values = found.values.to_pylist()
    return found.renamed(
        from_strings([v if v in seen else known.get(normalize("NFC", v), v) for v in values])
    )


def _report_unseen(found: Distinct, values: Sequence[Label], column: Column) -> list[str]:
    seen = {*column.known, *(column.rare or ())}
    unseen = [code for code, value in enumerate(values) if value not in seen]
    if not unseen or (not seen and column.rare is not None):
        return []
    counts = found.counts()
    unseen.sort(key=lambda code: -counts[code])
    examples = ", ".join(_describe(values[code], int(counts[code]), column) for code in unseen[:SHOWN])
    how = "never seen in training" + (", or seen under five times" if column.rare is None else "")
    return [
        f"Column {column.name!r} has {count(int(counts[unseen].sum()), 'row')} with a {column.kind} {how}: "
        f"{examples}{and_more(len(unseen))}."
    ]


def _describe(value: Label, n_rows: int, column: Column) -> str:
    near = []
    if isinstance(value, str):
        known = [str(other) for other in column.known]
        if len(known) > SEARCHED_CATEGORIES:
            known = [other for other in known if other.casefold() == value.casefold()]
        near = near_matches(value, known)
    return f"{shown(value)} ({count(n_rows, 'row')}{f'; did you mean {shown(near[0])}?' if near else ''})"


def _read_labels(raw: Raw, classes: tuple[Label, ...], *, in_table: bool) -> NDArray[np.int32]:
    """-1 where a row has no label."""
    found = distinct_labels(raw)
    exact = {label: index for index, label in enumerate(classes)}
    if is_text(found.values) and not exact.keys() >= set(found.values.to_pylist()):
        found = clean(found) if in_table else found
        if not isinstance(classes[0], str):
            found = found.without(placeholders(found))
    respelled = by_spelling(classes)
    values = found.values.to_pylist()
    labels = [value if value in exact else respelled.get(spelling(value)) for value in values]
    indices = np.array([len(classes) if label is None else exact[label] for label in labels], dtype=np.int32)
    if unknown := [value for value, label in zip(values, labels, strict=True) if label is None]:
        n_rows = int(found.counts()[indices == len(classes)].sum())
        warn(
            f"The model doesn't know the label of {count(n_rows, 'row')}, "
            f"counted as wrong: {some(unknown)}. Its classes are {some(classes)}."
        )
    return found.spread(indices, -1)
