"""The values that a model did not expect: counted over any number of batches, and then put into words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from rapidrules.errors import SHOWN, and_more, near_matches, shown
from rapidrules.rules.table import Column, Kind, Label
from rapidrules.tables.buffers import from_strings, to_numpy
from rapidrules.tables.messages import count, warn

KIND_WORDS: dict[Kind | None, str] = {
    "number": "a number",
    "code": "a number",
    "category": "a category",
    "boolean": "true or false",
    "date": "a date",
    "ordered": "one of its levels",
}
SEARCHED_CATEGORIES = 2000  # among more than this, looking for a misspelling takes too long
FEW_CATEGORIES = 20  # comparing with this many takes no time
MOST_VALUES = 10_000  # remembered for each column, so that a column of ids can't fill memory


@dataclass(frozen=True)
class Oddities:
    unread: Sequence[Label] = ()
    """The values that could not be read, and became missing."""
    n_unread: int = 0
    """The rows that they fill."""
    unseen: Mapping[Label, int] = field(default_factory=dict)
    """The rows of each category or code that training did not see."""
    doubt: str | None = None
    """Why the column as a whole may not mean what it did in training."""


@dataclass
class _Values:
    """Once some values have been forgotten no new one is taken in, so each count of rows is exact."""

    rows: Counter[Label] = field(default_factory=Counter)
    n_rows: int = 0
    n_values: int = 0
    is_exact: bool = True

    def add(self, rows: Mapping[Label, int], n_rows: int) -> None:
        self.n_rows += n_rows
        if self.n_values > len(self.rows):
            self.is_exact &= rows.keys() <= self.rows.keys()
            self.rows.update({value: rows[value] for value in self.rows if value in rows})
            return
        self.rows.update(rows)
        self.n_values = len(self.rows)
        if self.n_values > MOST_VALUES:
            self.rows = Counter(dict(self.rows.most_common(MOST_VALUES)))

    def others(self) -> str:
        return and_more(self.n_values) if self.is_exact else f" and at least {self.n_values - SHOWN:,} more"


class Findings:
    """Each warning once for each column, however many batches it came in."""

    def __init__(self) -> None:
        self._columns: dict[str, tuple[Column, _Values, _Values]] = {}
        self._doubts: dict[str, str] = {}

    def add(self, column: Column, oddities: Oddities) -> None:
        _, unread, unseen = self._columns.setdefault(column.name, (column, _Values(), _Values()))
        unread.add(dict.fromkeys(oddities.unread, 0), oddities.n_unread)
        unseen.add(oddities.unseen, sum(oddities.unseen.values()))
        if oddities.doubt:
            self._doubts.setdefault(column.name, oddities.doubt)

    def warn(self) -> None:
        for doubt in self._doubts.values():
            warn(doubt)
        for column, unread, unseen in self._columns.values():
            if unread.rows:
                warn(_unread_words(column, unread))
            if unseen.rows:
                warn(_unseen_words(column, unseen))


def _unread_words(column: Column, unread: _Values) -> str:
    first = list(islice(unread.rows, SHOWN))
    near = near_matches(str(first[0]), map(str, column.known)) if column.kind == "ordered" else []
    return (
        f"Column {column.name!r} is not {KIND_WORDS[column.kind]} in {count(unread.n_rows, 'row')}, "
        f"read as missing: {', '.join(map(shown, first))}{unread.others()}."
    ) + (f" Did you mean {shown(near[0])}?" if near else "")


def _unseen_words(column: Column, unseen: _Values) -> str:
    examples = ", ".join(_describe(value, rows, column) for value, rows in unseen.rows.most_common(SHOWN))
    how = "never seen in training" + (", or too rare there to be stored" if column.rare is None else "")
    return (
        f"Column {column.name!r} has {count(unseen.n_rows, 'row')} with a {column.kind} {how}: "
        f"{examples}{unseen.others()}."
    )


def _contenders(value: str, known: list[str]) -> list[str]:
    """All that could be the nearest to `value`: two texts match in at most the letters that they share."""
    if len(known) <= FEW_CATEGORIES or not value:
        return known
    word, folded = value.casefold(), [other.casefold() for other in known]
    texts = from_strings(folded)
    shared = sum(np.minimum(to_numpy(pc.count_substring(texts, own)), n) for own, n in Counter(word).items())
    bounds = 2.0 * shared / (to_numpy(pc.utf8_length(texts)) + len(word))
    hopeful = np.argsort(bounds)[-FEW_CATEGORIES:]
    reached = max(SequenceMatcher(None, folded[place], word).ratio() for place in hopeful)
    return [known[place] for place in np.flatnonzero(bounds >= reached)]


def _describe(value: Label, n_rows: int, column: Column) -> str:
    near = []
    if isinstance(value, str):
        known = [str(other) for other in column.known]
        if len(known) > SEARCHED_CATEGORIES:
            known = [other for other in known if other.casefold() == value.casefold()]
        near = near_matches(value, _contenders(value, known))
    return f"{shown(value)} ({count(n_rows, 'row')}{f'; did you mean {shown(near[0])}?' if near else ''})"
