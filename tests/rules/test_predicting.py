from dataclasses import replace

import numpy as np
import pytest

from rapidrules.rules import predicting
from rapidrules.rules.conditions import Range
from rapidrules.rules.table import Table
from tests.formats.models import CHURN, EVERY_FEATURE, TABLE


@pytest.mark.parametrize("block_rows", [1, 4, 1000])
def test_the_first_rule_that_fires_decides(monkeypatch, block_rows):
    monkeypatch.setattr(predicting, "BLOCK_ROWS", block_rows)
    assert predicting.deciding_rules(CHURN, TABLE).tolist() == [0, 1, 2, 3, 3, 0]


def test_without_rules_the_default_decides_every_row():
    model = replace(CHURN, rules=())
    assert predicting.deciding_rules(model, Table(2, {})).tolist() == [0, 0]
    assert predicting.firing_patterns(model, Table(2, {}))[0].shape == (0, 1)


def test_three_hundred_rules_fire_as_they_do_row_by_row(monkeypatch):
    monkeypatch.setattr(predicting, "BLOCK_ROWS", 128)
    values = np.random.default_rng(0).uniform(0, 320, 500)
    rules = tuple(replace(CHURN.default, conditions=(Range("tenure", low, low + 3),)) for low in range(300))
    model, table = replace(CHURN, rules=rules), Table(500, {"tenure": values})
    expected = [tuple(low for low in range(300) if low < value <= low + 3) for value in values]

    patterns, pattern_of_row = predicting.firing_patterns(model, table)
    assert [tuple(patterns[:, index].nonzero()[0]) for index in pattern_of_row] == expected
    assert patterns.shape[1] == len(set(expected))
    assert predicting.deciding_rules(model, table).tolist() == [min(fired, default=300) for fired in expected]


def test_the_reported_probability_is_of_pos_label_or_else_of_the_outcome():
    assert predicting.reported_probabilities(CHURN).tolist() == [0.75, 0.6, 0.3, 0.2]
    assert predicting.reported_probabilities(EVERY_FEATURE).tolist() == [0.5, 0.75, 0.9]
