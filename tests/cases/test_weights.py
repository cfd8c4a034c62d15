"""Weights, copies and the order of the rows."""

import numpy as np
import pytest
from sklearn.base import clone, is_regressor

from tests.cases.setups import PANDAS_FRAMES, logic


def test_rows_of_weight_zero_are_as_if_absent(setup):
    X, y = setup.customers(flipped=0.1)
    kept = np.arange(len(y)) % 3 > 0
    X.loc[~kept, ["age", "region"]] = 41, "west"
    y = np.where(kept, y, setup.target(True))
    setup.assert_same_model(setup.fit(X, y, kept * 1.0), setup.fit(X[kept], y[kept]), X[kept])


def test_a_weight_is_that_many_copies(setup):
    X, y = setup.customers(flipped=0.1)
    weights = np.where(np.arange(len(y)) % 4, 1, 3)
    copies = np.repeat(np.arange(len(y)), weights)
    setup.assert_same_model(setup.fit(X, y, weights), setup.fit(X.iloc[copies], y[copies]), X)


@pytest.mark.only(slow=True)
@pytest.mark.parametrize(("copies", "weight"), [(1, 1000.0), (20, 1.0)])
def test_heavy_or_repeated_noise_teaches_nothing(setup, copies, weight):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 6)).repeat(copies, axis=0)
    y = (rng.normal(size=400) if is_regressor(setup.estimator) else rng.integers(2, size=400)).repeat(copies)
    assert not setup.fit(X, y, np.full(len(y), weight)).ruleset_.rules


def test_the_scale_of_the_weights_does_not_matter(setup):
    X, y = setup.customers(flipped=0.1)
    weights = 1.0 + np.arange(len(y)) % 3
    assert logic(setup.fit(X, y, weights * 0.001)) == logic(setup.fit(X, y, weights))


@pytest.mark.only(frames=PANDAS_FRAMES)
@pytest.mark.parametrize("index", [np.arange(600)[::-1], np.arange(600) // 7], ids=["shuffled", "repeated"])
def test_rows_go_by_position(setup, index):
    X, y = setup.customers()
    X = X.set_axis(index)
    setup.assert_predicts(clone(setup.estimator).fit(setup.frame(X), setup.series(y)), X, y)


@pytest.mark.only(frames=["object"])
def test_row_order_and_threads_do_not_matter(setup, shared_table):
    X, y = shared_table("concrete" if is_regressor(setup.estimator) else "telco_churn")
    order = np.random.default_rng(0).permutation(len(y))
    setup.assert_same_model(setup.fit(X.iloc[order], y.iloc[order], n_jobs=2), setup.fit(X, y, n_jobs=1), X)
