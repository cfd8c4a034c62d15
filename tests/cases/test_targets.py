"""Labels of every type, rare and missing ones, and targets with nothing to learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_regressor
from sklearn.metrics import f1_score

from rapidrules import RulesWarning
from tests.cases.setups import logic

classifiers = pytest.mark.only(estimators="Classifier")


@classifiers
@pytest.mark.parametrize("labels", [("stay", "go"), (False, True), (2, 1), (-1, 1)], ids=str)
def test_labels_come_back_as_given(setup, labels):
    X, churn = setup.customers()
    y = np.array(labels)[(churn == "yes").astype(int)]
    model = setup.fit(X, y)
    assert model.classes_.tolist() == sorted(labels)
    assert list(map(repr, setup.predict(model, X).tolist())) == list(map(repr, y.tolist()))
    assert_array_equal(model.classes_[setup.scores(model, X).argmax(axis=1)], y)


@classifiers
def test_many_classes_and_one_of_two_rows(setup):
    X, _ = setup.customers()
    y = X.region.mask(X.index < 2, "rare").to_numpy()
    model = setup.fit(X, y)
    assert model.classes_.tolist() == ["east", "north", "rare", "south"]
    setup.assert_predicts(model, X[2:], y[2:])
    assert_allclose(setup.scores(model, X).sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")
@pytest.mark.parametrize(
    ("X", "flags"),
    [
        pytest.param({"x": range(30)}, [0] * 30, id="one class"),
        pytest.param({"x": [1, 2]}, [0, 1], id="two rows"),
        pytest.param({"x": [1] * 30, "z": ["k"] * 30}, [0, 0, 1] * 10, id="constant columns"),
    ],
)
def test_nothing_to_learn_gives_a_default_and_says_why(setup, X, flags):
    y = setup.target(flags)
    model = setup.fit(X, y)
    assert not model.ruleset_.rules
    assert model.ruleset_.notes
    (predicted,) = set(setup.predict(model, X))
    if is_regressor(model):
        assert predicted == pytest.approx(y.mean(), rel=1e-3)
    else:
        assert np.sum(y == predicted) == flags.count(0)


@pytest.mark.parametrize("truth", [[0, 1], [0, 0, 0, 1], [0, 1, 1, 0]], ids=["one column", "and", "xor"])
def test_a_truth_table_is_learned_though_every_row_repeats_equally(setup, truth):
    X = np.tile([[0, 0], [1, 0], [0, 1], [1, 1]][: len(truth)], (50, 1))[:, : len(truth) // 2]
    setup.assert_predicts(setup.fit(X, setup.target(truth * 50)), X, setup.target(truth * 50))


def test_a_rare_class_never_gives_an_empty_model_unexplained(setup):
    X, _ = setup.customers(5000)
    risks = np.where((X.plan == "Gold") & (X.age > 40), 0.065, 0.005)
    rules = setup.fit(X, setup.target(np.random.default_rng(1).random(len(X)) < risks)).ruleset_
    assert rules.rules or rules.notes


@pytest.mark.only(estimators=("DecisionSetClassifier", "DecisionSetRegressor"))
@pytest.mark.parametrize("where", ["top amounts", "one merchant"])
def test_the_default_learner_finds_rare_fraud(setup, where):
    rng = np.random.default_rng(0)
    merchants = [f"m{number}" for number in rng.integers(500, size=10_000)]
    X = pd.DataFrame({"amount": rng.lognormal(size=10_000), "merchant": merchants})
    fraud = X.amount > X.amount.quantile(0.995) if where == "top amounts" else X.merchant == "m77"
    model = setup.fit(X, setup.target(fraud))
    scores = setup.scores(model, X).reshape(len(X), -1)[:, -1]
    assert f1_score(fraud, scores > (scores.min() + scores.max()) / 2) > 0.9
    assert is_regressor(model) or model.ruleset_.n_conditions == 1


def test_rows_without_a_label_are_left_out_and_counted(setup):
    X, y = setup.customers(flipped=0.1)
    with pytest.warns(RulesWarning, match=r"\b13 rows"):
        model = setup.fit(X, pd.Series(y).mask(X.index < 13))
    assert logic(model) == logic(setup.fit(X[13:], y[13:]))
