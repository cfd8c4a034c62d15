"""The benchmarks' arithmetic, against values worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from benchmarks.learner import Outcome
from benchmarks.peers import c50, jrip, trees
from benchmarks.scores import score
from benchmarks.summary import against
from benchmarks.usage import Usage


def test_two_classes_are_scored_on_the_positive_one():
    risk = np.array([0.15, 0.15, 0.15, 0.95, 0.95])
    outcome = Outcome(list("nnnyy"), pd.DataFrame({"y": risk, "n": 1 - risk}), Usage(0))
    assert score(pd.Series(list("nnyny")), outcome) == pytest.approx(
        {"accuracy": 60, "auc": 3.5 / 6, "calibration_error": (0.55 + 0.9) / 5}
    )


def test_more_classes_are_scored_on_the_predicted_one_even_if_training_missed_a_class():
    probabilities = pd.DataFrame({"a": [0.75, 0.05, 0.75], "b": [0.25, 0.95, 0.25]})
    assert score(pd.Series(list("abc")), Outcome(list("aba"), probabilities, Usage(0))) == pytest.approx(
        {"accuracy": 200 / 3, "auc": (0.75 + 1 + 0.5) / 3, "calibration_error": (0.5 + 0.05) / 3}
    )


def test_ratios_are_geometric_over_shared_tables_and_no_conditions_count_as_one():
    results = pd.DataFrame(
        [
            ("a", "peer", 1, 90, 4, 1),
            ("b", "peer", 1, 80, 16, 1),
            ("a", "us", 1, 91, 0, 2),
            ("b", "us", 1, 77, 1, 8),
            ("c", "us", 1, 10, 99, 99),
        ],
        columns=["table", "learner", "threads", "accuracy", "conditions", "seconds"],
    )
    [row] = against(results, "peer").itertuples()
    assert (row.tables, row.accuracy_gap, row.worst_table, row.worst_gap) == (2, -1, "b", -3)
    assert (row.size_ratio, row.time_ratio) == pytest.approx((1 / 8, 4))


def test_sizes_are_read_from_what_the_programs_print():
    assert c50.size('rules="2" default="v0"\nconds="2" cover="9"\ntype="1"\ntype="2"\nconds="1"\n') == (2, 3)
    printed = "(x1 >= 2) and (x1 <= 5) => y=v1 (9.0/1.0)\n(x0 = v2) => y=v1 (4.0/0.0)\n => y=v0 (7.0/2.0)\n"
    assert jrip.size(printed) == (2, 3)


def test_a_tree_is_sized_as_rules_with_a_default():
    # x <= 0.5 and x > 2.5 are class 0, with two conditions in all; the interval between has two as well.
    tree = DecisionTreeClassifier().fit([[0], [1], [2], [3]], [0, 1, 1, 0])
    assert trees.size(tree)[1] == 2
