"""The default learner at an operating point and under limits, beside trees and C5.0."""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

import rapidrules
from benchmarks.entries import LEARNERS, ours
from benchmarks.figures import run_figures
from benchmarks.peers.inputs import one_hot, train_and_test
from benchmarks.protocol import evaluate
from benchmarks.tables import Split, choose_tables, find_tables, folds
from benchmarks.usage import measure

RARE = ("sick", "bank_marketing", "credit_default", "telco_churn", "adult", "census_income_kdd")
RATE, PRECISION, RULES = 0.05, 0.7, 8


def _rare_class_folds(options: argparse.Namespace, every: bool) -> Iterator[tuple[str, list[Split]]]:
    for table in options.tables or RARE:
        X, y = find_tables(options.folder)[table].load()
        yield table, list(folds(X, y == y.value_counts().idxmin(), every=every))


def _alerts(split: Split, threads: int, **settings) -> np.ndarray:
    model = rapidrules.DecisionSetClassifier(max_rules=RULES, n_jobs=threads, **settings)
    return model.fit(split.X_train, split.y_train).predict(split.X_test)


def _tree_leaves(split: Split) -> tuple[pd.DataFrame, np.ndarray]:
    """A class-weighted 16-leaf tree: training totals from its best leaf down, and each test row's leaf."""
    train, test = train_and_test(one_hot(split), split)
    tree = DecisionTreeClassifier(max_leaf_nodes=16, class_weight="balanced", random_state=0).fit(
        train, split.y_train
    )
    leaves = (
        split.y_train.groupby(tree.apply(train))
        .agg(["sum", "size", "mean"])
        .sort_values("mean", ascending=False)
    )
    return leaves[["sum", "size"]].cumsum(), leaves.index.get_indexer(tree.apply(test))


def _with_mean(rows: Iterator[dict]) -> Iterator[dict]:
    table = pd.DataFrame(rows)
    yield from table.to_dict("records")
    yield {"table": "mean", **table.mean(numeric_only=True)}


def f1(options: argparse.Namespace) -> Iterator[dict]:
    """Test F1 of the rare class from at most 8 rules. The tree's threshold is tuned on the training rows."""

    def scores(split: Split) -> dict:
        totals, places = _tree_leaves(split)
        best = np.argmax(totals["sum"] / (totals["size"] + split.y_train.sum()))
        predicted = {"ours": _alerts(split, options.threads, objective="f1"), "tree": places <= best}
        if not LEARNERS["c50"].missing():
            predicted["c50"] = np.asarray(LEARNERS["c50"].fit(split, 1).predicted, bool)
        return {name: 100 * f1_score(split.y_test, alerts) for name, alerts in predicted.items()}

    return _with_mean(
        {"table": t, **pd.DataFrame(map(scores, s)).mean()} for t, s in _rare_class_folds(options, False)
    )


def recall(options: argparse.Namespace) -> Iterator[dict]:
    """Recall at 5% of the rows and at a precision of 0.7, pooled over five folds, in percent.

    The tree takes its best leaves, and of the last one the share that meets the limit on the training rows.
    """

    def counts(split: Split) -> dict:
        y, (totals, places) = split.y_test.to_numpy(), _tree_leaves(split)
        taken = np.linspace(0, len(totals), 100 * len(totals) + 1)
        hits, rows = (
            np.interp(taken, range(len(totals) + 1), [0, *totals[name]]) for name in ("sum", "size")
        )
        by_rate, by_precision = (
            taken[rows <= RATE * len(split.y_train)][-1],
            taken[hits >= PRECISION * rows][-1],
        )
        alerts = {
            "rate": _alerts(split, options.threads, objective="recall", at_alert_rate=RATE),
            "precision": _alerts(split, options.threads, objective="recall", at_precision=PRECISION),
            "tree_rate": np.clip(by_rate - places, 0, 1),
            "tree_precision": np.clip(by_precision - places, 0, 1),
        }
        hit_counts = {f"{name}_hits": raised @ (1.0 * y) for name, raised in alerts.items()}
        return {
            "rows": len(y),
            "positives": y.sum(),
            **{n: raised.sum() for n, raised in alerts.items()},
            **hit_counts,
        }

    def pooled(table: str, splits: list[Split]) -> dict:
        total = pd.DataFrame(map(counts, splits)).sum()
        return {
            "table": table,
            "alert_rate": 100 * total["rate"] / total["rows"],
            "caught": 100 * total["rate_hits"] / total["positives"],
            "tree_caught": 100 * total["tree_rate_hits"] / total["positives"],
            "precision": 100 * total["precision_hits"] / total["precision"],
            "interval": 196 * (PRECISION * (1 - PRECISION) / total["precision"]) ** 0.5,
            "recall": 100 * total["precision_hits"] / total["positives"],
            "tree_recall": 100 * total["tree_precision_hits"] / total["positives"],
        }

    return _with_mean(pooled(table, splits) for table, splits in _rare_class_folds(options, True))


def caps(options: argparse.Namespace) -> Iterator[dict]:
    """Accuracy of 5 rules of 3 conditions beside a depth-3 tree, on the suite's two-class tables."""
    capped = ours("DecisionSetClassifier", {"max_rules": 5, "max_length": 3})

    def tree(split: Split) -> float:
        train, test = train_and_test(one_hot(split), split)
        return 100 * DecisionTreeClassifier(max_depth=3, random_state=0).fit(train, split.y_train).score(
            test, split.y_test
        )

    def rows() -> Iterator[dict]:
        for table, file in choose_tables(
            options.folder, None if options.tables else ["suite"], options.tables
        ).items():
            X, y = file.load()
            if y.nunique() == 2:
                splits = list(folds(X, y))
                yield {
                    "table": table,
                    "ours": evaluate(capped, splits, options.threads)["accuracy"],
                    "tree": np.mean([*map(tree, splits)]),
                }

    return _with_mean(rows())


def cost(options: argparse.Namespace) -> Iterator[dict]:
    """Each setting's time over the default's, the best of three fits."""

    def seconds(split: Split, **settings) -> float:
        model = rapidrules.DecisionSetClassifier(n_jobs=options.threads, **settings)
        return min(measure(lambda: model.fit(split.X_train, split.y_train)).seconds for _ in range(3))

    for table, (split, *_) in _rare_class_folds(options, False):
        number = split.X_train.select_dtypes("number").nunique().idxmax()
        first = str(rapidrules.DecisionSetClassifier(max_rules=1).fit(split.X_train, split.y_train).ruleset_)
        settings = {
            "balanced": {"objective": "balanced"},
            "f1": {"objective": "f1"},
            "rate": {"objective": "recall", "at_alert_rate": RATE},
            "precision": {"objective": "recall", "at_precision": PRECISION},
            "caps": {"max_rules": 5, "max_length": 3},
            "minima": {"min_support": 0.005, "min_precision": 0.6},
            "monotone": {"monotone": {number: 1}},
            "special": {"special": {number: [0]}},
            "keep": {"keep": first},
        }
        plain = seconds(split)
        yield {"table": table, "seconds": plain} | {
            name: seconds(split, **own) / plain for name, own in settings.items()
        }


def main(argv: list[str] | None = None) -> None:
    run_figures("operating", __doc__, (f1, recall, caps, cost), argv)


if __name__ == "__main__":
    main()
