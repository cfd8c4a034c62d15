"""Raw columns put in the forms that the peers need. None of this is timed."""

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from benchmarks.tables import Split


def plain(split: Split) -> pd.DataFrame:
    """The training rows and then the test rows, with names `x0`.. and categories `v0`.., safe to parse."""
    both = pd.concat([split.X_train, split.X_test], ignore_index=True)
    return pd.DataFrame({f"x{place}": _plain_column(both[name]) for place, name in enumerate(both)})


def plain_with_labels(split: Split) -> tuple[pd.DataFrame, np.ndarray]:
    """`plain` with a last column `y`, missing in the test rows, and the classes that `v0`.. stand for."""
    codes, classes = pd.factorize(split.y_train, sort=True)
    labels = _categories(np.r_[codes, np.full(len(split.y_test), -1)], len(classes))
    return plain(split).assign(y=labels), np.asarray(classes)


def one_hot(split: Split) -> np.ndarray:
    return pd.get_dummies(plain(split)).to_numpy(np.float32)


def train_and_test(rows, split: Split) -> tuple:
    return rows[: len(split.y_train)], rows[len(split.y_train) :]


def _plain_column(column: pd.Series):
    if is_numeric_dtype(column) and not is_bool_dtype(column):
        return column.astype(float)
    codes, values = pd.factorize(column, sort=True)
    return _categories(codes, max(len(values), 1))


def _categories(codes: np.ndarray, count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, [f"v{code}" for code in range(count)])
