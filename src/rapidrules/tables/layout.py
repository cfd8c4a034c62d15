"""Where the table is in a text file: its separator and its header, judged from the first lines."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from rapidrules.errors import RulesError

SEPARATORS = "\t;|,"  # in a tie the first wins: commas inside cells are common, and tabs are not
HEAD_LINES = 100  # well past any title

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: tuple[str, ...]
    """One for each cell of a row. Empty where the header has none."""
    start: int
    """The byte at which the rows begin."""
    padded: bool
    """Spaces follow the separators."""


class _Row(NamedTuple):
    cells: list[str]
    last_line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)


def find_layout(head: str) -> Layout:
    lines = list(islice(io.StringIO(head, newline=""), HEAD_LINES))
    splits = {separator: _split(lines, separator) for separator in SEPARATORS if separator in head}
    separator = max(splits, key=lambda separator: _agreement(splits[separator]), default=",")
    if not splits or not _agreement(splits[separator]):
        separator = ","
    rows = splits.get(separator) or _split(lines, separator)
    if not rows:
        raise RulesError("it is empty.")

    at = _header_position(rows)
    header, body = rows[at], rows[at + 1 :]
    _check_is_header(header, body)
    width = max(_usual_width(body or [header]), header.reach)
    unquoted = re.sub(r'"[^"]*"', '""', "".join(lines[header.last_line - 1 : header.last_line + 1]))
    return Layout(
        separator=separator,
        names=tuple((header.cells + [""] * width)[:width]),
        start=len("".join(lines[: header.last_line]).encode()),
        padded=f"{separator} " in unquoted,
    )


def _split(lines: list[str], separator: str) -> list[_Row]:
    """The rows that aren't blank."""
    reader, rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), []
    with suppress(csv.Error):  # the rows before an overlong cell are enough to judge by
        for cells in reader:
            if any(stripped := list(map(str.strip, cells))):
                rows.append(_Row(stripped, reader.line_num))
    return rows


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _agreement(rows: list[_Row]) -> int:
    """How many rows a separator splits into the same number of cells."""
    width = _usual_width([row for row in rows if len(row.cells) > 1])
    agreeing = sum(len(row.cells) == width for row in rows)
    return agreeing if agreeing > 1 or len(rows) <= 2 else 0


def _header_position(rows: list[_Row]) -> int:
    """Titles fill few of the table's columns, or fill fewer than the next row and stand apart from it."""
    usual = _usual_width(rows)
    width = max(row.reach for row in rows if len(row.cells) == usual)
    for at, (row, following) in enumerate(pairwise(rows)):
        filled = row.filled + (not row.cells[0])  # an index column has no name
        apart = following.last_line > row.last_line + 1 and filled < following.filled
        comment = row.cells[0].startswith("#") and len(row.cells) != usual
        if 2 * filled > width and not (apart or comment):
            return at
    return len(rows) - 1 if rows[-1].filled == width else 0


def _check_is_header(header: _Row, body: list[_Row]) -> None:
    numbers = [cell for cell in header.cells if _NUMBER.fullmatch(cell)]
    if not numbers or not body:
        return
    counted = [int(cell) for cell in numbers if cell.isdecimal()]
    if len(counted) == len(numbers) > 1 and all(b == a + 1 for a, b in pairwise(counted)):
        return  # columns named 0, 1, 2, or by year
    over_numbers = [
        name for name, cell in zip(header.cells, body[0].cells, strict=False) if _NUMBER.fullmatch(cell)
    ]
    if over_numbers and 2 * sum(bool(_NUMBER.fullmatch(name)) for name in over_numbers) > len(over_numbers):
        raise RulesError(
            f"line {header.last_line} holds values such as {numbers[0]!r} where the header should be. "
            "Add a first line that names every column."
        )
