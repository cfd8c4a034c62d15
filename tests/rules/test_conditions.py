import sqlite3

import numpy as np
import pytest

from rapidrules.formats.text import condition_text
from rapidrules.rules.conditions import IsNull, OneOf, Range
from rapidrules.rules.table import Categories

NUMBERS = [2.0, 3.0, 4.0, 5.0, 6.0, None]
WORDS = ["a", "o'b", "c", None]
BOTH = (False, True)


def selected_by_sqlite(condition, values):
    database = sqlite3.connect(":memory:")
    query = f"select {condition_text(condition)} from (select ? as x)"
    selected = [bool(database.execute(query, [value]).fetchone()[0]) for value in values]
    database.close()
    return selected


@pytest.mark.parametrize(
    "condition",
    [Range("x", *bounds, null) for bounds in ((3, None), (None, 5), (3, 5)) for null in BOTH]
    + [OneOf("x", values, no, null) for values in ((3.0,), (3.0, 5.0)) for no in BOTH for null in BOTH]
    + [IsNull("x", no) for no in BOTH],
    ids=condition_text,
)
def test_a_condition_on_numbers_selects_what_its_text_selects_in_sql(condition):
    assert condition.holds(np.array(NUMBERS, dtype=float)).tolist() == selected_by_sqlite(condition, NUMBERS)


@pytest.mark.parametrize(
    "condition",
    [OneOf("x", values, no, null) for values in (("o'b",), ("a", "z")) for no in BOTH for null in BOTH]
    + [IsNull("x", no) for no in BOTH],
    ids=condition_text,
)
def test_a_condition_on_text_selects_what_its_text_selects_in_sql(condition):
    cells = Categories(np.array([2, 0, 1, -1], dtype=np.int32), ("o'b", "c", "a"))
    assert condition.holds(cells).tolist() == selected_by_sqlite(condition, WORDS)


def test_float32_compares_as_float64():
    assert Range("x", above=0.1).holds(np.array([0.1], dtype=np.float32))[0]  # it is 0.10000000149


def test_an_interval_counts_two_and_or_null_is_free():
    conditions = (Range("x", 1, 2, True), Range("x", 1), OneOf("x", ("a", "b")), IsNull("x"))
    assert [condition.size for condition in conditions] == [2, 1, 1, 1]
