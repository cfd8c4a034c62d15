"""Leave out identifiers and free text as if all of a table's rows were at hand, however it is sorted."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rapidrules.engines.roles import Roles
from rapidrules.errors import RulesError
from rapidrules.tables.buffers import from_codes
from rapidrules.tables.cleaning import clean
from rapidrules.tables.distinct import Distinct, distinct
from rapidrules.tables.frames import Frame, as_frame
from rapidrules.tables.kinds import unusable
from rapidrules.tables.training import MAX_DISTINCT, PROSE_SHARE, why_left_out

LONG_TEXT = 100  # bytes a row: a sample of such a column could fill the memory
STRAY_PAIRS = 0.02  # this share of identifiers or comments may come twice, and mean nothing


def after_first_rows(roles: Roles, head: Frame) -> tuple[Roles, bool]:
    """Without the columns that are surely of no use. Also says whether any other is in doubt."""
    notes = _notes(roles, head)
    columns = {position: head.column(position) for position in notes}
    sure = [place for place, own in columns.items() if unusable(own) or own.nbytes > LONG_TEXT * len(own)]
    return _without(roles, {position: notes[position] for position in sure}), len(sure) < len(notes)


def after_sample(roles: Roles, sample: Frame, n_rows: int) -> Roles:
    """Values that nearly all differ in a sample may still repeat among all `n_rows`."""
    notes, share = _notes(roles, sample), sample.n_rows / n_rows
    repeating = {place for place in notes if _repeats(clean(distinct(sample.column(place))).counts(), share)}
    roles = replace(roles, coded=roles.coded | repeating)
    return _without(roles, {position: note for position, note in notes.items() if position not in repeating})


def after_counts(roles: Roles, rows: Frame, copies: NDArray[np.int64]) -> Roles:
    """From distinct rows, in which any column may seem not to repeat."""
    notes = {}
    for position in roles.features:
        column = rows.column(position)
        if position in roles.coded or isinstance(column, np.ndarray) or pa.types.is_primitive(column.type):
            continue
        if (cells := _unless_repeating(clean(distinct(column)), copies)) is not None:
            notes[position] = why_left_out(as_frame(pa.table([cells], [rows.names[position]])), 0, False)
    return _without(roles, {position: note for position, note in notes.items() if note})


def _notes(roles: Roles, rows: Frame) -> dict[int, str]:
    notes = {}
    for position in roles.features:
        with suppress(RulesError):  # other rows may settle what these leave in doubt
            if note := why_left_out(rows, position, position in roles.coded):
                notes[position] = note
    return notes


def _without(roles: Roles, notes: Mapping[int, str]) -> Roles:
    features = tuple(position for position in roles.features if position not in notes)
    return replace(roles, features=features, notes=(*roles.notes, *notes.values()))


def _repeats(copies: NDArray[np.int64], share: float) -> bool:
    """By Chao and Lin's estimate of the different values, from their copies in a `share` of the rows."""
    once, twice = int(np.sum(copies == 1)), int(np.sum(copies == 2))
    pairs = max(twice - STRAY_PAIRS * once - 1, 0)
    n_values = len(copies) + once**2 * (1 - share) / (2 * pairs * (1 - share) + max(once, 1) * share)
    return bool(n_values < min(PROSE_SHARE * copies.sum() / share, MAX_DISTINCT))


def _unless_repeating(found: Distinct, copies: NDArray[np.int64]) -> pa.Array | None:
    """Each row's cell, but no more empty ones than it takes to show that the column is no identifier."""
    counts, n_values = found.counts(copies), len(found.values)
    if not n_values or n_values < PROSE_SHARE * counts.sum():
        return None
    n_empty = min(copies.sum() - counts.sum(), n_values)
    return found.values.take(from_codes(np.repeat(np.arange(-1, n_values), [n_empty, *counts])))
