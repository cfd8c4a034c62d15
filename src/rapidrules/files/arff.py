"""Weka's ARFF as a table of text, in which a nominal attribute is a dictionary.

SciPy's reader refuses strings and sparse rows, and scikit-learn's is private and slow to import.
"""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa

from rapidrules.errors import RulesError, shown
from rapidrules.files.cells import number_text, text_column, unmistakable
from rapidrules.files.decoding import decoded
from rapidrules.files.options import FileOptions
from rapidrules.tables.frames import check_names
from rapidrules.tables.messages import count

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_COMMENT = re.compile(rf"({_QUOTED})|(?<![^\s'\"}}])%.*")
_CELL = re.compile(rf" *((?:\d+ +)?(?:{_QUOTED})|[^,\t]*?) *(?:\t*,\s*|\t+)")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)\s*(.*)", re.IGNORECASE)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_DATE |= {"HH": "%H", "H": "%H", "mm": "%M", "ss": "%S", "SSS": "%f"}

_Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    zero: str = "?"
    """The cell that a sparse row leaves out: 0, or a nominal attribute's first value."""
    values: frozenset[str] = frozenset()
    date_format: str | None = None
    """For `strptime`. Without one, a date stays as it is written."""


def read_arff(data: bytes, options: FileOptions) -> pa.Table:
    lines = _lines(decoded(data, options.encoding))
    attributes = _read_header(lines)
    check_names([attribute.name for attribute in attributes])
    zeros = [attribute.zero for attribute in attributes]
    rows = {number: _read_row(number, line, zeros) for number, line in lines}
    columns = zip(*rows.values(), strict=True) if rows else [()] * len(attributes)
    numbers = list(rows)
    return pa.table(
        {
            attribute.name: _read_column(attribute, cells, numbers)
            for attribute, cells in zip(attributes, columns, strict=True)
        }
    )


def _lines(text: str) -> _Lines:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line := (_COMMENT.sub(r"\1", line) if "%" in line else line).strip():
            yield number, line


def _read_header(lines: _Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower() == "@data" and attributes:
            return attributes
        if not line.lower().startswith("@relation"):
            attributes.append(_read_attribute(number, line))
    raise RulesError("it has no @data line, so it is cut short or is not ARFF.")


def _read_attribute(number: int, line: str) -> _Attribute:
    if not (declared := _ATTRIBUTE.fullmatch(line)):
        raise RulesError(f"line {number:,} is no ARFF attribute: {shown(line)}. Mend or remove it.")
    name, kind = _unquoted(declared[1]).strip(), declared[2].lower()
    if kind.startswith("{"):
        cells = _split(declared[2][1:-1].strip())
        return _Attribute(name, "nominal", cells[0], frozenset(map(_unquoted, cells)))
    if kind == "date":
        return _Attribute(name, kind, date_format=_date_format(_unquoted(declared[3])))
    if kind not in (*_NUMERIC, "string"):
        raise RulesError(
            f"line {number:,} gives {name!r} the type {kind!r}. Make it numeric, nominal, string or date."
        )
    return _Attribute(name, kind, "0" if kind in _NUMERIC else "?")


def _date_format(java: str) -> str | None:
    parts = [found[0] for found in re.finditer(r"'[^']*'|([a-zA-Z])\1*|.", java)]
    if any(part.isalpha() and part not in _JAVA_DATE for part in parts):
        return None
    return "".join(_JAVA_DATE.get(part, part.strip("'")) for part in parts) or None


def _split(line: str) -> list[str]:
    """Cells keep their quotes."""
    if "'" in line or '"' in line or "\t" in line:
        return _CELL.findall(line + ",")
    return line.split(",")


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if not re.fullmatch(_QUOTED, cell):
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPED.get(escape[1], escape[1]), cell[1:-1])


def _read_row(number: int, line: str, zeros: list[str]) -> list[str]:
    if line.endswith("}") and re.search(r",\s*\{[\d.\s]+\}$", line):
        raise RulesError(
            f"line {number:,} ends in a weight. Make the weights an attribute, and name it with --weight."
        )
    if line.startswith("{") and line.endswith("}"):
        return _read_sparse_row(number, line, zeros)
    cells = _split(line)
    if len(cells) == len(zeros) + 1 and not cells[-1]:
        cells.pop()
    if len(cells) != len(zeros):
        raise RulesError(
            f"line {number:,} has {count(len(cells), 'value')} where {len(zeros)} are declared: "
            f"{shown(line)}. Mend or remove it."
        )
    return cells


def _read_sparse_row(number: int, line: str, zeros: list[str]) -> list[str]:
    cells = zeros.copy()
    for entry in filter(str.strip, _split(line[1:-1])):
        position, _, cell = entry.strip().partition(" ")
        if not (position.isdecimal() and int(position) < len(cells) and cell):
            raise RulesError(
                f"line {number:,} has {shown(entry)} where an attribute's position and a value are expected. "
                "Mend or remove it."
            )
        cells[int(position)] = cell
    return cells


def _read_column(attribute: _Attribute, cells: Sequence[str], line_numbers: list[int]) -> pa.Array:
    texts = {}
    for cell in dict.fromkeys(cells):
        try:
            texts[cell] = "" if cell.strip() in ("?", "") else _value_text(attribute, _unquoted(cell))
        except ValueError:
            raise RulesError(
                f"line {line_numbers[cells.index(cell)]:,} has {shown(_unquoted(cell))}, which the "
                f"{attribute.kind} attribute {attribute.name!r} does not allow. "
                "Mend the value or the @attribute line."
            ) from None
    column = text_column([texts[cell] for cell in cells])
    if attribute.kind == "nominal":
        return column.dictionary_encode()
    return unmistakable(column) if attribute.kind in _NUMERIC else column


def _value_text(attribute: _Attribute, value: str) -> str:
    if attribute.kind in _NUMERIC:
        return str(int(value)) if value.isdecimal() else number_text(float(value))
    if attribute.date_format:
        return datetime.strptime(value, attribute.date_format).isoformat().removesuffix("T00:00:00")
    if attribute.values and value not in attribute.values:
        raise ValueError(value)
    return value
