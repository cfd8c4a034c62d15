import numpy as np
import pandas as pd
import pytest

from rapidrules import DecisionSetClassifier
from rapidrules.fitting import fit_rules
from rapidrules.preparing import Prepared
from rapidrules.rules.conditions import IsNull, OneOf, Range
from rapidrules.run import Run
from rapidrules.settings import DecisionSetSettings
from rapidrules.tables.training import training_table
from tests.made_up import random_columns, random_labels


def rules_of(X, y, **settings):
    return DecisionSetClassifier(**settings).fit(X, y).ruleset_


def planted(seed, n_rows, noise):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 8)), columns=list("abcdefgh"))
    X["kind"] = rng.choice(list("pqrstuvw"), n_rows)
    truth = ((X.a > 0.7) & (X.b <= 0.4)) | ((X.c > 0.8) & X.kind.isin(["p", "s", "t"]))
    return X, truth ^ (rng.random(n_rows) < noise)


@pytest.mark.parametrize("seed", range(3))
def test_tic_tac_toe_gives_its_eight_lines(shared_table, seed):
    X, y = shared_table("tic_tac_toe")
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    expected = {frozenset(OneOf(X.columns[square], ("x",)) for square in line) for line in lines}
    assert {frozenset(rule.conditions) for rule in rules_of(X, y, random_state=seed).rules} == expected


@pytest.mark.parametrize("n_rows", [2000, 20_000])
@pytest.mark.parametrize("seed", range(4))
def test_planted_rules_are_recovered_under_label_noise(seed, n_rows):
    rules = rules_of(*planted(seed, n_rows, noise=0.1))
    assert sorted(sorted(c.column for c in rule.conditions) for rule in rules.rules) == [
        ["a", "b"],
        ["c", "kind"],
    ]
    assert rules.evaluate(*planted(99, 20_000, noise=0)).accuracy > 0.985


@pytest.mark.parametrize("n_columns", [90, 600])
def test_planted_rules_are_found_among_many_useless_columns(n_columns):
    rng = np.random.default_rng(0)
    X, new = rng.random((2, 1500, n_columns))

    def truth(X):
        return ((X[:, 0] > 0.7) & (X[:, 1] < 0.4)) | (X[:, 2] > 0.9)

    assert rules_of(X, truth(X) ^ (rng.random(1500) < 0.1)).evaluate(new, truth(new)).accuracy > 0.98


@pytest.mark.parametrize("n_rows", [100, 3000])
def test_noise_gives_no_rules_in_nine_runs_of_ten(n_rows):
    assert sum(not rules_of(*planted(seed, n_rows, noise=0.5)).rules for seed in range(20)) >= 18


def test_intervals_value_sets_and_missing_values_are_all_found():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"n": rng.integers(0, 20, 4000), "c": rng.choice(list("abcdefghij"), 4000)})
    X["gap"] = np.where(rng.random(4000) < 0.1, np.nan, rng.random(4000))
    y = (X.n.between(5, 8) & X.c.isin(list("bdg"))) | X.gap.isna()
    expected = {frozenset([Range("n", 4, 8), OneOf("c", tuple("bdg"))]), frozenset([IsNull("gap")])}
    assert {frozenset(rule.conditions) for rule in rules_of(X, y).rules} == expected


def test_fraud_in_the_top_half_percent_of_an_amount_is_found():
    X = pd.DataFrame(np.random.default_rng(0).lognormal(size=(30_000, 3)), columns=["amount", "u", "v"])
    y = X.amount > X.amount.quantile(0.995)
    rules = rules_of(X, y)
    assert rules.n_conditions == 1
    assert rules.evaluate(X, y).f1 > 0.9


def test_fraud_at_one_of_500_merchants_is_found():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"merchant": [f"m{i}" for i in rng.integers(500, size=30_000)], "u": rng.random(30_000)})
    (rule,) = rules_of(X, (X.merchant == "m77") & (rng.random(30_000) < 0.9)).rules
    assert rule.conditions == (OneOf("merchant", ("m77",)),)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_that_no_rule_can_name_gets_calibrated_segments_and_a_reason(seed):
    X, risky = planted(seed, 30_000, noise=0)
    rules = rules_of(X, np.random.default_rng(seed + 10).random(len(X)) < np.where(risky, 0.09, 0.005))
    assert "risk segments" in rules.notes[0]
    assert "chance of true" in str(rules).lower()
    risk = rules.predict_proba(X)[:, 1]
    assert (risk[risky].mean(), risk[~risky].mean()) == pytest.approx((0.09, 0.005), rel=0.25)


@pytest.mark.parametrize("seed", range(16))
def test_caps_hold_in_the_final_model(seed):
    rng = np.random.default_rng(seed)
    columns = random_columns(rng, 500)
    y = np.where(np.array(columns["level"]) == 2, 3, random_labels(rng, columns, n_classes=3))
    caps = {name: int(rng.integers(1, 5)) for name in ("max_rules", "max_length", "max_conditions")}
    rules = rules_of(columns, y, objective=("accuracy", "auc")[seed % 2], size="large", **caps)
    assert 1 <= len(rules.rules) <= caps["max_rules"]
    assert max(rule.n_conditions for rule in rules.rules) <= caps["max_length"]
    assert rules.n_conditions <= caps["max_conditions"]


def test_size_shifts_the_trade(shared_table):
    X, y = shared_table("spambase")
    small, medium, large = (rules_of(X, y, size=size).n_conditions for size in ("small", "medium", "large"))
    assert small < medium < large


@pytest.mark.parametrize("n_stages", [4, 6])
def test_an_interrupted_search_gives_its_best_rules_so_far(n_stages):
    X, y = planted(0, 20_000, noise=0.1)
    stages, run = [], Run()

    def interrupt_in_time(stage, *_):
        stages.extend([] if stage.startswith("Compiling") else [stage])
        if len(stages) == n_stages:
            run.interrupted.set()

    run.progress = interrupt_in_time
    model = fit_rules(Prepared(training_table(X, y), 0), DecisionSetSettings(), run).model
    assert model.cut_short
    assert sum(rule.decided * rule.decided_precision for rule in (*model.rules, model.default)) > 0.88 * len(
        y
    )
