"""Where the table is in a text file: its separator and its header, judged from the first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from rapidrules.errors import RulesError
from rapidrules.tables.frames import positional_names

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
    number: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)


def find_layout(head: str, header: bool) -> Layout:
    lines = list(islice(io.StringIO(head, newline=""), HEAD_LINES))
    splits = {separator: _split(lines, separator) for separator in SEPARATORS if separator in head}
    scores = {separator: _agreement(_filled(rows)) for separator, (rows, _) in splits.items()}
    separator = max(scores, key=scores.__getitem__) if any(scores.values()) else ","
    rows, ends = splits.get(separator) or _split(lines, separator)
    first, names = find_header(rows, header)
    line = ends[first - 1] if first else 0
    unquoted = re.sub(r'"[^"]*"', '""', "".join(lines[max(line - 1, 0) : line + 1]))
    return Layout(separator, names, len("".join(lines[:line]).encode()), f"{separator} " in unquoted)


def find_header(rows: Sequence[Sequence[str]], header: bool) -> tuple[int, tuple[str, ...]]:
    """The index of the first row of data, past any titles, and a name or "" for each column."""
    filled = _filled(rows[:HEAD_LINES])
    if not filled:
        raise RulesError("it is empty.")
    if not header:
        return filled[0].number - 1, positional_names(_usual_width(filled))
    at = _header_position(filled)
    top, body = filled[at], filled[at + 1 :]
    _check_is_header(top, body)
    width = max(_usual_width(body or [top]), top.reach)
    return top.number, tuple((top.cells + [""] * width)[:width])


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends."""
    reader, rows, ends = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], []
    with suppress(csv.Error):  # the rows before an overlong cell are enough to judge by
        for cells in reader:
            rows.append(cells)
            ends.append(reader.line_num)
    return rows, ends


def _filled(rows: Sequence[Sequence[str]]) -> list[_Row]:
    stripped = (list(map(str.strip, cells)) for cells in rows)
    return [_Row(cells, number) for number, cells in enumerate(stripped, 1) if any(cells)]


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
        apart = following.number > row.number + 1 and filled < following.filled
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
            f"line {header.number} holds values such as {numbers[0]!r} where the header should be. "
            "Add a first line that names every column."
        )
