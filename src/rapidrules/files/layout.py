"""Where the table is in a text file: its separator and its header, judged from the first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import NamedTuple

from rapidrules.errors import RulesError, shown
from rapidrules.files.dialects import Dialect, as_standard
from rapidrules.files.headers import NUMBER, check_is_data, check_is_header
from rapidrules.tables.frames import check_names, positional_names
from rapidrules.tables.messages import count, warn

SEPARATORS = "\t;|,"  # in a tie the first wins: commas inside cells are common, and tabs are not
HEAD_LINES = 300  # well past any title, and enough for a category to recur
PHRASE_WORDS = 3  # up to here, words with single spaces between may be one cell, such as 1 May 2024

_QUOTED = re.compile(r'"[^"]*"')
_ROW_NAMES = re.compile(r'".*"\r?\n"\d+"')  # as R writes them, with no cell for them in the header


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: tuple[str, ...]
    """One for each cell of a row. Empty where the header has none."""
    start: int
    """The byte at which the rows begin."""
    line: int
    """The line on which they begin."""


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
    text = "".join(lines)
    if stated := re.match(rf'"?sep=([{SEPARATORS}:])"?(?=[\r\n])', text):  # Excel's hint
        text, dialect = text[stated.end() :], Dialect(stated[1])
    else:
        dialect = _find_dialect(text, header)
    rows, ends = _split(text, dialect)
    if header and _ROW_NAMES.match(text) and {len(row) for row in rows[1:3]} == {len(rows[0]) + 1}:
        rows[0].insert(0, "")
    first, names = find_header(rows, header)
    first = max(first, bool(stated))
    if header and first == 2 and len(names) == 2 and len(rows[0]) == 1:
        warn(f"Took {shown(rows[0][0])} for a title. If it names the only column, quote the cells under it.")
    line = ends[first - 1] if first else 0
    unquoted = _QUOTED.sub('""', "".join(lines[max(line - 1, 0) : line + 1]))
    padded = f"{dialect.separator} " in unquoted or f'{dialect.separator} "' in _QUOTED.sub('""', text)
    dialect = replace(dialect, padded=padded)
    return Layout(dialect, names, len("".join(lines[:line]).encode()), line + 1)


def find_header(rows: Sequence[Sequence[str]], header: bool) -> tuple[int, tuple[str, ...]]:
    """The index of the first row of data, past any titles, and a name or "" for each column."""
    filled = _filled(rows[:HEAD_LINES])
    if not filled:
        raise RulesError("it is empty.")
    at = _header_position(filled) if header else _data_position(filled)
    top, body = filled[at], filled[at + 1 :]
    if header:
        check_is_header(top.cells, [row.cells for row in body])
        width = max(_usual_width(body or [top]), top.reach)
        return top.number, tuple((top.cells + [""] * width)[:width])
    check_is_data(top.cells, [row.cells for row in body])
    if at:
        warn(f"Left out {count(at, 'row')} at the top, taken for a title: {shown(filled[0].cells[0])}.")
    return filled[at - 1].number if at else 0, positional_names(_usual_width(filled[at:]))


def _find_dialect(text: str, header: bool) -> Dialect:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if header and lines[1:] and not set(lines[0]) & set(SEPARATORS) and all(map(NUMBER.fullmatch, lines[1:])):
        return Dialect("\t")  # one column, whose commas belong to its numbers
    dialects = [
        Dialect(mark, single_quotes=_single_quotes(text, mark)) for mark in SEPARATORS if mark in text
    ]
    scores = {dialect: _agreement(_filled(_split(text, dialect)[0])) for dialect in dialects}
    # A separator that the first line lacks may be only the comma of 1,200 in a file parted by spaces.
    if not any(score and dialect.separator in "".join(lines[:1]) for dialect, score in scores.items()):
        scores |= _spaced_scores(text, lines)
    return max(scores, key=scores.__getitem__) if any(scores.values()) else _one_column(text)


def _one_column(text: str) -> Dialect:
    return Dialect(",", single_quotes=_single_quotes(text, ","))


def _spaced_scores(text: str, lines: list[str]) -> dict[Dialect, int]:
    """Spaces part cells if they come in runs, or part numbers, quoted names or many words on every line."""
    words = [line.split() for line in lines]
    aligned = 2 * sum("  " in line for line in lines) > len(lines)
    numbers = all(NUMBER.fullmatch(word) for line in words[1:] for word in line)
    regular = len(set(map(len, words))) == 1 and len(words[0]) > PHRASE_WORDS
    quoted = bool(lines) and bool(re.fullmatch(f"{_QUOTED.pattern}( {_QUOTED.pattern})+", lines[0]))
    gaps = (1, 2) if aligned else (1,) if words[1:] and (numbers or regular or quoted) else ()
    dialects = [Dialect("\t", gap=gap) for gap in gaps]
    return {dialect: _agreement(_filled(_split(text, dialect)[0])) for dialect in dialects}


def _single_quotes(text: str, separator: str) -> bool:
    """Whether most cells that start with a quote are between single ones."""
    if "'" not in text:
        return False
    start, end = rf"(?<![^{separator}\r\n]) *", rf" *(?![^{separator}\r\n])"
    closed = re.findall(rf"{start}'(?:[^'\r\n]|''|\\')*'{end}", text)
    return 2 * len(closed) > len(re.findall(rf"{start}['\"]", text))


def _split(text: str, dialect: Dialect) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends."""
    lines = io.StringIO(as_standard(text.encode(), dialect).decode(), newline="")
    reader = csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True)
    rows: list[list[str]] = []
    ends = []
    with suppress(csv.Error):  # the rows before an overlong cell are enough to judge by
        for cells in reader:
            if not rows or len(cells) > len(rows[-1]):
                check_names(positional_names(len(cells)))  # too many are refused before any work on them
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


def _data_position(rows: list[_Row]) -> int:
    """With no header, a row with gaps is data. A title is one cell, on a short line or standing apart."""
    usual = _usual_width(rows)
    for at, (row, following) in enumerate(pairwise(rows)):
        short, apart = len(row.cells) < usual, following.number > row.number + 1
        if not (row.reach == 1 and (short or (apart and following.filled > 1))):
            return at
    return len(rows) - 1
