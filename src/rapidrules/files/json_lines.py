"""JSON Lines, or one JSON array of records, as a table in which every cell is text.

DuckDB parses the records, and infers no type: a key's values may differ in type from row to row.
"""

import json
from collections.abc import Iterable, Iterator, Sequence

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.errors import RulesError, shown, some
from rapidrules.files.cells import unmistakable
from rapidrules.files.database import connected
from rapidrules.files.decoding import decoded, not_encoded
from rapidrules.files.options import FileOptions
from rapidrules.rules.arrays import Mask
from rapidrules.tables.buffers import Arrow, from_numpy, from_strings, matches, select, to_numpy
from rapidrules.tables.frames import check_names
from rapidrules.tables.messages import warn

BATCH_ROWS = 20_000  # DuckDB gives each batch to one thread
DEEPEST = 8  # objects within objects, past which nobody would read a column's name
MOST_NESTED_KEYS = 1_000  # an object with more is a map from ids, and no record
_ALL = {"OBJECT": "$.*", "ARRAY": "$[*]"}

_KEYS = """
    SELECT keys, len(list_distinct(list_transform(keys, lambda key: trim(key)))) < len(keys) AS repeats
    FROM (SELECT json_keys(record) AS keys, min(position) AS first FROM records GROUP BY keys) ORDER BY first
"""
# A nested value keeps its JSON behind a NUL, which tells it from a string that starts with a bracket.
_CELLS = """
    SELECT list_transform(json_extract(coalesce(record, '{}'), ?)::VARCHAR[], lambda cell: CASE
        WHEN starts_with(cell, '"') THEN nullif(cell ->> '$', '')
        WHEN starts_with(cell, '{') OR starts_with(cell, '[') THEN chr(0) || cell
        WHEN cell IN ('null', 'NaN') THEN NULL
        WHEN ends_with(cell, '.0') THEN cell[:-3]
        ELSE cell END)
    FROM records
"""


def read_json(data: bytes, options: FileOptions) -> pa.Table:
    with connected() as database:
        found = list(_columns(database, _records(database, decoded(data, options.encoding)), ()))
    columns = [(name, cells) for name, cells in found if cells is not None]
    _check_columns([name for name, _ in columns], [name for name, cells in found if cells is None])
    return pa.table(dict(columns))


def find_keys(blocks: Iterable[tuple[bytes, int]], encoding: str) -> tuple[str, ...]:
    """The columns that `read_json` would find in blocks of UTF-8 lines, each with its first line's number."""
    filled: dict[str, bool] = {}
    nested: dict[str, None] = {}
    for _, found in _block_columns(blocks, encoding):
        for name, cells in found.items():
            if cells is None:
                nested[name] = None
            else:
                filled[name] = filled.get(name, False) or cells.null_count < len(cells)
        check_names(list(filled))
    # A key that is null throughout one block may hold objects or lists in another.
    parents = {name[:at] for name in (*filled, *nested) for at, mark in enumerate(name) if mark == "."}
    inside = tuple(f"{name}." for name in nested)
    names = [
        name
        for name, has_values in filled.items()
        if name not in nested and not name.startswith(inside) and (has_values or name not in parents)
    ]
    _check_columns(names, list(nested))
    return tuple(names)


def read_blocks(
    blocks: Iterable[tuple[bytes, int]], encoding: str, names: Sequence[str]
) -> Iterator[pa.Table]:
    for n_rows, found in _block_columns(blocks, encoding):
        absent = pa.nulls(n_rows, pa.string())
        yield pa.table({name: found.get(name, absent) for name in names})


def _block_columns(
    blocks: Iterable[tuple[bytes, int]], encoding: str
) -> Iterator[tuple[int, dict[str, Arrow]]]:
    """Each block's number of rows, and its columns."""
    for data, line in blocks:
        try:
            lines, filled = _lines(data.decode())
        except UnicodeError:
            raise not_encoded(encoding) from None
        if not filled.any():
            continue
        with connected() as database:
            records = select(lines, filled)
            if not (sound := _are_objects(database, records)).all():
                raise _broken(lines, int(np.flatnonzero(filled)[sound.argmin()]), line)
            found = list(_columns(database, records, ()))
        check_names([name for name, cells in found if cells is not None])
        yield len(records), dict(found)


def _check_columns(names: Sequence[str], nested: Sequence[str]) -> None:
    if nested:
        warn(f"Left out {some(nested)}: a list, or a value as deeply nested, is no column.")
    if not names:
        raise RulesError("no record has a key with a plain value. Write one JSON object for each row.")
    check_names(names)


def _ask(database: duckdb.DuckDBPyConnection, query: str, records: Arrow, *values: object) -> pa.Table:
    table = pa.table({"record": records, "position": from_numpy(np.arange(len(records)))})
    database.register("records", pa.Table.from_batches(table.to_batches(BATCH_ROWS), table.schema))
    return database.sql(query, params=values or None).to_arrow_table()


def _lines(text: str) -> tuple[Arrow, Mask]:
    """With which of them are not blank."""
    lines = pc.split_pattern(from_strings([text]), "\n" if "\n" in text else "\r").flatten()
    lines = pc.utf8_trim(lines, " \t\r\ufeff\x1a")
    return lines, to_numpy(pc.binary_length(lines)) > 0


def _are_objects(database: duckdb.DuckDBPyConnection, records: Arrow) -> Mask:
    query = "SELECT starts_with(record, '{') AND json_valid(record) FROM records"
    return to_numpy(_ask(database, query, records).column(0))


def _records(database: duckdb.DuckDBPyConnection, text: str) -> Arrow:
    """Each the JSON of an object."""
    lines, filled = _lines(text)
    if not filled.any():
        raise RulesError("it is empty.")
    records = lines[: filled.sum()] if filled[: filled.sum()].all() else select(lines, filled)
    sound = _are_objects(database, records)
    if sound.all() and len(records) > 1:
        return records
    if not sound[0] and not matches(records[:1], r"^(\[|\{$)")[0]:
        raise _broken(lines, int(filled.argmax()))
    if sound[0] and not sound.all():
        raise _broken(lines, int(np.flatnonzero(filled)[sound.argmin()]))
    return _records_of_document(database, text, from_strings([text]))


def _broken(lines: Arrow, at: int, first: int = 1) -> RulesError:
    return RulesError(
        f"line {first + at:,} is not one whole JSON object: {shown(lines[at].as_py())}. Mend or remove it."
    )


def _records_of_document(database: duckdb.DuckDBPyConnection, text: str, whole: Arrow) -> Arrow:
    advice = "Write one object on each line, or one array of objects."
    try:
        kind = _ask(database, "SELECT json_type(record) FROM records", whole)[0][0].as_py()
    except duckdb.InvalidInputException:
        raise RulesError(f"{_fault(text)}. {advice}") from None
    items = _ask(database, "SELECT unnest(record -> ?)::VARCHAR FROM records", whole, _ALL[kind]).column(0)
    if kind == "OBJECT":
        if len(items) and (matches(items, r"^[\[{]").all() or matches(items, r"^\[[\[{]").any()):
            raise RulesError(f"it is one object that wraps its data. {advice}")
        return whole
    if not (objects := matches(items, r"^\{")).all():
        raise RulesError(f"item {objects.argmin() + 1:,} of its array is no object. {advice}")
    return items


def _fault(text: str) -> str:
    """DuckDB counts bytes, and Python lines."""
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return f"line {error.lineno:,} is not valid JSON ({error.msg.lower()})"
    except (ValueError, RecursionError):
        pass
    return "it is not valid JSON"


def _columns(
    database: duckdb.DuckDBPyConnection, records: Arrow, path: tuple[str, ...]
) -> Iterator[tuple[str, Arrow | None]]:
    """In the order that the keys first appear. None stands for values that make no column."""
    shapes = _ask(database, _KEYS, records)
    for keys in shapes.filter(shapes["repeats"])["keys"][:1].to_pylist():
        check_names([key.strip() for key in keys])
    keys = pc.list_flatten(shapes["keys"]).unique().to_pylist()
    if len(path) > DEEPEST or (path and len(keys) > MOST_NESTED_KEYS):
        yield ".".join(path), None
        return
    for name, cells in _cells_by_name(database, records, keys).items():
        inner = (*path, name)
        nested = to_numpy(pc.starts_with(cells, "\0"), False)
        if not name:
            warn("Left out the key with no name.")
        elif not nested.any():
            yield ".".join(inner), unmistakable(cells)
        elif to_numpy(pc.starts_with(cells, "\0["), False).any():
            yield ".".join(inner), None
        else:
            objects = to_numpy(pc.starts_with(cells, "\0{"), False)
            if (plain := _only(cells, ~objects)).null_count < len(plain):
                yield ".".join(inner), plain
            yield from _columns(database, pc.utf8_slice_codeunits(_only(cells, objects), 1), inner)


def _cells_by_name(database: duckdb.DuckDBPyConnection, records: Arrow, keys: list[str]) -> dict[str, Arrow]:
    """Keys that differ only by the spaces round them are one."""
    if not keys:
        return {}
    pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
    rows = _ask(database, _CELLS, records, pointers).column(0)
    columns: dict[str, Arrow] = {}
    for key, position in zip(keys, from_numpy(np.arange(len(keys))), strict=True):
        cells, name = pc.list_element(rows, position), key.strip()
        columns[name] = pc.coalesce(columns[name], cells) if name in columns else cells
    return columns


def _only(cells: Arrow, keep: Arrow) -> Arrow:
    """Null in the other rows."""
    return cells.take(from_numpy(np.arange(len(cells)), keep))
