"""Numbers that a spreadsheet stores one way and shows another: dates, and percentages."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.errors import RulesError, shown
from rapidrules.rules.model import Model
from rapidrules.rules.percentages import PERCENT_SIGNS, expects_fractions, fractions_below
from rapidrules.rules.table import Categories, Cells, Column
from rapidrules.tables.buffers import count_byte, from_strings, is_text, matches
from rapidrules.tables.cleaning import PERCENTAGE
from rapidrules.tables.dates import is_written_as_date
from rapidrules.tables.distinct import distinct, is_declared
from rapidrules.tables.history import History
from rapidrules.tables.oddities import Oddities
from rapidrules.tables.raw import Raw

# As counts of days, these run from 1927 to 2099, and from 1990 to 2039.
ANY_DAYS, RECENT_DAYS = (10_000, 73_051), (32_874, 51_136)
FRACTION_SHARE = 0.9  # leaves room for a few outliers

_SERIAL = r"^[1-7]\d{4}([.,]\d+)?$"
_DATE = re.compile(r"^(date|fecha)\b|(\w*datum|\b(\w*(?<!up|li|di|an)date|datetime|timestamp|dob|birthday))$")
_MOMENT = re.compile(
    r"\b(time|day|dt|at|on|since|until|start|end|due|sign ?up|created|updated|modified|joined|hired|born"
    r"|registered|opened|closed|expiry|expires|deadline|login|seen)$"
)
_AMOUNT = re.compile(
    r"\b(to|per|full|part) (date|day|time)\b|\b(amount|amt|balance|salary|pay|income|price|cost|value|total"
    r"|sales|revenue|count|id|key|code|elapsed)\b"
)
_AS_DATES = "Give the cells a date format in the spreadsheet, or write them as 2024-01-01."


def serial_note(name: str, numbers: NDArray[Any]) -> str | None:
    """Salaries lie in the same range, so the name has to speak of a date."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    days = ANY_DAYS if _DATE.search(words) else RECENT_DAYS if _MOMENT.search(words) else None
    if days is None or _AMOUNT.search(words):
        return None
    if not days[0] <= np.fmin.reduce(numbers) <= np.fmax.reduce(numbers) < days[1]:
        return None
    return (
        f"Column {name!r} was read as numbers, but they look like dates saved as counts of days, "
        f"where 45292 is 2024-01-01. {_AS_DATES}"
    )


def check_not_swapped(oddities: Oddities, column: Column, n_read: Callable[[], int]) -> None:
    """Refuses dates for numbers, and numbers for dates: programs start counting on different days.

    `n_read` counts the rows that were read well, which may take a pass over them.
    """
    if not oddities.unread or column.kind not in ("date", "number"):
        return
    unread = from_strings(list(map(str, oddities.unread)))
    swapped = matches(unread, _SERIAL) if column.kind == "date" else is_written_as_date(unread)
    if swapped.mean() <= 0.5 or oddities.n_unread <= n_read():
        return
    example = shown(oddities.unread[int(swapped.argmax())])
    if column.kind == "date":
        raise RulesError(
            f"Column {column.name!r} holds numbers such as {example}, but in training it held dates. "
            f"They look like dates saved as counts of days. {_AS_DATES}"
        )
    raise RulesError(
        f"Column {column.name!r} holds dates such as {example}, but in "
        "training it held numbers. If those were dates saved as counts of days, fit again with dates."
    )


def percent_doubt(raw: Raw, cells: Cells, column: Column, history: History, model: Model) -> str | None:
    """12% is 12, but its fraction comes as 0.12. Small numbers may be right, so they only get a warning."""
    if column.kind != "number" or isinstance(cells, Categories):
        return None
    text = distinct(raw).values if is_declared(raw) else raw
    if PERCENT_SIGNS in history.cleaned or (is_text(text) and _has_percentages(text)):
        if not expects_fractions(model, column):
            return None
        raise RulesError(
            f"Column {column.name!r} has percentages, and in training it had plain numbers, so 12% may stand "
            "for 0.12 or for 12. Write it without percent signs, as training had it."
        )
    if not (limit := fractions_below(model, column)):
        return None
    sizes = np.abs(cells[(cells != 0) & ~np.isnan(cells)])
    if not len(sizes) or (sizes < limit).mean() < FRACTION_SHARE:
        return None
    return (
        f"Column {column.name!r} seems to hold fractions, and in training it held percentages. 12% was read "
        "as 12, so if 0.12 stands for it here, the results are wrong: write 12% or 12."
    )


def _has_percentages(text: Raw) -> bool:
    return bool(count_byte(text, "%") and matches(text, PERCENTAGE).any())
