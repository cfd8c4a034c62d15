import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from rapidrules.errors import RulesError
from rapidrules.rules import evaluation, predicting
from rapidrules.rules.evaluation import auc_from_tally, count_text, share_text
from rapidrules.rules.tally import tally_rows
from tests.formats.models import CHURN, TABLE

LABELS = np.array([1, 0, 0, 0, 1, 1])  # predicted: 1, 1, 0, 0, 0, 1


def evaluate(model, *rows):
    return evaluation.evaluate(model, tally_rows(model, *rows))


@pytest.mark.parametrize("seed", range(20))
def test_auc_is_scikit_learns_with_ties_weights_and_an_absent_class(seed):
    rng = np.random.default_rng(seed)
    tally = rng.random((9, 4)) * (rng.random((9, 4)) < 0.7)
    tally[:, 2] = 0
    probabilities = rng.integers(0, 4, (9, 4)) / 4
    group, label = tally.nonzero()
    by_class = [
        roc_auc_score(label == c, probabilities[group, c], sample_weight=tally[group, label])
        for c in (0, 1, 3)
    ]
    assert auc_from_tally(tally, probabilities) == pytest.approx(np.mean(by_class))


def test_auc_is_a_half_for_one_group_and_nan_for_one_class():
    assert auc_from_tally(np.array([[3, 4]]), np.array([[0.4, 0.6]])) == 0.5
    assert math.isnan(auc_from_tally(np.array([[3, 0], [2, 0]]), np.eye(2)))


def test_every_figure_matches_a_count_by_hand(monkeypatch):
    monkeypatch.setattr(predicting, "BLOCK_ROWS", 4)
    figures = dict(evaluate(CHURN, TABLE, LABELS))
    by_rule = [
        (r.rule, r.support, r.precision, r.decided, r.decided_precision) for r in figures.pop("by_rule")
    ]
    assert by_rule == [(1, 2, 1, 2, 1), (2, 2, 0.5, 1, 0), (3, 2, 0.5, 1, 1), (0, 2, 0.5, 2, 0.5)]
    assert figures == pytest.approx(
        {
            "n_rows": 6,
            "accuracy": 4 / 6,
            "baseline": 3 / 6,
            "auc": 6.5 / 9,
            "f1": 2 / 3,
            "fraction_overlap": 1 / 6,
            "fraction_uncovered": 2 / 6,
            "mean_rule_length": 5 / 3,
            "n_rules": 3,
            "fraction_classes": 1,
            "n_conditions": 5,
        }
    )


def test_weights_count_as_rows():
    result = evaluate(CHURN, TABLE, LABELS, np.array([3.0, 1, 1, 0, 1, 2]))
    assert (result.n_rows, result.accuracy, result.baseline) == (8, 6 / 8, 6 / 8)
    assert (result.fraction_overlap, result.fraction_uncovered) == (3 / 8, 1 / 8)


def test_without_pos_label_f1_is_the_mean_over_classes_and_an_unknown_label_is_always_wrong():
    labels = np.array([1, 0, 0, 2, 1, 1])
    result = evaluate(replace(CHURN, pos_label=None), TABLE, labels)
    assert result.f1 == pytest.approx(f1_score(labels, [1, 1, 0, 0, 0, 1], average="macro"))
    assert result.accuracy == 3 / 6


def test_a_model_without_rules_covers_nothing():
    result = evaluate(replace(CHURN, rules=()), TABLE, LABELS)
    assert (result.auc, result.f1, result.fraction_uncovered, result.fraction_classes) == (0.5, 0, 1, 0)


def test_rows_of_no_weight_cannot_be_evaluated():
    with pytest.raises(RulesError, match="no rows"):
        evaluate(CHURN, TABLE, LABELS, np.zeros(6))


def test_it_reads_by_key_and_prints_as_tables():
    result = evaluate(CHURN, TABLE, LABELS)
    assert result["accuracy"] == result.accuracy
    with pytest.raises(KeyError):
        result["keys"]
    lines = [line.split() for line in str(result).splitlines()]
    assert ["accuracy", "0.6667"] in lines
    assert lines[-1] == ["0", "'no'", "2", "0.5000", "2", "0.5000"]


@pytest.mark.parametrize(
    ("share", "whole", "tenths"),
    [
        (1, "100%", "100.0%"),
        (0.9996, ">99%", ">99.9%"),
        (0.996, ">99%", "99.6%"),
        (0.994, "99%", "99.4%"),
        (0.004, "<1%", "0.4%"),
        (1e-9, "<1%", "<0.1%"),
        (0, "0%", "0.0%"),
    ],
)
def test_only_all_is_100_percent_and_only_none_is_0(share, whole, tenths):
    assert (share_text(share), share_text(share, 1)) == (whole, tenths)


def test_a_vast_count_is_not_written_out():
    assert [count_text(count) for count in (1234.2, 4.98e301)] == ["1,234", "4.98e+301"]
