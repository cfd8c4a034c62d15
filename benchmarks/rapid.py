"""RAPID's own figures, each beside its peer in the same run."""

import argparse
from collections.abc import Iterator
from functools import partial

from benchmarks import paper_tasks
from benchmarks.entries import LEARNERS, ours
from benchmarks.figures import run_figures
from benchmarks.learner import Learner
from benchmarks.peers.trees import run_tree
from benchmarks.protocol import evaluate, memory
from benchmarks.startup import startup_seconds
from benchmarks.tables import Split, choose_tables, folds

TUNED = ours("RAPIDClassifier", {"min_support": 0.1, "n_trials": 100})
FIXED = ours("RAPIDClassifier", {"min_support": 0.1, "lambdas": (1.0,) * 7})
CENSUS_LEAVES = 16  # a full tree of the census has thousands, and is no model to read


def tasks(options: argparse.Namespace) -> Iterator[dict]:
    """The paper's three tasks at 10% support, tuned, beside scikit-learn's tree on the same folds."""
    folder = options.folder
    for task, splits, leaves, average in (
        ("titanic", list(folds(*paper_tasks.titanic(folder))), None, "macro"),
        ("mushroom", list(folds(*paper_tasks.mushroom(folder))), None, "micro"),
        ("census", [paper_tasks.census_split(folder, options.census_rows)], CENSUS_LEAVES, "macro"),
    ):
        rapid = evaluate(TUNED, splits, options.threads, average)
        tree = evaluate(Learner(partial(run_tree, leaves=leaves)), splits, average=average)
        yield {"task": task, **rapid, "tree_auc": tree["auc"], "auc_gap": rapid["auc"] - tree["auc"]}


def census(options: argparse.Namespace) -> Iterator[dict]:
    """One fit of the census task, beside scikit-learn's default tree on one-hot columns."""
    X, y = paper_tasks.resample(*paper_tasks.census(options.folder), options.census_rows)
    split = Split(X, y, X.head(100), y.head(100))  # only the fit matters here
    tree_seconds = evaluate(Learner(run_tree), [split])["seconds"]
    for weights, learner in ("fixed", FIXED), ("100 trials", TUNED):
        seconds = evaluate(learner, [split], options.threads)["seconds"]
        times = {"seconds": seconds, "tree_seconds": tree_seconds, "times_faster": tree_seconds / seconds}
        yield {"weights": weights, "rows": len(y), **times, **memory(learner, split, options.threads)}


def suite(options: argparse.Namespace) -> Iterator[dict]:
    """Default settings on each table's first fold, beside one HistGradientBoostingClassifier fit."""
    groups = None if options.tables else ["suite"]
    for table, file in choose_tables(options.folder, groups, options.tables).items():
        split = next(folds(*file.load()))
        rapid = evaluate(LEARNERS["rapid"], [split], options.threads)
        boosting = evaluate(LEARNERS["boosting"], [split])["seconds"]
        times = {"boosting_seconds": boosting, "time_ratio": rapid["seconds"] / boosting}
        yield {"table": table, **rapid, **times, **memory(LEARNERS["rapid"], split, options.threads)}


def startup(options: argparse.Namespace) -> Iterator[dict]:
    """Whole commands on the example file. The first fit starts with nothing compiled."""
    yield startup_seconds()


def main(argv: list[str] | None = None) -> None:
    run_figures("rapid", __doc__, (tasks, census, suite, startup), argv)


if __name__ == "__main__":
    main()
