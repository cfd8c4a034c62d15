"""The rows that a user's rules speak of, where a sample has none of them."""

from collections.abc import Iterator
from contextlib import suppress

import narwhals as nw
import pyarrow as pa

from rapidrules.engines.cells import Typed, Wanted, typed_name
from rapidrules.engines.expressions import is_among
from rapidrules.engines.source import Source
from rapidrules.formats.grammar import Comparison, Premise, Script
from rapidrules.formats.tokens import Token
from rapidrules.formats.vocabulary import Vocabulary
from rapidrules.rules.conditions import is_missing
from rapidrules.rules.table import Column, TrainingTable, Value
from rapidrules.rules.values import count_values
from rapidrules.tables.buffers import is_text
from rapidrules.tables.cleaning import clean
from rapidrules.tables.distinct import distinct
from rapidrules.tables.frames import as_frame
from rapidrules.tables.kinds import infer
from rapidrules.tables.raw import Raw
from rapidrules.tables.text import Reading


def missed_rows(
    script: Script, table: TrainingTable, sample: pa.Table, source: Source
) -> tuple[list[nw.Expr], Wanted]:
    """Tests for those rows, and the cells that they read. `table` was made from `sample`."""
    words, columns = Vocabulary(table), {column.name: column for column in table.columns}
    tests, wanted = [], {}
    for comparison in (own for statement in script.statements for own in _comparisons(statement.premise)):
        name = comparison.start.content
        if name not in columns:
            continue
        column, position = columns[name], source.header.positions[name]
        cells = nw.col(typed_name(position))
        if name in table.constants:
            column, values, has_missing = _constant(as_frame(source.named(sample)).column(position), name)
            is_other = ~cells.is_null() & ~is_among(cells, values, column)
            tests.append(is_other if has_missing else is_other | cells.is_null())
        elif column.kind in ("category", "code") and (tokens := words.unknown_values(comparison)):
            tests.append(is_among(cells, [own for token in tokens for own in _values(token, column)], column))
        else:
            continue
        wanted[typed_name(position)] = Typed(position, column)
    return tests, wanted


def _comparisons(premise: Premise) -> Iterator[Comparison]:
    if isinstance(premise, Comparison):
        yield premise
    else:
        for part in premise.parts:
            yield from _comparisons(part)


def _constant(given: Raw, name: str) -> tuple[Column, list[Value], bool]:
    """Also its values, and whether any cell is missing. Text stays text, as other rows may hold words."""
    found = distinct(given)
    reading = Reading("category", clean(found).categories()) if is_text(found.values) else infer(given, name)
    column = Column(name, reading.kind, convention=reading.convention)
    return column, list(count_values(reading.cells, reading.kind)), bool(is_missing(reading.cells).any())


def _values(token: Token, column: Column) -> Iterator[Value]:
    """Text in other cases too, so that a slip in case gets its hint."""
    if column.kind == "category":
        yield from {token.content, token.content.lower(), token.content.upper(), token.content.title()}
    else:
        with suppress(ValueError):
            yield float(token.content)
