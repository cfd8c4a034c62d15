"""The training rows that pass each condition, against a count of the condition alone as a rule."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rapidrules import DecisionSetClassifier, DecisionSetRegressor, RuleSet
from rapidrules.tallying import tally_of

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")


def mixed_rows(n_rows=3000):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "x": rng.choice([np.nan, -1, *range(20)], n_rows),
            "town": rng.choice(np.array([None, *"abcdefgh"]), n_rows),
            "size": pd.Categorical(rng.choice(list("SML"), n_rows), list("SML"), ordered=True),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 90, n_rows), "D"),
        }
    )
    first = ~rows.x.between(-1, 12) & rows.town.notna() & (rows.town != "a")
    second = (rows["size"] > "S") & (rows.day > "2020-03-01") & (rows.x < 9)
    third = rows.town.isna() & (rows.x == -1)
    return rows, (first | second | third).astype(int), rng.exponential(size=n_rows)


X, Y, WEIGHTS = mixed_rows()


def assert_passing_is_exact(rules):
    assert any(len(rule.conditions) > 1 for rule in rules.rules)
    for rule in rules.rules:
        alone = (replace(rules.model, rules=(replace(rule, conditions=(own,)),)) for own in rule.conditions)
        expected = [WEIGHTS[RuleSet(model).deciding_rules(X) == 0].sum() for model in alone]
        assert rule.passing == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("budget", [None, 1000])
def test_every_learner_counts_them_on_all_the_rows(estimator, budget):
    rules = estimator.set_params(row_budget=budget).fit(X, Y, WEIGHTS).ruleset_
    assert rules.searched == ("sample" if budget else "rows")
    assert_passing_is_exact(rules)


@pytest.mark.parametrize("learner", [DecisionSetClassifier, DecisionSetRegressor])
def test_kept_rules_and_special_codes_are_counted(learner):
    model = learner(keep="if town = 'b' and x > 14 then 1", special={"x": [-1]})
    assert_passing_is_exact(model.fit(X, Y, WEIGHTS).ruleset_)


def test_written_rules_are_counted_and_stored():
    rules = RuleSet.from_text("if x > 3 and town is null then 1", X, Y, WEIGHTS)
    expected = WEIGHTS[X.x > 3].sum(), WEIGHTS[X.town.isna()].sum()
    assert RuleSet.from_json(rules.to_json()).rules[0].passing == pytest.approx(expected)
    assert tally_of(rules.model, X, Y, by_condition=False).passing == {}
