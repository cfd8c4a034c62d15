"""The tables in a folder, and the protocol's folds."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

ONE_FOLD_FROM_ROWS = 12_000  # a fifth of this many rows is test set enough
SUFFIXES = (".csv", ".csv.gz", ".parquet")


@dataclass(frozen=True)
class TableFile:
    path: Path
    target: str | None = None
    """None for the last column."""
    group: str | None = None

    def load(self) -> tuple[pd.DataFrame, pd.Series]:
        """The raw columns and the labels, of the rows that have one. Only an empty cell is missing."""
        if self.path.suffix == ".parquet":
            frame = pd.read_parquet(self.path)
        else:
            frame = pd.read_csv(self.path, keep_default_na=False, na_values=[""], low_memory=False)
        target = self.target or frame.columns[-1]
        frame = frame.dropna(subset=[target]).reset_index(drop=True)
        return frame.drop(columns=target), frame[target]


@dataclass(frozen=True)
class Split:
    X_train: pd.DataFrame
    y_train: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series


def find_tables(folder: Path) -> dict[str, TableFile]:
    """By name: those that `datasets.json` lists, or else every CSV and Parquet file."""
    listing = folder / "datasets.json"
    if listing.exists():
        return {
            entry["name"]: TableFile(folder / entry["file"], entry["target"], entry.get("group"))
            for entry in json.loads(listing.read_text(encoding="utf-8"))
        }
    return {
        path.name.removesuffix(suffix): TableFile(path)
        for path in sorted(folder.iterdir())
        for suffix in SUFFIXES
        if path.name.endswith(suffix)
    }


def choose_tables(folder: Path, groups: list[str] | None, names: list[str] | None) -> dict[str, TableFile]:
    """The named tables and those of the groups. With neither, every table that has classes."""
    if not folder.is_dir():
        raise SystemExit(f"{folder} is not a folder")
    tables = find_tables(folder)
    if unknown := set(names or ()) - set(tables):
        raise SystemExit(f"{folder} has no table {', '.join(sorted(unknown))}; it has {', '.join(tables)}")
    if unknown := set(groups or ()) - {table.group for table in tables.values()}:
        raise SystemExit(f"{folder} has no group {', '.join(sorted(unknown))} in a datasets.json")
    if groups or names:
        return {
            n: table for n, table in tables.items() if n in (names or ()) or table.group in (groups or ())
        }
    return {name: table for name, table in tables.items() if table.group != "regression"}


def folds(X: pd.DataFrame, y: pd.Series, stratified: bool = True, every: bool = False) -> Iterator[Split]:
    """Five folds, or only the first of them for a big table."""
    all_five = (StratifiedKFold if stratified else KFold)(5, shuffle=True, random_state=0).split(X, y)
    for train, test in islice(all_five, 1 if len(y) >= ONE_FOLD_FROM_ROWS and not every else None):
        yield Split(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test])
