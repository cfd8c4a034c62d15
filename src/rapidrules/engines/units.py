"""Whether a lazy table writes percentages and thousands as training did."""

import pyarrow as pa

from rapidrules.engines.adapters import raw
from rapidrules.engines.expressions import Tests
from rapidrules.engines.source import Source
from rapidrules.rules.model import Model
from rapidrules.rules.percentages import expects_fractions, fractions_below
from rapidrules.rules.table import Column
from rapidrules.tables.frames import as_frame
from rapidrules.tables.oddities import Oddities
from rapidrules.tables.scoring import read_column
from rapidrules.tables.spreadsheets import percent_doubt

N_VALUES = 10_000


def check_units(tests: Tests, source: Source) -> None:
    """Most models need no query."""
    model = tests.model
    for position, column, _ in tests.wanted.values():
        is_text_in_doubt = expects_fractions(model, column) or column.convention == "whole thousands"
        is_in_doubt = fractions_below(model, column) or (is_text_in_doubt and source.is_text[position])
        if column.kind != "number" or not is_in_doubt:
            continue
        first = _first_values(source, position)
        doubt = _doubt(source, first, position, column, model)
        if doubt and len(first) == N_VALUES:  # the table may be sorted
            drawn = source.some_values(f"sampling {column.name!r}", position, N_VALUES)
            doubt = _doubt(source, drawn, position, column, model)
        source.findings.add(column, Oddities(doubt=doubt))


def _first_values(source: Source, position: int) -> pa.Table:
    return source.rows(None, lambda rows: rows.select(raw(position)).drop_nulls(), N_VALUES)


def _doubt(source: Source, values: pa.Table, position: int, column: Column, model: Model) -> str | None:
    """Reading raises an error for what could be read two ways."""
    frame = as_frame(source.named(values))
    given = frame.column(position)
    return percent_doubt(given, read_column(given, column, frame)[0], column, frame.history(position), model)
