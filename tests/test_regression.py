import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from rapidrules import DecisionSetRegressor, RulesError, RuleSet
from rapidrules.cli import main


def claims(n_rows=3000, noise=1.0, seed=0):
    """10, but 14 for the young in a city, and 5 for other vans."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(18, 80, n_rows), "km": rng.random(n_rows)})
    X["area"], X["car"] = (
        rng.choice(["city", "town", "farm"], n_rows),
        rng.choice(["van", "small", "big"], n_rows),
    )
    truth = np.select([(X.age <= 35) & (X.area == "city"), X.car == "van"], [14.0, 5.0], 10.0)
    return X, truth + noise * rng.normal(size=n_rows)


def rules_of(X, y, weights=None, **settings):
    return DecisionSetRegressor(**settings).fit(X, y, sample_weight=weights).ruleset_


def logic(rules):
    assert rules.rules
    return [rule.conditions for rule in rules.rules]


@pytest.mark.parametrize("n_rows", [1500, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_a_planted_function_is_recovered(seed, n_rows):
    rules = rules_of(*claims(n_rows, seed=seed))
    assert [{c.column for c in conditions} for conditions in logic(rules)[:2]] == [{"age", "area"}, {"car"}]
    assert rules.n_conditions <= 3 + (n_rows < 2000)  # one fold of few rows may let a chance split by
    assert rules.evaluate(*claims(noise=0, seed=9)).rmse < 0.15


def test_each_rule_predicts_the_mean_of_the_rows_that_it_decides():
    X, y = claims()
    weights = 1.0 + np.arange(len(y)) % 3
    rules = rules_of(X, y, weights)
    explained = rules.explain(X)
    for number, rule in enumerate((rules.default, *rules.rules)):
        own = (explained["rule"] == number).to_numpy()
        mean = np.average(y[own], weights=weights[own])
        spread = np.average((y[own] - mean) ** 2, weights=weights[own]) ** 0.5
        assert (rule.outcome, rule.spread, rule.decided) == pytest.approx((mean, spread, weights[own].sum()))
        assert set(explained["prediction"][own]) == {rule.outcome}
        assert f" {rule.outcome} " in str(rules)
    assert "else if" in str(rules)
    assert RuleSet.from_json(rules.to_json()) == rules
    assert rules.to_frame()["spread"].iloc[-1] == rules.default.spread
    with pytest.raises(RulesError, match="no probabilities"):
        rules.predict_proba(X)


def test_evaluate_agrees_with_scikit_learn():
    rules, (X, y) = rules_of(*claims()), claims(seed=1)
    weights = np.random.default_rng(0).random(len(y))
    scores = (metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error)
    found = rules.evaluate(X, y, weights)
    assert (found.r2, found.rmse, found.mae) == pytest.approx(
        [s(y, rules.predict(X), sample_weight=weights) for s in scores]
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1, 1e12), (1, 1e-9)])
def test_the_targets_scale_and_shift_leave_the_rules_alone(shared_table, scale, shift):
    for X, y in claims(), shared_table("concrete"):
        assert logic(rules_of(X, y * scale + shift)) == logic(rules_of(X, y))


def test_a_few_huge_outliers_do_not_take_the_rules():
    X, y = claims()
    y[:5] = 1e7
    rules = rules_of(X, y)
    assert "outliers (5)" in rules.notes[0]
    assert {condition.column for conditions in logic(rules) for condition in conditions} == {
        "age",
        "area",
        "car",
    }


def test_a_target_of_text_is_refused():
    X, _ = claims(500)
    with pytest.raises(RulesError, match="numbers"):
        rules_of(X, X.area)


def test_the_command_line_picks_regression_says_so_and_can_be_overruled(tmp_path, capsys):
    X, y = claims(600)
    data, model = str(tmp_path / "claims.csv"), str(tmp_path / "model.json")
    X.assign(cost=y.round(2), band=(y // 4).astype(int)).to_csv(data, index=False)
    assert main(["fit", data, "--target", "cost", "--ignore", "band", "--out", model]) == 0
    assert "this is regression" in capsys.readouterr().err
    assert main(["evaluate", model, data, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["r2"] > 0.8
    assert main(["predict", model, data]) == 0
    assert capsys.readouterr().out.replace('"', "").startswith("prediction,spread,rule\n")
    for task, is_regression in ([], False), (["--task", "regression"], True):
        assert main(["fit", data, "--target", "band", "--ignore", "cost", *task]) == 0
        assert ("spread" in capsys.readouterr().out) == is_regression
    assert main(["fit", data, "--target", "cost", "--task", "classification"]) == 1
    assert main(["fit", data, "--target", "cost", "--task", "regression", "--learner", "rapid"]) == 1
