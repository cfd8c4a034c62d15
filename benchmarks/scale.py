"""Tables larger than memory. The files go in the temporary folder, which needs 9 GB."""

import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import paper_tasks
from benchmarks.figures import run_figures
from benchmarks.tables import choose_tables, folds
from benchmarks.usage import measure, run_command
from rapidrules import DecisionSetClassifier, RuleSet, RulesWarning

FILE_ROWS = 10_000_000
CENSUS_FILES = 10
PLANTED_ROWS, PLANTED_NOISE = 50_000_000, 0.05
PLANTED = [
    {"x0": (">", 0.7), "x1": ("<=", 0.4)},
    {"x2": (">", 0.85)},
    {"x3": (">", 0.98), "x4": ("<=", 0.025)},
]
BUDGET = 50_000


def census(options):
    """`rapidrules fit` on the census task in Parquet. A billion rows are ten links to each file."""
    X, y = paper_tasks.census(options.folder)
    table = pa.Table.from_pandas(X.assign(married=y), preserve_index=False)
    with TemporaryDirectory() as folder:
        rng = np.random.default_rng(0)
        for part in range(CENSUS_FILES):
            rows = table.take(rng.integers(len(table), size=FILE_ROWS))
            pq.write_table(rows, Path(folder, f"{part}.parquet"), store_schema=False)
        for n_files in (1, 1, CENSUS_FILES, 10 * CENSUS_FILES):  # the first run compiles
            data = Path(folder, f"of{n_files}")
            is_warm = data.exists() or n_files > 1
            for part in range(0 if data.exists() else n_files):
                data.mkdir(exist_ok=True)
                os.link(Path(folder, f"{part % CENSUS_FILES}.parquet"), data / f"{part}.parquet")
            model = Path(folder, "model.json")
            fit, said = run_command("fit", data, "--target", "married", "--out", model)
            if is_warm:
                row = {"rows": n_files * FILE_ROWS, "group_by": _bare_group_by(data), "fit": fit.seconds}
                row |= {"fit_mb": fit.peak_mb, "passes": said.count("over the data")}
                yield row | (_scoring(model, data) if n_files <= CENSUS_FILES else {})


def _bare_group_by(data: Path) -> float:
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        query = f"SELECT *, count(*) FROM read_parquet('{data}/*.parquet') GROUP BY ALL"
        return measure(lambda: database.sql(query).to_arrow_table()).seconds


def _scoring(model: Path, data: Path) -> dict:
    evaluated = run_command("evaluate", model, data)[0]
    predicted = run_command("predict", model, data, "--out", model.with_name("scores.parquet"))[0]
    return {"evaluate": evaluated.seconds, "predict": predicted.seconds, "predict_mb": predicted.peak_mb}


def planted(options):
    """`rapidrules fit` on distinct rows of 20 numbers, with 5% noise. The last planted rule covers 0.05%."""
    with TemporaryDirectory() as folder:
        rng, data, model = np.random.default_rng(0), Path(folder, "data"), Path(folder, "model.json")
        data.mkdir()
        for part in range(PLANTED_ROWS // 1_000_000):
            columns = {f"x{n}": rng.random(1_000_000) for n in range(20)}
            fired = [
                np.all([(columns[name] > at) == (sign == ">") for name, (sign, at) in rule.items()], axis=0)
                for rule in PLANTED
            ]
            columns["y"] = np.any(fired, axis=0) ^ (rng.random(1_000_000) < PLANTED_NOISE)
            pq.write_table(pa.table(columns), data / f"{part}.parquet", 125_000, use_dictionary=False)
        fit, said = run_command("fit", data, "--target", "y", "--out", model)
        rules = RuleSet.load(model)
    print(rules)
    found = [
        {test.column: next(iter(test.bounds.items())) for test in rule.conditions} for rule in rules.rules
    ]
    yield {
        "planted": len(PLANTED),
        "rules": len(found),
        "exactly_as_planted": sum(rule in found for rule in PLANTED),
        "seconds": fit.seconds,
        "peak_mb": fit.peak_mb,
        "passes": said.count("over the data"),
    }


def sampled(options):
    """Test accuracy in percent on the large tables: in full, and with a budget of 50,000 rows."""
    for name, file in choose_tables(
        options.folder, None if options.tables else ["large"], options.tables
    ).items():
        split = next(folds(*file.load()))
        table = pa.Table.from_pandas(split.X_train.assign(label=split.y_train), preserve_index=False)
        ways = {
            "full": (table, None),
            "memory": (table, BUDGET),
            "duckdb": (duckdb.from_arrow(table), BUDGET),
        }
        row = {"table": name}
        for way, (given, budget) in ways.items():
            model = DecisionSetClassifier(row_budget=budget).fit(given, "label")
            row[way] = 100 * model.score(split.X_test, split.y_test)
        yield row | {"searched": model.ruleset_.searched}


def main(argv: list[str] | None = None) -> None:
    warnings.simplefilter("ignore", RulesWarning)
    run_figures("scale", __doc__, [census, planted, sampled], argv)


if __name__ == "__main__":
    main()
