import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import chi2_contingency

from rapidrules import DecisionSetClassifier, DecisionSetRegressor
from rapidrules.report.breakdown import read_breakdown
from rapidrules.report.drift import _Change, evidence, find_drift
from rapidrules.tallying import tally_of


def sample(seed, n_rows=2000, shift=0.0, flip=False, amounts=False):
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, n_rows))
    risk = np.where(a + shift > 0.8, 0.4 if flip else 0.9, np.where(b > 1, 0.8, 0.1))
    y = risk + rng.normal(0, 0.3, n_rows) if amounts else rng.random(n_rows) < risk
    return pa.table({"a": a + shift, "b": b, "c": c, "y": y})


def drift(rules, table, weight=None):
    return find_drift(rules.model, tally_of(rules.model, table, "y", weight))


@pytest.mark.parametrize("amounts", [False, True])
def test_a_fresh_sample_seldom_flags_a_rule(amounts):
    learner, flagged = DecisionSetRegressor() if amounts else DecisionSetClassifier(), 0
    for seed in range(30):
        rules = learner.fit(sample(seed, 600, amounts=amounts), "y").ruleset_
        found = drift(rules, sample(100 + seed, amounts=amounts))
        flagged += any(rule.coverage_flagged or rule.precision_flagged for rule in found)
    assert flagged <= 3


def test_a_shifted_column_flags_the_rules_that_use_it_and_no_others():
    rules = DecisionSetClassifier().fit(sample(0), "y").ruleset_
    uses = [any(condition.column == "a" for condition in rule.conditions) for rule in rules.rules]
    assert set(uses) == {True, False}
    for weight in (None, 0.001):
        assert [rule.coverage_flagged for rule in drift(rules, sample(1, shift=0.5), weight)[:-1]] == uses
    assert [rule.precision_flagged for rule in drift(rules, sample(1, flip=True))[:-1]][uses.index(True)]


def test_the_score_is_the_root_of_scipys_g():
    g = chi2_contingency([[30, 70], [90, 110]], correction=False, lambda_="log-likelihood").statistic
    assert _Change(0.3, 0.45, 100, 200).score() == pytest.approx(g**0.5)
    assert evidence(1 + 1 + 2, 1 + 1 + 4) == pytest.approx(16 / 6)


def test_a_breakdown_pools_rare_values_and_bands_numbers():
    found = read_breakdown(pa.array(["south"] * 5 + ["north"] * 5 + ["Ann", None]), "region")
    assert found.values == ("north", "south", "(all others)")
    assert found.codes.tolist() == [1] * 5 + [0] * 5 + [2, -1]
    found = read_breakdown(np.arange(1, 101), "age")
    assert found.values[:2] == ("up to 10", "over 10 to 20")
    assert np.bincount(found.codes).tolist() == [10] * 10
