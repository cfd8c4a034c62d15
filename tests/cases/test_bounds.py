"""Bounds on a model's size, on support, on memory and on time."""

import signal
import tracemalloc

import numpy as np
import pytest
from sklearn.base import is_regressor

from rapidrules import RuleSet, fitting
from rapidrules.cli import main

miners = pytest.mark.only(estimators=("RAPIDClassifier", "IDSClassifier"), slow=True)


def tangle(setup):
    """A table that takes many rules, and long ones."""
    rng = np.random.default_rng(0)
    X = rng.integers(6, size=(1200, 5))
    X[:, 4] = np.abs(X[:, 4] - 2)
    return X, setup.target(np.abs(X[:, 0] - 2.5) + X[:, 1:].sum(axis=1) / 2 + rng.normal(0, 0.3, 1200) > 6)


@miners
def test_support_exactly_at_the_minimum_is_frequent(setup):
    # Support is a share of the class for RAPID, and of all rows for IDS. 'p' has 0.28 of both.
    X, y = {"x": ["p"] * 7 + ["q"] * 18 + ["p"] * 7 + ["r"] * 18}, ["a"] * 25 + ["b"] * 25
    at, above = (setup.fit(X, y, min_support=share).n_candidates_ for share in (0.28, 0.29))
    assert at > above


@pytest.mark.only(slow=True)
@pytest.mark.parametrize("max_length", [1, 3])
def test_rules_are_short_distinct_and_needed(setup, max_length):
    X, y = tangle(setup)
    rules = setup.fit(X, y, max_length=max_length).ruleset_
    assert 0 < len({frozenset(rule.conditions) for rule in rules.rules}) == len(rules.rules)
    assert set(rules.deciding_rules(setup.frame(X))) >= set(range(len(rules.rules)))
    for rule in rules.rules:
        assert rule.n_conditions <= max_length
        for side in ("above", "at_most"):
            bounded = [c.column for c in rule.conditions if getattr(c, side, None) is not None]
            assert len(bounded) == len(set(bounded))


@pytest.mark.only(estimators=("DecisionSetClassifier", "DecisionSetRegressor"))
def test_caps_on_rules_and_conditions_hold(setup):
    X, y = tangle(setup)
    free = setup.fit(X, y).ruleset_
    assert 0 < len(setup.fit(X, y, max_rules=2).ruleset_.rules) <= 2 < len(free.rules)
    assert 0 < setup.fit(X, y, max_conditions=5).ruleset_.n_conditions <= 5 < free.n_conditions


@miners
def test_a_wide_table_at_low_support_stays_in_memory_and_says_what_it_left_out(setup):
    X = np.random.default_rng(0).integers(2, size=(300, 60))
    tracemalloc.start()
    try:
        model = setup.fit(X, X[:, 0] & X[:, 1], min_support=0.01, n_trials=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1e9
    assert any("left out" in note for note in model.ruleset_.notes)
    setup.assert_predicts(model, X, X[:, 0] & X[:, 1])


def test_a_time_limit_gives_a_model_marked_as_cut_short(setup):
    X, y = setup.customers()
    model = setup.fit(X, y, time_limit=1e-9)
    assert model.ruleset_.cut_short
    assert "Cut short" in str(model.ruleset_)
    assert model.score(setup.frame(X), y) >= (-1e-3 if is_regressor(model) else np.mean(y == "no"))
    assert not setup.fit(X, y, time_limit=3600).ruleset_.cut_short


@pytest.mark.only(frames=["object"])
def test_ctrl_c_keeps_the_best_model_so_far(setup, tmp_path, monkeypatch, request):
    def interrupted_when_done(*arguments, estimate=fitting.estimate):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        return estimate(*arguments)

    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    monkeypatch.setattr(fitting, "estimate", interrupted_when_done)  # between the trial fit and the final one
    X, y = setup.customers()
    X.assign(y=y).to_csv(data := tmp_path / "data.csv", index=False)
    options = {"learner": setup.estimator.learner, "target": "y", "out": tmp_path / "model.json"}
    options |= {k: v for k, v in setup.estimator.get_params().items() if k in ("engine", "n_trials")}
    assert main(["fit", str(data), *(f"--{k.replace('_', '-')}={v}" for k, v in options.items())]) == 0
    rules = RuleSet.load(options["out"])
    assert rules.cut_short
    setup.assert_predicts(rules, X, y)


@pytest.mark.only(frames=["numpy"])
def test_a_planted_rule_is_found_among_hundreds_of_columns(setup):
    X = np.random.default_rng(0).integers(12, size=(1200, 300))
    y = setup.target((X[:, 123] > 5) & (X[:, 287] > 5))
    model = setup.fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.9
    notes, settings = " ".join(model.ruleset_.notes), model.get_params()
    assert ("too large for FP-trees" in notes) == (settings.get("engine") == "fp_tree")
    assert ("the solver saw only" in notes) == ("batch_size" in settings)
