"""An estimator with a kind of frame, and the made-up table that most cases share."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone, is_regressor


def _with_text_as(dtype, X):
    return X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]).columns, dtype))


def _nullable(X):
    # Left to itself, pandas would turn whole floats into integers.
    floats = {name: str(dtype).title() for name, dtype in X.dtypes.items() if dtype.kind == "f"}
    return X.convert_dtypes().assign(**{name: X[name].astype(dtype) for name, dtype in floats.items()})


def _arrow(X):
    return pa.Table.from_pandas(X, preserve_index=False)


PANDAS_FRAMES = {
    "object": partial(_with_text_as, object),
    "string": partial(_with_text_as, "string"),
    "category": partial(_with_text_as, "category"),
    "nullable": _nullable,
}
NAMED_FRAMES = PANDAS_FRAMES | {"polars": lambda X: pl.from_arrow(_arrow(X)), "arrow": _arrow}
FRAMES = NAMED_FRAMES | {"numpy": pd.DataFrame.to_numpy}


@dataclass(frozen=True)
class Setup:
    """Takes pandas, and hands the estimator its own kind of frame."""

    estimator: BaseEstimator
    kind: str

    def frame(self, X):
        return FRAMES[self.kind](pd.DataFrame(X).rename(columns=str))

    def series(self, values):
        frame = self.frame({"y": values})
        return frame[:, 0] if self.kind == "numpy" else frame["y"]

    def target(self, flags):
        """Two classes, or two amounts."""
        return np.where(flags, 8.0, 2.5) if is_regressor(self.estimator) else np.where(flags, "yes", "no")

    def customers(self, rows=600, flipped=0.0):
        """Churn is `plan = 'Gold' and age > 40`, and `region` plays no part."""
        rng = np.random.default_rng(0)
        plans, regions = rng.choice(["Gold", "Basic"], rows), rng.choice(["north", "south", "east"], rows)
        X = pd.DataFrame({"plan": plans, "age": rng.choice([20, 30, 50, 60], rows), "region": regions})
        return X, self.target(((X.plan == "Gold") & (X.age > 40)) ^ (rng.random(rows) < flipped))

    def fit(self, X, y, weights=None, **settings):
        y, weights = (
            given if isinstance(given, str | None) else self.series(given) for given in (y, weights)
        )
        return clone(self.estimator).set_params(**settings).fit(self.frame(X), y, sample_weight=weights)

    def predict(self, model, X):
        return model.predict(self.frame(X))

    def scores(self, model, X):
        return (model.predict if is_regressor(model) else model.predict_proba)(self.frame(X))

    def assert_predicts(self, model, X, y):
        assert_array_equal(self.predict(model, X), y)

    def assert_same_model(self, one, other, X):
        assert logic(one) == logic(other)
        assert str(one.ruleset_) == str(other.ruleset_)
        assert_allclose(self.scores(one, X), self.scores(other, X))


def logic(model):
    """The rules without their statistics. An empty model would equal any other, so there must be some."""
    assert model.ruleset_.rules
    return [(rule.conditions, rule.outcome) for rule in model.ruleset_.rules]


def used_columns(model):
    return {condition.column for conditions, _ in logic(model) for condition in conditions}
