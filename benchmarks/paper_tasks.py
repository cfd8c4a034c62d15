"""The RAPID paper's three tasks, made from the public tables."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import Split, find_tables, folds

CENSUS_ROWS = 2_458_285  # those of the paper's table, the 1990 US Census
CENSUS_AGE_CUTS = [12, 19, 29, 39, 49, 64]
CENSUS_COLUMNS = [
    "age",
    "class_of_worker",
    "education",
    "major_occupation_code",
    "race",
    "sex",
    "citizenship",
]

Task = tuple[pd.DataFrame, pd.Series]


def titanic(folder: Path) -> Task:
    return find_tables(folder)["titanic_ids_train"].load()


def mushroom(folder: Path) -> Task:
    """Four classes, whose AUC is micro-averaged. The paper doesn't say which four columns it uses."""
    X, _ = find_tables(folder)["mushroom"].load()
    return X.iloc[:, :4], X["stalk-surface-above-ring"]


def census(folder: Path) -> Task:
    """Whether a person is married, from category columns: a stand-in for the paper's, before resampling."""
    X, _ = find_tables(folder)["census_income_kdd"].load()
    ages = pd.cut(X["age"], [-np.inf, *CENSUS_AGE_CUTS, np.inf]).cat.rename_categories(str)
    married = X["marital_stat"].str.startswith("Married").rename("married")
    return X[CENSUS_COLUMNS].assign(age=ages.cat.as_unordered()).astype("category"), married


def resample(X: pd.DataFrame, y: pd.Series, rows: int = CENSUS_ROWS, seed: int = 0) -> Task:
    drawn = np.random.default_rng(seed).integers(len(y), size=rows)
    return X.iloc[drawn].reset_index(drop=True), y.iloc[drawn].reset_index(drop=True)


def census_split(folder: Path, rows: int = CENSUS_ROWS) -> Split:
    """Only the training rows are resampled, after the split, so no person is on both sides."""
    split = next(folds(*census(folder)))
    X, y = resample(split.X_train, split.y_train, rows)
    return replace(split, X_train=X, y_train=y)
