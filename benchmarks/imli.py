"""IMLI's own figures: what each of its parts contributes, and how its time grows beside MLIC's."""

import argparse
from collections.abc import Iterator

import numpy as np

import rapidrules
from benchmarks.entries import LEARNERS, ours
from benchmarks.figures import run_figures
from benchmarks.protocol import evaluate
from benchmarks.tables import find_tables, folds
from benchmarks.usage import measure

TABLES = ("pima", "credit_default", "twitter", "adult")
MLIC_SECONDS = 30


def _splits(options: argparse.Namespace, table: str) -> list:
    return list(folds(*find_tables(options.folder)[table].load()))


def ripper(options: argparse.Namespace) -> Iterator[dict]:
    """Default settings beside Weka's RIPPER, and adult with room for more literals."""
    for table in options.tables or TABLES:
        splits = _splits(options, table)
        imli, jrip = evaluate(LEARNERS["imli"], splits, options.threads), evaluate(LEARNERS["jrip"], splits)
        peer = {f"jrip_{name}": jrip[name] for name in ("accuracy", "conditions", "seconds")}
        yield {"table": table, **imli, **peer, "times_faster": jrip["seconds"] / imli["seconds"]}
    roomy = ours("IMLIClassifier", {"n_clauses": 8, "literal_cost": 0.002})
    yield {"table": "adult, 8 clauses", **evaluate(roomy, _splits(options, "adult"), options.threads)}


def parts(options: argparse.Namespace) -> Iterator[dict]:
    """With and without the polish, and with the solver or only its greedy fallback."""
    from rapidrules.learners.maxsat import incremental

    budget = incremental.BATCH_BUDGET
    for table in options.tables or TABLES:
        for solver, polish in (True, True), (False, True), (True, False), (False, False):
            incremental.BATCH_BUDGET = budget if solver else 0
            scores = evaluate(
                ours("IMLIClassifier", {"polish": polish}), _splits(options, table), options.threads
            )
            yield {"table": table, "solver": solver, "polish": polish, **scores}
    incremental.BATCH_BUDGET = budget


def growth(options: argparse.Namespace) -> Iterator[dict]:
    """A planted 2-clause CNF on 10 columns with 5% label noise. MLIC stops once it fails to finish."""
    methods = {
        "default": ({}, 1_000_000),
        "published": ({"joint": True, "polish": False}, 10_000),
        "mlic": ({"batch_size": None, "time_limit": MLIC_SECONDS}, 10_000),
    }
    rapidrules.IMLIClassifier().fit(*_planted(100))
    for name, (settings, most_rows) in methods.items():
        for n_rows in (100, 200, 400, 1_000, 10_000, 100_000, 1_000_000):
            if n_rows > most_rows:
                break
            model = rapidrules.IMLIClassifier(
                form="cnf", n_clauses=2, pos_label=True, n_jobs=options.threads, **settings
            )
            X, y = _planted(n_rows)
            seconds = measure(lambda model=model, X=X, y=y: model.fit(X, y)).seconds
            finished = name != "mlic" or model.status_.optimal
            accuracy = 100 * model.score(*_planted(20_000, seed=1))
            yield {
                "method": name,
                "rows": n_rows,
                "seconds": seconds,
                "finished": finished,
                "accuracy": accuracy,
            }
            if not finished:
                break


def _planted(n_rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 10))
    truth = ((X[:, 0] > 0.6) | (X[:, 1] <= 0.3)) & ((X[:, 2] > 0.5) | (X[:, 3] > 0.6))
    return X, truth ^ (rng.random(n_rows) < 0.05)


def main(argv: list[str] | None = None) -> None:
    run_figures("imli", __doc__, (ripper, parts, growth), argv)


if __name__ == "__main__":
    main()
