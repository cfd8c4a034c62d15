"""A fit carries nothing over and leaves nothing behind."""

import pickle
import random
import tempfile

import numpy as np
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


def test_no_state_is_carried_over(setup):
    X, y = setup.customers(flipped=0.1)
    fresh, used = setup.fit(X, y), setup.fit(X[["age", "region"]], np.arange(len(y)) % 3)
    setup.assert_same_model(used.fit(setup.frame(X), setup.series(y)), fresh, X)
    setup.assert_same_model(pickle.loads(pickle.dumps(fresh)), fresh, X)
    assert not hasattr(clone(fresh), "ruleset_")


def test_works_in_a_pipeline_in_a_parallel_search(setup):
    X, y = setup.customers()
    pipeline = make_pipeline(FunctionTransformer(), setup.estimator)
    grid = {f"{pipeline.steps[-1][0]}__max_length": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(setup.frame(X), y)
    assert search.best_score_ == 1


def test_fit_leaves_no_trace(setup, tmp_path, monkeypatch, capfd):
    def random_states():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    X, y = setup.customers()
    table, labels, weights = setup.frame(X.copy()), y.copy(), np.full(len(y), 2.0)
    before = random_states()
    clone(setup.estimator).fit(table, labels, sample_weight=weights).predict(table)
    assert random_states() == before
    assert np.array_equal(table, X) if setup.kind == "numpy" else table.equals(setup.frame(X))
    assert_array_equal(labels, y)
    assert_array_equal(weights, 2.0)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())
