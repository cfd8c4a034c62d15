import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

from rapidrules import DecisionSetClassifier, DecisionSetRegressor, RulesError, RuleSet
from rapidrules.cli import main

OBJECTIVES = [
    {},
    {"objective": "balanced"},
    {"objective": "f1"},
    {"objective": "auc"},
    {"objective": "recall", "at_alert_rate": 0.1},
    {"objective": "recall", "at_precision": 0.6},
]


def loans(seed, n_rows=3000, shift=-1.5):
    """Risk rises with debt, but for its very top, and falls with age. Age -1 is unknown, and risky."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": rng.normal(size=n_rows), "age": rng.integers(18, 80, n_rows).astype(float)})
    X["other"], X["kind"] = rng.normal(size=n_rows), rng.choice(list("abcd"), n_rows)
    logit = shift + 2 * np.sin(1.3 * X.debt) - (X.age - 50) / 15 + (X.kind == "a") + np.abs(X.other) - 1
    unknown = rng.random(n_rows) < 0.05
    X.loc[unknown, "age"] = -1
    X.loc[rng.random(n_rows) < 0.05, "debt"] = np.nan
    return X, rng.random(n_rows) < np.where(unknown, 0.9, 1 / (1 + np.exp(-logit)))


def fit(X, y, weights=None, **settings):
    return DecisionSetClassifier(**settings).fit(X, y, sample_weight=weights)


@pytest.mark.parametrize("seed", range(24))
def test_every_limit_holds_in_every_model(seed):
    rng, objective = np.random.default_rng(seed), OBJECTIVES[seed % 6]
    X, y = loans(seed, int(rng.integers(800, 4000)))
    weights = rng.integers(1, 4, len(y))
    limits = {
        "max_rules": rng.integers(1, 7),
        "max_length": rng.integers(2, 5),
        "max_conditions": rng.integers(3, 12),
    }
    limits |= {
        "min_support": rng.choice([0, 0.01, 0.03]),
        "min_precision": rng.choice([0, 0.6]) * (seed % 6 != 3),
    }
    model = fit(X, y, weights, monotone={"debt": 1, "age": -1}, special={"age": [-1]}, **limits, **objective)
    assert model.ruleset_.rules
    for rules in (model.ruleset_, *(point.ruleset for point in model.path_)):
        assert len(rules.rules) <= limits["max_rules"]
        assert rules.n_conditions <= limits["max_conditions"]
        for rule in rules.evaluate(X, y, weights).by_rule[:-1]:
            assert rule.support >= limits["min_support"] * weights.sum()
            assert rule.precision >= limits["min_precision"]
        assert all(rule.n_conditions <= limits["max_length"] for rule in rules.rules)
        assert (np.diff(rules.probabilities[:, 1]) <= 0).all()
        for worse in (
            X.assign(debt=X.debt + rng.random(len(X))),
            X.assign(age=X.age.mask(X.age > 30, X.age - 10)),
        ):
            assert (rules.predict_proba(worse)[:, 1] >= rules.predict_proba(X)[:, 1]).all()
            assert (rules.predict(worse) >= rules.predict(X)).all()
        if "at_alert_rate" in objective:
            assert np.average(rules.predict(X), weights=weights) <= 0.1


def test_each_objective_beats_the_others_at_its_own_measure():
    (X, y), (new, truth) = loans(0, 20_000, shift=-4), loans(1, 50_000, shift=-4)
    predicted = {name: fit(X, y, objective=name).predict(new) for name in ("accuracy", "balanced", "f1")}
    measures = {"accuracy": lambda a, b: np.mean(a == b), "balanced": balanced_accuracy_score, "f1": f1_score}
    for name, measure in measures.items():
        assert (
            measure(truth, predicted[name])
            >= max(measure(truth, other) for other in predicted.values()) - 0.003
        )
    assert (
        balanced_accuracy_score(truth, predicted["balanced"])
        > balanced_accuracy_score(truth, predicted["accuracy"]) + 0.03
    )


def test_a_costlier_class_is_predicted_more_often():
    X, y = loans(0)
    rates = [fit(X, y, class_weight={True: cost}).predict(X).mean() for cost in (0.3, 1, 5)]
    assert rates[0] + 0.03 < rates[1] < rates[2] - 0.1


@pytest.mark.parametrize("seed", range(3))
def test_an_operating_point_holds_on_new_rows(seed):
    (X, y), (new, truth) = loans(seed, 10_000), loans(9, 50_000)
    assert 0.04 <= fit(X, y, objective="recall", at_alert_rate=0.05).predict(new).mean() <= 0.055
    assert 0.78 <= truth[fit(X, y, objective="recall", at_precision=0.8).predict(new)].mean() <= 0.86


@pytest.mark.parametrize(
    "limits",
    [
        {"min_precision": 0.99, "min_support": 0.2},
        {"objective": "recall", "at_precision": 0.99, "min_support": 0.2},
    ],
)
def test_a_limit_that_no_rule_meets_is_refused_with_a_best_value_that_one_does(limits):
    X, y = loans(0)
    with pytest.raises(RulesError, match=r"precision 0.99: the best is 0\.\d+") as refusal:
        fit(X, y, **limits)
    best = float(re.findall(r"0\.\d+", str(refusal.value))[-1])
    assert fit(X, y, objective="balanced", min_support=0.2, min_precision=best - 0.05).ruleset_.rules


def test_a_special_code_falls_in_no_range():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"days": rng.choice([-1, 999, *range(40)], 4000), "u": rng.random(4000)})
    y = X.days.between(0, 9) | (X.days == 999)
    rules = fit(X, y, special=[-1, 999]).ruleset_
    assert "(days <= 9 and days != -1)" in str(rules)
    assert "days = 999" in str(rules)
    assert rules.evaluate(X, y).accuracy == RuleSet.from_text(str(rules), X, y).evaluate(X, y).accuracy == 1


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
def test_kept_rules_stay_on_top_as_written_and_the_rest_is_learned(objective):
    X, y = loans(0)
    text = "if other >= 2.25 then true\nif kind = 'd' and age < 20 and age > 0 then false"
    rules, written = (
        fit(X, y, keep=text, max_rules=5, max_conditions=12, **objective).ruleset_,
        RuleSet.from_text(text, X, y),
    )
    for kept, rule in zip(written.rules, rules.rules, strict=False):
        assert (rule.conditions, rule.outcome, rule.support) == (kept.conditions, kept.outcome, kept.support)
    assert 2 < len(rules.rules) <= 5
    assert rules.n_conditions <= 12
    if "at_alert_rate" in objective:
        assert 0.09 < rules.predict(X).mean() <= 0.1


def test_the_regressor_keeps_a_written_number_and_minds_min_support():
    X, _ = loans(0)
    y = 10.0 * (X.kind == "a") + X.other
    rules = DecisionSetRegressor(keep="if age > 70 then 3.5", min_support=0.1).fit(X, y).ruleset_
    assert set(rules.predict(X[X.age > 70])) == {3.5}
    assert len(rules.rules) > 2
    assert min(rule.support for rule in rules.rules[1:]) >= 0.1 * len(y)


def test_the_path_has_a_ready_model_of_each_size_and_the_chosen_one():
    X, y = loans(0)
    model = fit(X, y)
    sizes = [point.ruleset.n_conditions for point in model.path_]
    assert sizes == sorted({point.n_conditions for point in model.path_})
    assert len(sizes) > 2
    assert model.ruleset_ in [point.ruleset for point in model.path_]
    for point in model.path_:
        assert point.score == pytest.approx(point.ruleset.evaluate(*loans(1)).accuracy, abs=0.04)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objective": "recall"}, "exactly one"),
        ({"at_precision": 0.5}, "is for objective 'recall'"),
        ({"monotone": {"dept": 1}}, "did you mean 'debt'"),
        ({"monotone": {"kind": 1}}, "is a category"),
        ({"special": {"age": ["x"]}}, "special code"),
        ({"class_weight": {"maybe": 2}}, "not a class"),
        ({"keep": "if dept > 1 then true"}, "line 1, column 4"),
        ({"keep": "if debt > 1 and age > 3 then true", "max_conditions": 1}, "kept rules alone"),
    ],
)
def test_a_mistake_in_a_setting_is_named(settings, message):
    with pytest.raises(RulesError, match=message):
        fit(*loans(0, 200), **settings)


def test_the_command_line_gives_the_same_rules(tmp_path):
    X, y = loans(0)
    X, y = X.round(3), pd.Series(np.where(y, "bad", "good"), name="loan")
    X.assign(loan=y).to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "kept.txt").write_text("if other > 2.5 then 'bad'")
    options = [
        "--monotone",
        "debt=1,age=-1",
        "--special",
        "age=-1",
        "--class-weight",
        "bad=3",
        "--min-support",
        "0.01",
    ]
    files = ["--keep", tmp_path / "kept.txt", "--out", tmp_path / "m.json", "--path-out", tmp_path]
    assert main(["fit", str(tmp_path / "loans.csv"), "--target", "loan", *options, *map(str, files)]) == 0
    settings = {"monotone": {"debt": 1, "age": -1}, "special": {"age": [-1]}, "class_weight": {"bad": 3}}
    model = fit(X, y, keep="if other > 2.5 then 'bad'", min_support=0.01, **settings)
    assert str(RuleSet.load(tmp_path / "m.json")) == str(model.ruleset_)
    assert len(list(tmp_path.glob("*-conditions.json"))) == len(model.path_)
