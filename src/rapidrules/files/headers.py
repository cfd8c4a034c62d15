"""Whether a table's first row holds names or values, judged against the rows under it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, zip_longest

from rapidrules.errors import RulesError, shown, some
from rapidrules.tables.messages import warn

JUDGED_COLUMNS = 200  # more would change no verdict
MANY_ROWS = 20  # among this many, a category that occurs only in the first row stands out
YEARS = range(1900, 2101)

NUMBER = re.compile(r"[-+]?[$£€]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?%?")
_GAP = re.compile(r"|[?.]|-+|n/?a|nan|null|none", re.IGNORECASE)

Rows = Sequence[Sequence[str]]


def check_is_header(top: Sequence[str], body: Rows) -> None:
    if not body:
        return
    rows = [row for row in body if row != top] if len(top) > 1 else body
    if _has_names_over_numbers(top, rows):
        return
    columns = list(_columns(top, rows))
    over_numbers = [name for name, cells in columns if _all_numbers(cells) and not _GAP.fullmatch(name)]
    numbers = [name for name in over_numbers if NUMBER.fullmatch(name)]
    if 2 * len(numbers) > len(over_numbers) and not _in_sequence(numbers):
        raise _no_header(numbers[0])
    if over_numbers:
        return
    # A column that holds its own name or nothing is a tick box.
    recurring = [name for name, cells in columns if name in cells and len(set(cells)) > 1]
    if 2 * len(recurring) >= len(columns) > 0 or 2 * sum(row == top for row in body) > len(body):
        raise _no_header((recurring or top)[0])


def _has_names_over_numbers(top: Sequence[str], body: Rows) -> bool:
    """The usual header, with no number in it, is settled by its first column of numbers."""
    if any(map(NUMBER.fullmatch, top)):
        return False
    return any(_all_numbers(cells) and not _GAP.fullmatch(name) for name, cells in _columns(top, body))


def check_is_data(top: Sequence[str], body: Rows) -> None:
    columns = list(_columns(top, body))
    if not columns or any(NUMBER.fullmatch(cell) or cell in cells for cell, cells in columns):
        return
    words = [(cell, cells) for cell, cells in columns if not _GAP.fullmatch(cell)]
    if names := [cell for cell, cells in words if _all_numbers(cells)]:
        raise RulesError(
            f"its first row has {some(names)} over numbers, so it seems to be a header. "
            "Leave out --no-header (header=False)."
        )
    alone = [cell for cell, cells in words if len(cells) >= MANY_ROWS and min(Counter(cells).values()) > 1]
    if 2 * len(alone) >= len(columns):
        warn(
            f"Only the first row has {some(alone)}. If it is a header, leave out --no-header (header=False)."
        )


def _columns(top: Sequence[str], body: Rows) -> Iterator[tuple[str, list[str]]]:
    """Each cell of the top row, with the values under it."""
    columns = islice(zip_longest(top, *body, fillvalue=""), min(len(top), JUDGED_COLUMNS))
    return ((name, [cell for cell in cells if not _GAP.fullmatch(cell)]) for name, *cells in columns)


def _all_numbers(cells: list[str]) -> bool:
    return bool(cells) and all(map(NUMBER.fullmatch, cells))


def _in_sequence(names: list[str]) -> bool:
    """Columns named 0, 1, 2, or by year."""
    if len(names) < 2 or not all(name.isdecimal() and len(name) < 10 for name in names):
        return False
    numbers = list(map(int, names))
    if all(number in YEARS for number in numbers):
        return all(a < b for a, b in pairwise(numbers))
    return all(b == a + 1 for a, b in pairwise(numbers)) and (numbers[0] == 0 or len(numbers) > 2)


def _no_header(value: str) -> RulesError:
    return RulesError(
        f"it has values such as {shown(value)} where the header should be. "
        "Use --no-header (header=False), or add a first line that names every column."
    )
