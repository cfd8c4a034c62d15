import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rapidrules.coverage.bin_tests import BinTest, merge_tests, shortest_decimal, to_condition
from rapidrules.rules.conditions import OneOf
from tests.made_up import random_conjunctions, random_rows, rows_of


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (6, 7, 6),
        (6, 20, 10),
        (2.0267790952431928, np.inf, 4),
        (0.1234, 0.1299, 0.127),
        (-3.5, 8, 0),
        (-7.2, -6.9, -7),
        (1.1e-6, 2.4e-6, 2e-6),
        (1e15, 1e15 + 1, 1e15),
        (0.1, np.nextafter(0.1, 1), 0.1),
    ],
)
def test_a_threshold_is_the_roundest_number_in_its_gap(low, high, expected):
    assert shortest_decimal(float(low), float(high)) == expected


@settings(max_examples=300)
@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True))
def test_a_threshold_always_splits_its_two_values(pair):
    low, high = sorted(pair)
    assume(high > -np.finfo(np.float64).max)  # no finite number lies below that
    assert low <= shortest_decimal(low, high) < high


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e15])
def test_a_condition_selects_the_rows_of_its_bins(dtype, scale):
    values = (np.random.default_rng(0).normal(size=3000) * scale).astype(dtype)
    (feature,) = rows_of(values[:, None], np.arange(3000) % 2).features
    for low in range(1, feature.n_bins - 9, 37):
        selected = to_condition(BinTest(0, low, low + 7), feature).holds(feature.cells[feature.sources])
        assert (selected == ((feature.bins >= low) & (feature.bins <= low + 7))).all()


def test_a_float32_column_and_its_decimal_text_fall_on_the_same_side():
    typed = np.array([0.1, 0.2, 0.3, 0.7, 0.8, 0.9])
    (feature,) = rows_of(typed.astype(np.float32)[:, None], [0, 1] * 3).features
    for last in range(5):
        condition = to_condition(BinTest(0, 0, last), feature)
        assert condition.holds(typed).sum() == condition.holds(typed.astype(np.float32)).sum() == last + 1


def test_a_value_set_is_written_the_shorter_way():
    (feature,) = rows_of({"c": list("abcabc")}, [0, 1] * 3).features
    assert to_condition(BinTest(0, listed=(0, 1)), feature) == OneOf("c", ("c",), negated=True)
    assert to_condition(BinTest(0, listed=(0, 1), negated=True), feature) == OneOf("c", ("c",))


def test_bounds_on_one_feature_merge():
    tests = [BinTest(0, 3, 9), BinTest(1, listed=(2,)), BinTest(0, 0, 5), BinTest(0, 4, 9)]
    assert merge_tests(tests) == (BinTest(0, 4, 5), BinTest(1, listed=(2,)))


@pytest.mark.parametrize("seed", range(10))
def test_merging_never_changes_what_a_rule_covers(seed):
    rows = random_rows(seed)
    for tests in random_conjunctions(np.random.default_rng(seed), rows, count=30, max_length=4):
        merged = merge_tests(tests)
        assert len(merged) == len({test.feature for test in tests})
        assert (rows.covers([merged]) == rows.covers([tests])).all()
