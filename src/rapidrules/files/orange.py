"""Orange's .tab: a TSV file whose header may give each column a type and a role."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.errors import RulesError, some
from rapidrules.files.cells import text_column, unmistakable
from rapidrules.files.decoding import decoded
from rapidrules.files.delimited import read_delimited
from rapidrules.files.options import FileOptions
from rapidrules.tables.buffers import Arrow
from rapidrules.tables.frames import check_names
from rapidrules.tables.messages import warn

_CONTINUOUS = ("c", "continuous", "n", "numeric")
_DISCRETE = ("d", "discrete", "categorical")
_TYPES = (*_CONTINUOUS, *_DISCRETE, "s", "string", "text", "t", "time")
_ROLES = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
_UNKNOWN, _NULL = text_column(["?", None])
_FLAGGED = re.compile(r"([cmiw]?[CDST]?|[CDST][cmiw])#(.+)")


@dataclass(frozen=True)
class _Column:
    name: str
    type: str = ""
    """A word, or a discrete column's values with spaces between them."""
    roles: tuple[str, ...] = ()


def read_orange(data: bytes, options: FileOptions) -> pa.Table:
    text = decoded(data, options.encoding)
    lines = _first_lines(text)
    declared, n_lines = _declared(lines)
    if n_lines and not options.header:
        raise RulesError("it has an Orange header. Leave out --no-header.")
    # Blank lines stand in for the types and roles, so that messages give the file's own line numbers.
    if n_lines:
        text = lines[0].rstrip("\r\n") + "\n" * n_lines + text[sum(map(len, lines[:n_lines])) :]
    table = read_delimited(text.encode(), FileOptions(header=options.header))
    columns = [declared.get(name) or _flagged(name) for name in table.schema.names]
    check_names([column.name for column in columns])
    table = pa.table(
        {column.name: _typed(cells, column) for column, cells in zip(columns, table.columns, strict=True)}
    )
    for role, advice in (("ignore", ""), ("meta", ""), ("weight", " and name the column with --weight")):
        if marked := [column.name for column in columns if role in column.roles]:
            warn(f"Left out {some(marked)}, marked {role} in the header. To use it, remove the mark{advice}.")
            table = table.select([name for name in table.schema.names if name not in marked])
    return table


def has_orange_header(head: str) -> bool:
    """Whether text starts with lines of names, types and roles."""
    return _declared(_first_lines(head))[1] == 3


def _first_lines(text: str) -> list[str]:
    return [line[0] for line in islice(re.finditer(r"[^\r\n]*(\r\n?|\n|\Z)", text), 4)]


def _cells(line: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader(io.StringIO(line, newline=""), delimiter="\t"), [])]
    except csv.Error:
        return []


def _declared(lines: list[str]) -> tuple[dict[str, _Column], int]:
    """The columns of a header of two or three lines, and the number of its lines. A plain TSV has none."""
    names, types, third, fourth = map(_cells, [*lines, "", "", ""][:4])
    if len(names) < 2 or not all(not word or word in _TYPES or " " in word for word in types):
        return {}, 0
    roles = [
        tuple(_ROLES.get(word, word) for word in re.split(r"(?<!\\) +", cell) if word and "=" not in word)
        for cell in third
    ]
    has_roles = all(role in _ROLES.values() for words in roles for role in words)
    # Rows of data can hold letters such as c and d too, but hardly a c above a number.
    first_row = fourth if has_roles else third
    over_numbers = any(
        word in _CONTINUOUS and re.fullmatch(r"[-+.\deE]*\d|\?", cell)
        for word, cell in zip(types, first_row, strict=False)
    )
    spelled_out = any(word in _ROLES.values() for cell in third for word in cell.split())
    only_types = any(word in _TYPES for word in types) and not any(third)
    if not (over_numbers or (has_roles and (spelled_out or only_types))):
        return {}, 0
    columns = zip_longest(names, types, roles if has_roles else [])
    return {
        name: _Column(name, kind or "", role or ()) for name, kind, role in columns if name
    }, 2 + has_roles


def _flagged(name: str) -> _Column:
    """A name from a header of one line, such as cD#survived."""
    found = _FLAGGED.fullmatch(name)
    if not found or not found[1]:
        return _Column(name)
    kind = "".join(filter(str.isupper, found[1])).lower()
    return _Column(found[2].strip(), kind, tuple(_ROLES[flag] for flag in found[1] if flag.islower()))


def _typed(cells: Arrow, column: _Column) -> Arrow:
    if column.type:
        cells = pc.if_else(pc.not_equal(cells, _UNKNOWN), cells, _NULL)
    if column.type in _CONTINUOUS:
        return unmistakable(pc.replace_substring_regex(cells, r"^(-?\d+)(?:\.0*|(\.\d*[1-9])0+)$", r"\1\2"))
    return cells.dictionary_encode() if column.type in _DISCRETE or " " in column.type else cells
