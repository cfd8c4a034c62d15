"""Inputs that go wrong in other rule learners. Each test runs over `ESTIMATORS` of conftest.py."""

import pickle
import random
import re
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from rapidrules import RulesError, RuleSet, RulesWarning

FRAMES = {"pandas": pd.DataFrame, "polars": pl.from_pandas, "arrow": pa.Table.from_pandas}
over_frames = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def customers(rows=600, flipped=0.0):
    """Churn is `plan = 'Gold' and age > 40`, and `region` plays no part."""
    rng = np.random.default_rng(0)
    plans, regions = rng.choice(["Gold", "Basic"], rows), rng.choice(["north", "south", "east"], rows)
    X = pd.DataFrame({"plan": plans, "age": rng.choice([20, 30, 50, 60], rows), "region": regions})
    churn = ((X.plan == "Gold") & (X.age > 40)).to_numpy() ^ (rng.random(rows) < flipped)
    return X, np.where(churn, "yes", "no")


def fit(estimator, X, y, weights=None, **settings):
    return clone(estimator).set_params(**settings).fit(X, y, sample_weight=weights)


def logic(model):
    """The rules without their statistics. An empty model would equal any other, so there must be some."""
    assert model.ruleset_.rules
    return [(rule.conditions, rule.outcome) for rule in model.ruleset_.rules]


def assert_same_model(one, other, X):
    assert logic(one) == logic(other)
    assert str(one.ruleset_) == str(other.ruleset_)
    assert_allclose(one.predict_proba(X), other.predict_proba(X))


def used_columns(model):
    return {condition.column for conditions, _ in logic(model) for condition in conditions}


@pytest.mark.parametrize(
    ("start", "step", "dtype"), [(1e-6, 1e-13, "float64"), (1e15, 0.25, "float64"), (0.1, 1e-8, "float32")]
)
def test_printed_and_saved_rules_select_the_rows_that_predict_does(estimator, tmp_path, start, step, dtype):
    steps = np.arange(400) % 4
    X, y = pd.DataFrame({"x": (start + step * steps).astype(dtype)}), steps >= 2
    model = fit(estimator, X, y)
    assert_array_equal(model.predict(X), y)
    model.ruleset_.save(tmp_path / "model.json")
    assert_array_equal(RuleSet.load(tmp_path / "model.json").predict(X), y)
    printed = re.findall(r"^(?:else )?if (.*?) +then", str(model.ruleset_), re.MULTILINE)
    for text, rule in zip(printed, model.ruleset_.rules, strict=True):
        assert sum(eval(text.replace(" = ", " == "), {"x": float(x)}) for x in X.x) == rule.support


@over_frames
def test_columns_are_matched_by_name(estimator, frame):
    X, y = customers()
    model = fit(estimator, frame(X), y)
    assert_array_equal(model.predict(frame(X.assign(extra=1)[["extra", "region", "age", "plan"]])), y)


@over_frames
def test_only_a_used_column_is_needed(estimator, frame):
    X, y = customers()
    model = fit(estimator, frame(X.assign(region="north")), y)
    assert_array_equal(model.predict(frame(X.drop(columns="region"))), y)
    with pytest.raises(RulesError, match="plan"):
        model.predict(frame(X.drop(columns="plan")))


@pytest.mark.parametrize("name", ["my plan", 'the "plan"', "plan's", "a > b", "and", "équipe", "age2"])
def test_odd_column_names_stay_names(estimator, tmp_path, name):
    X, y = customers()
    X = X.rename(columns={"plan": name})
    model = fit(estimator, X, y)
    assert {name, "age"} <= used_columns(model)
    written = name if name in ("age2", "équipe") else '"{}"'.format(name.replace('"', '""'))
    assert written in str(model.ruleset_)
    model.ruleset_.save(tmp_path / "model.json")
    assert_array_equal(RuleSet.load(tmp_path / "model.json").predict(X), y)


@over_frames
@pytest.mark.parametrize("misspelt", ["GOLD", "gold "])
def test_a_near_miss_of_a_category_is_counted_and_named(estimator, frame, misspelt):
    X, y = customers()
    model = fit(estimator, frame(X), y)
    X.loc[:16, "plan"] = misspelt
    with pytest.warns(RulesWarning, match=r"(?=.*\b17\b)(?=.*Gold)"):
        model.predict(frame(X))


@over_frames
@pytest.mark.parametrize("categorical", [None, ["age"]])
@pytest.mark.parametrize("dtypes", [[str], [float], [float, str]], ids=["'20'", "20.0", "'20.0'"])
def test_numbers_are_the_same_however_written(estimator, frame, categorical, dtypes):
    X, y = customers()
    model = fit(estimator, frame(X), y, categorical=categorical)
    assert "age" in used_columns(model)
    expected = model.predict_proba(frame(X))
    for dtype in dtypes:
        X = X.astype({"age": dtype})
    assert_array_equal(model.predict_proba(frame(X)), expected)


@pytest.mark.parametrize("labels", [("stay", "go"), (False, True), (2, 1), (-1, 1)], ids=str)
def test_labels_come_back_as_given(estimator, labels):
    X, churn = customers()
    y = np.array(labels)[(churn == "yes").astype(int)]
    model = fit(estimator, X, y)
    assert model.classes_.tolist() == sorted(labels)
    assert [(type(label), label) for label in model.predict(X).tolist()] == [(type(v), v) for v in y.tolist()]
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], y)


def test_many_classes_and_one_of_two_rows(estimator):
    X, _ = customers()
    y = X.region.mask(X.index < 2, "rare").to_numpy()
    model = fit(estimator, X, y)
    assert model.classes_.tolist() == ["east", "north", "rare", "south"]
    assert_array_equal(model.predict(X)[2:], y[2:])
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")
@pytest.mark.parametrize(
    ("columns", "y"),
    [
        pytest.param({"x": range(30)}, ["a"] * 30, id="one class"),
        pytest.param({"x": [1, 1]}, ["a", "b"], id="two rows"),
        pytest.param({"x": [1] * 30, "z": ["k"] * 30}, ["a", "a", "b"] * 10, id="constant columns"),
    ],
)
def test_nothing_to_learn_gives_a_default_and_says_why(estimator, columns, y):
    X = pd.DataFrame(columns)
    model = fit(estimator, X, y)
    assert not model.ruleset_.rules
    assert model.ruleset_.notes
    assert len(set(model.predict(X))) == 1
    assert model.score(X, y) == y.count("a") / len(y)


@pytest.mark.parametrize("truth", [[0, 1], [0, 0, 0, 1], [0, 1, 1, 0]], ids=["copy", "and", "xor"])
def test_a_truth_table_is_learned_though_every_row_repeats_equally(estimator, truth):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]][: len(truth)], (50, 1))
    assert fit(estimator, X, truth * 50).score(X, truth * 50) == 1


def test_rows_of_weight_zero_are_as_if_absent(estimator):
    X, y = customers(flipped=0.1)
    kept = np.arange(len(y)) % 3 > 0
    X.loc[~kept, ["age", "region"]] = 41, "west"
    y = np.where(kept, y, "yes")
    assert_same_model(fit(estimator, X, y, kept * 1.0), fit(estimator, X[kept], y[kept]), X[kept])


def test_a_weight_is_that_many_copies(estimator):
    X, y = customers(flipped=0.1)
    weights = np.where(np.arange(len(y)) % 4, 1, 3)
    copies = np.repeat(np.arange(len(y)), weights)
    assert_same_model(fit(estimator, X, y, weights), fit(estimator, X.iloc[copies], y[copies]), X)


@pytest.mark.parametrize(("copies", "weight"), [(1, 1000.0), (20, 1.0)])
def test_heavy_or_repeated_noise_teaches_nothing(estimator, copies, weight):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 6)).repeat(copies, axis=0), rng.integers(2, size=400).repeat(copies)
    assert not fit(estimator, X, y, np.full(len(y), weight)).ruleset_.rules


def test_the_scale_of_the_weights_does_not_matter(estimator):
    X, y = customers(flipped=0.1)
    weights = 1.0 + np.arange(len(y)) % 3
    assert logic(fit(estimator, X, y, weights * 0.001)) == logic(fit(estimator, X, y, weights))


def test_columns_named_like_the_output_are_never_overwritten(estimator):
    X, y = customers()
    X = X.rename(columns={"plan": "prediction", "age": "rule"})
    table = X.copy()
    explained = fit(estimator, table, y).ruleset_.explain(table)
    assert explained["prediction"].tolist() == y.tolist()
    pd.testing.assert_frame_equal(table, X)


def test_support_exactly_at_the_minimum_is_frequent(miner):
    # Support is a share of the class for RAPID, and of all rows for IDS. 'p' has 0.28 of both.
    X = pd.DataFrame({"x": ["p"] * 7 + ["q"] * 18 + ["p"] * 7 + ["r"] * 18})
    y = ["a"] * 25 + ["b"] * 25
    at, above = (fit(miner, X, y, min_support=share).n_candidates_ for share in (0.28, 0.29))
    assert at > above


@pytest.mark.parametrize("max_length", [1, 2, 3])
def test_rules_are_short_distinct_and_needed(estimator, shared_table, max_length):
    X, y = shared_table("pima")
    model = fit(estimator, X, y, max_length=max_length)
    assert len({frozenset(conditions) for conditions, _ in logic(model)}) == len(logic(model))
    for rule in model.ruleset_.rules:
        assert rule.n_conditions <= max_length
        assert rule.decided > 0
        for side in ("above", "at_most"):
            bounded = [c.column for c in rule.conditions if getattr(c, side, None) is not None]
            assert len(bounded) == len(set(bounded))


def test_a_rare_class_never_gives_an_empty_model_unexplained(estimator):
    X, churn = customers(5000)
    y = np.random.default_rng(1).random(len(X)) < np.where(churn == "yes", 0.065, 0.005)
    rules = fit(estimator, X, y).ruleset_
    assert rules.rules or rules.notes


def test_a_wide_table_at_low_support_stays_in_memory_and_says_what_it_left_out(miner):
    X = np.random.default_rng(0).integers(2, size=(1000, 60))
    tracemalloc.start()
    try:
        model = fit(miner, X, X[:, 0] & X[:, 1], min_support=0.01)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1e9
    assert any("left out" in note for note in model.ruleset_.notes)
    assert model.score(X, X[:, 0] & X[:, 1]) == 1


def test_a_time_limit_gives_a_model_marked_as_cut_short(estimator):
    X, y = customers()
    model = fit(estimator, X, y, time_limit=1e-9)
    assert model.ruleset_.cut_short
    assert model.score(X, y) >= np.mean(y == "no")
    assert not fit(estimator, X, y, time_limit=3600).ruleset_.cut_short


@pytest.mark.parametrize("index", [np.arange(600)[::-1], np.arange(600) // 7], ids=["shuffled", "repeated"])
def test_rows_go_by_position(estimator, index):
    X, y = customers()
    X = X.set_axis(index)
    assert_array_equal(fit(estimator, X, pd.Series(y)).predict(X), y)


def test_no_state_is_carried_over(estimator):
    X, y = customers(flipped=0.1)
    fresh = fit(estimator, X, y)
    assert_same_model(estimator.fit(X[["age", "plan"]], X.region).fit(X, y), fresh, X)
    assert_same_model(pickle.loads(pickle.dumps(fresh)), fresh, X)
    assert not hasattr(clone(fresh), "ruleset_")


def test_works_in_a_pipeline_in_a_parallel_search(estimator):
    X, y = customers()
    pipeline = make_pipeline(FunctionTransformer(), estimator)
    grid = {f"{pipeline.steps[-1][0]}__max_length": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_score_ == 1


def test_fit_leaves_no_trace(estimator, tmp_path, monkeypatch, capfd):
    def random_states():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    X, y = customers()
    weights, before = np.full(len(y), 2.0), random_states()
    fit(estimator, X, y, weights).predict(X)
    assert random_states() == before
    pd.testing.assert_frame_equal(X, customers()[0])
    assert_array_equal(y, customers()[1])
    assert_array_equal(weights, 2.0)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@over_frames
def test_an_identifier_is_left_out_with_a_warning(estimator, frame):
    X, y = customers()
    with pytest.warns(RulesWarning, match="account"):
        model = fit(estimator, frame(X.assign(account=[f"c{row}" for row in X.index])), y)
    assert logic(model) == logic(fit(estimator, X, y))


@over_frames
def test_rows_without_a_label_are_left_out_and_counted(estimator, frame):
    X, y = customers(flipped=0.1)
    table = frame(X.assign(churn=pd.Series(y).mask(X.index < 13)))
    with pytest.warns(RulesWarning, match=r"\b13\b"):
        model = fit(estimator, table, "churn")
    assert logic(model) == logic(fit(estimator, X[13:], y[13:]))


@over_frames
def test_every_kind_of_frame_gives_the_rules_of_an_array(estimator, frame):
    X, y = customers(flipped=0.1)
    X = X.assign(age=X.age.mask(X.index % 11 == 0), region=X.region.mask(X.index % 13 == 0))
    array = X.to_numpy()
    from_array = fit(estimator, array, y)
    X.columns = ["x0", "x1", "x2"]
    from_frame = fit(estimator, frame(X), y)
    assert logic(from_frame) == logic(from_array)
    assert_array_equal(from_frame.predict_proba(frame(X)), from_array.predict_proba(array))


def test_row_order_and_threads_do_not_matter(estimator, shared_table):
    X, y = shared_table("telco_churn")
    order = np.random.default_rng(0).permutation(len(y))
    model = fit(estimator, X, y, n_jobs=1)
    assert_same_model(fit(estimator, X.iloc[order], y.iloc[order], n_jobs=1), model, X)
    assert_same_model(fit(estimator, X, y, n_jobs=2), model, X)
