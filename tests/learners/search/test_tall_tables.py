import numpy as np
import pandas as pd
import pytest

from rapidrules import DecisionSetClassifier

N_ROWS = 300_000
COMMON = [{"a >": 0.713, "b <=": 0.41}, {"c >": 0.87}]
THREE_TAILS = {"d >": 0.9, "e <=": 0.1, "f >": 0.9}


def planted(rules, outcomes, noise=0.05):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((N_ROWS, 8)), columns=list("abcdefgh"))
    y, n_classes = np.zeros(N_ROWS, int), max(outcomes) + 1
    for rule, outcome in zip(rules, outcomes, strict=True):
        y[X.eval(" and ".join(f"{test} {bound}" for test, bound in rule.items())) & (y == 0)] = outcome
    return X, (y + (rng.random(N_ROWS) < noise) * rng.integers(1, n_classes, N_ROWS)) % n_classes


def assert_learns(expected, X, y, **settings):
    found = [
        {
            f"{condition.column} {sign}": bound
            for condition in rule.conditions
            for sign, bound in ((">", condition.above), ("<=", condition.at_most))
            if bound is not None
        }
        for rule in DecisionSetClassifier(**settings).fit(X, y).ruleset_.rules
    ]
    assert sorted(found, key=sorted) == [pytest.approx(rule, abs=0.004) for rule in expected]


@pytest.mark.parametrize("outcome", [1, 2], ids=["same class", "own class"])
@pytest.mark.parametrize("rare", [{"d >": 0.9993}, {"d >": 0.98, "e <=": 0.035}, THREE_TAILS])
def test_a_rare_rule_is_recovered_beside_common_ones(rare, outcome):
    assert_learns([*COMMON, rare], *planted([*COMMON, rare], [1, 1, outcome]))


def test_noise_is_not_taken_for_a_rare_rule():
    assert_learns(COMMON, *planted(COMMON, [1, 1], noise=0.2))


def test_rules_that_cover_most_rows_are_not_learned_inside_out():
    rules = [{"a >": 0.4, "b <=": 0.6}, {"c >": 0.5, "g >": 0.3}, THREE_TAILS]
    assert_learns(rules, *planted(rules, [1, 1, 1], noise=0.02))


@pytest.mark.parametrize("settings", [{"size": "small"}, {"max_rules": 2}, {"max_conditions": 3}])
def test_a_rare_rule_gives_way_to_a_small_size_or_a_cap(settings):
    assert_learns(COMMON, *planted([*COMMON, THREE_TAILS], [1, 1, 1]), **settings)
