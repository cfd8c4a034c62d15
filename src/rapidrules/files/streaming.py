"""A table to score that comes in batches, read as if it were whole."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rapidrules.errors import RulesError
from rapidrules.files.file_sets import FileSet
from rapidrules.files.options import ChooseColumns, FileOptions
from rapidrules.rules.model import Model
from rapidrules.rules.table import Column, Convention, Table
from rapidrules.run import Progress
from rapidrules.tables.buffers import Arrow, count_byte, is_text, matches
from rapidrules.tables.cleaning import clean
from rapidrules.tables.dates import DateOrder, cast_iso, parse_dates, shown_order
from rapidrules.tables.distinct import distinct
from rapidrules.tables.frames import Frame, as_frame, positional_names
from rapidrules.tables.kinds import date_order
from rapidrules.tables.numerals import SAMPLE_ROWS, parse_numerals
from rapidrules.tables.oddities import Findings
from rapidrules.tables.scoring import locate, read_located, scoring_table

_ORDERS = ("day first", "month first")


def scoring_batches(
    rows: "pa.Table | FileSet", model: Model, keep: Sequence[str], threads: int, progress: Progress
) -> Iterator[tuple[pa.Table, Table]]:
    """Each batch, with at least the columns to `keep`, and its cells for the rules. Warnings come last."""
    if not isinstance(rows, FileSet):
        yield rows, scoring_table(rows, model, threads=threads)
        return
    conventions, findings, done = Conventions(), Findings(), 0
    for batch in rows.batches(_needed(rows, model, keep)):
        frame = as_frame(batch)
        located = [
            (conventions.settled(column, frame.column(at), frame), at) for column, at in locate(frame, model)
        ]
        yield batch, read_located(model, frame, located, None, threads, findings)
        done += batch.num_rows
        progress("Scoring" if rows.n_rows else f"Scored {done:,} rows", done, rows.n_rows or 0)
    findings.warn()


def columns_to_score(
    model: Model, options: FileOptions, keep: Sequence[str] = (), roles: Sequence[str] = ()
) -> ChooseColumns:
    """Those of the rules, those to `keep`, and those with `roles` such as the target's."""

    def choose(names: Sequence[str]) -> set[str] | None:
        if not options.date_order and any(column.kind == "date" for column in model.used_columns):
            return None  # any other column may show the order of day and month
        header = Frame(tuple(names), 0, lambda position: np.empty(0))
        try:
            used = [at for _, at in locate(header, model, roles)]
            return {names[at] for at in (*used, *(header.position(name, "") for name in (*keep, *roles)))}
        except RulesError:
            return None  # scoring says what is lacking, after any fault of the file itself

    return choose


def _needed(rows: FileSet, model: Model, keep: Sequence[str]) -> list[str] | None:
    """None for all: columns may be matched by position, and other columns may show the order of dates."""
    used = model.used_columns
    if not rows.is_parquet or any(column.kind == "date" for column in used):
        return None
    names = list(dict.fromkeys([*keep, *(column.name for column in used)]))
    if not set(names) <= set(rows.names) or [column.name for column in model.columns[:1]] == [
        *positional_names(1)
    ]:
        return None
    return names or list(rows.names[:1])


class Conventions:
    """A batch that could be read two ways follows the model, or else the batches before it.

    Rows that were scored can't be taken back, so a column that would be read in two ways is an error.
    """

    def __init__(self) -> None:
        self._used: dict[str, Convention] = {}
        self._shown: dict[str, Convention] = {}

    def settled(self, column: Column, raw: Arrow, frame: Frame) -> Column:
        """The column with the convention by which to read this batch of it."""
        if not is_text(raw) or column.kind not in ("number", "code", "date"):
            return column
        earlier = self._used.get(column.name)
        if column.convention in (None, "time zone", "whole thousands"):
            column = replace(column, convention=self._shown.get(column.name, column.convention))
        if column.kind == "date":
            used = shown = _order_used(raw, column, frame)
        else:
            used, shown = _mark_used(raw, column)
        if shown:
            self._shown[column.name] = shown
        if used and self._used.setdefault(column.name, used) != used:
            way_out = (
                "Write all the dates one way or, if they are, give --date-order."
                if used in _ORDERS
                else "Write the numbers with a decimal point and no thousands separator."
            )
            raise RulesError(
                f"In column {column.name!r}, earlier rows were read as {earlier}, and later ones as {used}. "
                + way_out
            )
        return column


def _order_used(text: Arrow, column: Column, frame: Frame) -> Convention | None:
    """None if the order makes no difference."""
    if frame.date_order or cast_iso(text):
        return None
    if shown := shown_order(clean(distinct(text[:SAMPLE_ROWS])).values):
        return shown
    values, asked = clean(distinct(text)).values, []

    def otherwise() -> Convention | None:
        asked.append(date_order(frame, column.convention).otherwise())
        return asked[0]

    parse_dates(values, column.name, DateOrder(None, otherwise))
    return asked[0] if asked else shown_order(values)


def _mark_used(text: Arrow, column: Column) -> tuple[Convention | None, Convention | None]:
    """The convention that is used, if any value has a mark, and the one that the values show."""
    if not (count_byte(text, ".") or count_byte(text, ",")):
        return None, None
    for part in (text[:SAMPLE_ROWS], text):
        values = clean(distinct(part)).values
        numerals = parse_numerals(values, column.convention)
        if numerals.convention:
            return numerals.convention, numerals.convention
    if numerals.doubt or not (matches(values, "[.,]") & ~np.isnan(numerals.numbers)).any():
        return None, None
    return "decimal comma" if column.convention == "decimal comma" else "decimal point", None
