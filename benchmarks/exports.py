"""Count the rows on which an export, run by a real engine, disagrees with `predict`."""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import rapidrules
from benchmarks.compare import words
from benchmarks.databases import DATABASES, Database
from benchmarks.pmml_engine import run_pmml
from benchmarks.tables import choose_tables
from rapidrules.formats.pmml import to_pmml
from rapidrules.formats.sql import to_sql
from rapidrules.rules.conditions import OneOf, Range
from rapidrules.rules.model import Model
from rapidrules.rules.table import Categories, Column
from rapidrules.tables.scoring import scoring_table

TRAINING_ROWS = 3000  # the rules need only be real, not the best
MIN_CLASS_ROWS = 200
HOSTILE_ROWS = 1000
HOSTILE_SHARE = 0.3  # of those rows' cells; the rest stay real, so that rules still fire
LEARNERS = {
    "auto": lambda: rapidrules.DecisionSetClassifier(time_limit=1),
    "rapid": lambda: rapidrules.RAPIDClassifier(n_trials=3, time_limit=1),
    "ids": lambda: rapidrules.IDSClassifier(n_trials=3, time_limit=1),
    "imli": lambda: rapidrules.IMLIClassifier(time_limit=1),
}
ARROW_TYPES = {"number": pa.float64(), "code": pa.float64(), "category": pa.string(), "boolean": pa.bool_()}


def hard_cells(model: Model, column: Column) -> list:
    """Missing values of each sort, unseen categories, and each threshold with the floats beside it."""
    if column.kind == "boolean":
        return [None, True, False]
    named = []
    for condition in (c for rule in model.rules for c in rule.conditions if c.column == column.name):
        if isinstance(condition, Range):
            named += [*condition.bounds.values(), *condition.excluding]
        elif isinstance(condition, OneOf):
            named += condition.values
    if column.kind == "category":
        return [None, "", "never seen", *named, *(f"{value.swapcase()}_" for value in named)]
    beside = [float(np.nextafter(value, side)) for value in named for side in (-np.inf, np.inf)]
    return [None, np.nan, np.inf, -np.inf, 0.0, *named, *beside]


def hard_table(model: Model, X, rng: np.random.Generator, n_rows: int = HOSTILE_ROWS) -> pa.Table:
    """The used columns, clean and typed as in a warehouse, and then `n_rows` rows with hard cells."""
    read = scoring_table(X, model)
    copied = rng.integers(read.n_rows, size=n_rows)
    columns = {"unused_": pa.nulls(read.n_rows + n_rows, pa.bool_())}  # a model may use no column
    for column in model.used_columns:
        cells = read.cells[column.name]
        if isinstance(cells, Categories):
            real = np.array([*cells.values, None], dtype=object)[cells.codes]
        else:
            real = np.where(np.isnan(cells), None, cells.astype(bool if column.kind == "boolean" else float))
        hard = rng.choice(np.array(hard_cells(model, column), dtype=object), n_rows)
        added = np.where(rng.random(n_rows) < HOSTILE_SHARE, hard, real[copied])
        columns[column.name] = pa.array([*real, *added], ARROW_TYPES[column.kind])
    return pa.table(columns)


def as_float32(table: pa.Table) -> pa.Table:
    narrow = [pa.field(c.name, pa.float32()) if c.type == pa.float64() else c for c in table.schema]
    return table.cast(pa.schema(narrow))


def expected_rows(model: Model, table: pa.Table) -> tuple[list[str], list[tuple]]:
    """The names of the three outputs, and each row's values of them."""
    rules = rapidrules.RuleSet(model)
    with warnings.catch_warnings(action="ignore", category=rapidrules.RulesWarning):
        deciding = rules.deciding_rules(table)
    decisions = rules.decisions(deciding) | {"prediction": rules.outcomes[deciding]}
    return list(decisions), list(zip(*(values.tolist() for values in decisions.values()), strict=True))


def _n_different(found: Sequence[tuple], expected: Sequence[tuple]) -> int:
    return sum(mine != theirs for mine, theirs in zip(found, expected, strict=True))


def disagreements(model: Model, table: pa.Table, databases: Sequence[Database]) -> dict[str, int]:
    outputs, expected = expected_rows(model, table)
    counts = {}
    for database in databases:
        database.load(table)
        found = database.evaluate(*(to_sql(model, database.dialect, output=name) for name in outputs))
        counts[database.dialect] = _n_different(found, expected)
    scored = run_pmml(to_pmml(model), table.to_pandas())
    return counts | {"pmml": _n_different(list(scored.itertuples(index=False, name=None)), expected)}


def _distinct(table: pa.Table) -> pa.Table:
    """Equal rows get equal answers, and the used columns of a large table have few distinct rows."""
    return table.group_by(table.column_names, use_threads=False).aggregate([])


def _results(options: argparse.Namespace, databases: Sequence[Database]) -> Iterator[dict]:
    for name, file in choose_tables(
        options.folder, None if options.tables else ["suite"], options.tables
    ).items():
        X, y = file.load()
        # With a rare class left rare, a quick fit often has no rules, and so checks nothing.
        per_class = min(TRAINING_ROWS // y.nunique(), max(y.value_counts().min(), MIN_CLASS_ROWS))
        shuffled = y.sample(frac=1, random_state=0)
        training = shuffled.groupby(shuffled).head(per_class).index
        for learner, estimator in LEARNERS.items():
            model = estimator().fit(X.loc[training], y[training]).ruleset_.model
            wide = hard_table(model, X, np.random.default_rng(0))
            tables = [wide] if (narrow := as_float32(wide)).schema == wide.schema else [wide, narrow]
            tables = [_distinct(table) for table in tables]
            counts = pd.DataFrame(disagreements(model, table, databases) for table in tables).sum()
            rows = sum(map(len, tables))
            yield {
                "table": name,
                "learner": learner,
                "rules": len(model.rules),
                "distinct rows": rows,
                **counts,
            }


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.exports", description=__doc__)
    parser.add_argument("folder", type=Path, help="the public tables, with their datasets.json")
    parser.add_argument("--tables", type=words, help="tables to run in place of the suite")
    options = parser.parse_args(argv)
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore", category=rapidrules.RulesWarning))
        results = pd.DataFrame(
            _results(options, [stack.enter_context(start()) for start in DATABASES.values()])
        )
    wrong = int(results[[*DATABASES, "pmml"]].to_numpy().sum())
    print(results.to_string(index=False))
    print(f"{wrong:,} disagreements in {len(results)} models and {results['distinct rows'].sum():,} rows")
    return int(wrong > 0)


if __name__ == "__main__":
    raise SystemExit(main())
