from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rapidrules.formats.literals import label_text, name_text, number_text
from rapidrules.formats.text import model_text, rows_text
from rapidrules.rules.conditions import OneOf
from tests.formats.models import CHURN, EVERY_FEATURE


def test_a_set_prints_aligned_with_all_that_each_rule_covers():
    assert model_text(CHURN).splitlines() == [
        "if contract = 'monthly' and tenure <= 6 then 'yes'   -- 612 rows, 74% right",
        "if (charges > 95 or charges is null)    then 'yes'   -- 288 rows, 61% right",
        "if tenure > 3 and tenure <= 5           then 'no'    -- 90 rows, 60% right",
        "otherwise 'no'                                       -- 4,790 rows, 83% right",
    ]


def test_a_list_prints_else_if_with_what_each_rule_decides():
    second = model_text(replace(CHURN, form="list")).splitlines()[1]
    assert second == "else if (charges > 95 or charges is null) then 'yes'   -- 200 rows, 55% right"


def test_notes_and_a_cut_short_search_lead_as_comments_of_one_line():
    lines = model_text(replace(EVERY_FEATURE, notes=("two\nlines\x1b",))).splitlines()
    assert lines[0].startswith("-- Cut short")
    assert lines[1] == r"-- two\nlines\x1b"


def test_a_very_long_rule_does_not_pad_the_others():
    long = replace(CHURN.rules[0], conditions=(OneOf("contract", ("x" * 200,)),))
    assert (
        model_text(replace(CHURN, rules=(long, *CHURN.rules))).splitlines()[1:]
        == model_text(CHURN).splitlines()
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("age2", "age2"),
        ("And", '"And"'),
        ("2x", '"2x"'),
        ("a > b", '"a > b"'),
        ('a"b', '"a""b"'),
        ("âge", '"âge"'),
        ("", '""'),
        ("a\n", r'U&"a\000A"'),
    ],
)
def test_a_name_is_quoted_unless_it_is_plain(name, text):
    assert name_text(name) == text


@pytest.mark.parametrize(
    ("label", "text"),
    [
        (True, "true"),
        (-1, "-1"),
        (1.0, "1.0"),
        ("1", "'1'"),
        ("o'brien", "'o''brien'"),
        ("back\\slash", r"'back\slash'"),
        ("\\\x1b\u202e\U000e0001", r"U&'\\\001B\202E\+0E0001'"),
    ],
)
def test_a_label_shows_its_type_and_hides_nothing(label, text):
    assert label_text(label) == text


@given(st.floats(allow_nan=False))
def test_a_threshold_reads_back_exactly(number):
    assert float(number_text(number)) == number
    assert not number_text(number).endswith(".0")


def test_small_weights_do_not_print_as_no_rows():
    assert list(map(rows_text, (1, 0.612, 12345.6))) == ["1 row", "0.612 rows", "12,346 rows"]
