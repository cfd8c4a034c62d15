from dataclasses import replace

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import chi2_contingency

from rapidrules import DecisionSetClassifier, DecisionSetRegressor, RuleSet
from rapidrules.report.breakdown import read_breakdown
from rapidrules.report.drift import _Change, evidence, find_column_drift, find_drift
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
        flagged += any(rule.flagged for rule in found)
    assert flagged <= 3


def test_a_shifted_column_flags_the_rules_that_use_it_and_no_others():
    rules = DecisionSetClassifier().fit(sample(0), "y").ruleset_
    uses = [any(condition.column == "a" for condition in rule.conditions) for rule in rules.rules]
    assert set(uses) == {True, False}
    for weight in (None, 0.001):
        assert [rule.coverage_flagged for rule in drift(rules, sample(1, shift=0.5), weight)[:-1]] == uses
    assert [rule.precision_flagged for rule in drift(rules, sample(1, flip=True))[:-1]][uses.index(True)]


@pytest.mark.parametrize("weight", [1 / 2000, 1000])
@pytest.mark.parametrize("made", ["fitted", "sampled", "written", "written in an engine"])
def test_the_scale_of_the_weights_makes_no_difference(made, weight):
    def model(weight):
        table = sample(0).append_column("w", pa.array(np.full(2000, weight)))
        if made.startswith("written"):
            table = table if made == "written" else duckdb.from_arrow(table)
            return RuleSet.from_text("if a > 0.8 then true", table, "y", "w")
        learner = DecisionSetClassifier(row_budget=1000 if made == "sampled" else None)
        return RuleSet.from_json(learner.fit(table, "y", "w").ruleset_.to_json())

    plain, scaled = model(1), model(weight)
    for shift, is_flagged in (0, False), (0.5, True):
        for now in (None, 1 / 50_000):
            later = sample(1, 50_000, shift)
            flags = [[rule.flagged for rule in drift(rules, later, now)] for rules in (plain, scaled)]
            assert (flags[0], any(flags[0])) == (flags[1], is_flagged)


SMALL_RULES = """
if a > 2 and b > 1.5 then true
if a > -0.25 and a <= 0.75 and c > 2 then true
if b > 2 and c > 1 then true
"""


def test_small_rules_are_flagged_through_the_column_that_moved():
    before, now = sample(0), sample(1, shift=0.5)
    rules = RuleSet.from_text(SMALL_RULES, before, "y")
    found = drift(rules, now)
    assert not any(rule.coverage_flagged or rule.precision_flagged for rule in found[:-1])
    # The shift leaves the share of the second rule's interval as it was.
    assert [rule.moved_columns for rule in found] == [("a",), ("a",), (), ()]
    column = find_column_drift(rules.model, tally_of(rules.model, now))["a"]
    assert [column.before, column.now] == [np.mean(rows["a"].to_numpy() > 2) for rows in (before, now)]


def test_a_model_without_the_counts_of_its_conditions_is_judged_by_its_rules_alone():
    model = RuleSet.from_text(SMALL_RULES, sample(0), "y").model
    rules = RuleSet(replace(model, rules=tuple(replace(rule, passing=()) for rule in model.rules)))
    now = sample(1, shift=0.5)
    assert not any(rule.flagged for rule in drift(rules, now)[:-1])
    assert "has moved" not in rules.report(now)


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
