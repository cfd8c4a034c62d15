"""The rows of a text file or a sheet, whole or in blocks, without what people put round the data."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import pyarrow as pa

from rapidrules.errors import RulesError
from rapidrules.files.end_rows import (
    FOOTER_ROWS,
    ends_with_data,
    opens_with_data,
    without_footer,
    without_total,
    without_underline,
    without_units,
)
from rapidrules.files.filler import find_filler, first_named, without_filler
from rapidrules.tables.buffers import matches
from rapidrules.tables.frames import check_names, positional_names
from rapidrules.tables.messages import warn

OPENING_ROWS = 1_000  # of a file read in blocks, at least these show whether its first row is like the others


def tidy(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Name the columns of the all-text rows under a header, and leave out what is not data."""
    table = pa.concat_tables(tidy_blocks([table], names, None))
    return without_total(table, lambda: [table])


def columns_to_tidy(names: Sequence[str], chosen: Collection[str]) -> list[int]:
    """The positions of the `chosen` columns, and of those by which `tidy_some` judges the rows."""
    wanted = {0, first_named(names), *(at for at, name in enumerate(names) if not name or name in chosen)}
    return sorted(wanted) if len(wanted) > 1 else [0, 1]


def tidy_some(some: pa.Table, names: Sequence[str]) -> pa.Table | None:
    """What `tidy` gives, with blanks for the other columns, if these show that it would keep every row.

    They are the `columns_to_tidy`, named by position.
    """
    check_names([name for name in names if name])
    found = dict(zip(map(int, some.column_names), some.columns, strict=True))
    if not some.num_rows or not any(opens_with_data(cells) for at, cells in found.items() if names[at]):
        return None
    if not ends_with_data(some):
        return None
    if any(rows.size for rows in find_filler(some, [names[at] for at in found], None)):
        return None
    blank = pa.nulls(some.num_rows)
    return _named(pa.Table.from_arrays([found.get(at, blank) for at in range(len(names))], names), names)


def tidy_blocks(
    blocks: Iterable[pa.Table], names: Sequence[str], again: Callable[[], Iterable[pa.Table]] | None
) -> Iterator[pa.Table]:
    """`tidy`, for rows that come in blocks. At least one table comes out.

    A row of totals is known by the rows above it, which `again` reads afresh. With None, it is kept.
    """
    check_names([name for name in names if name])
    tables = without_filler(_at_end(blocks, without_footer), names)
    tables = (_named(table, names) for table in tables)
    if tuple(names) != positional_names(len(names)):
        tables = _at_start(tables, lambda table: without_units(without_underline(table)))
    return tables if again is None else _at_end(tables, lambda table: without_total(table, again))


def _at_start(tables: Iterator[pa.Table], trim: Callable[[pa.Table], pa.Table]) -> Iterator[pa.Table]:
    first = next(tables)
    while first.num_rows < OPENING_ROWS and (more := next(tables, None)) is not None:
        first = pa.concat_tables([first, more])
    yield trim(first)
    del first
    yield from tables


def _at_end(blocks: Iterable[pa.Table], trim: Callable[[pa.Table], pa.Table]) -> Iterator[pa.Table]:
    """`trim` gets the last table, which has more rows than any footer if the file has."""
    tables = iter(blocks)
    last = next(tables)
    for table in tables:
        if table.num_rows > FOOTER_ROWS:
            yield last
            last = table
        elif table.num_rows:
            kept = max(last.num_rows - FOOTER_ROWS, 0)
            yield last.slice(0, kept)
            last = pa.concat_tables([last.slice(kept), table])
    yield trim(last)


def _named(table: pa.Table, names: Sequence[str]) -> pa.Table:
    for position, name in enumerate(names):
        cells = table.column(position)
        if name or cells.null_count == len(cells) or not matches(cells, r"\S").any():
            continue
        if position:
            raise RulesError(f"column {position + 1} has values but no name. Name it in the header.")
        warn("Left out the first column: it has no name, so it was taken for row numbers.")
    named = [position for position, name in enumerate(names) if name]
    return table.select(named).rename_columns([names[position] for position in named])
