"""The regressor beside trees, Cubist and gradient boosting."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import rapidrules
from benchmarks.figures import run_figures
from benchmarks.peers import c50, trees
from benchmarks.peers.inputs import one_hot, plain, train_and_test
from benchmarks.peers.program import output_of
from benchmarks.tables import Split, choose_tables, folds
from benchmarks.usage import measure

CAP = 20


def _fitted(model, train, test, split: Split, size: Callable) -> dict:
    seconds = measure(lambda: model.fit(train, split.y_train)).seconds
    return {"r2": r2_score(split.y_test, model.predict(test)), "conditions": size(model), "seconds": seconds}


def _ours(split: Split, **settings) -> dict:
    model = rapidrules.DecisionSetRegressor(**settings)
    return _fitted(model, split.X_train, split.X_test, split, lambda model: model.ruleset_.n_conditions)


def _tree_size(tree: DecisionTreeRegressor) -> int:
    """A rule for each leaf but the one with the most conditions, which becomes the default."""
    lengths = [length for _, length in trees.leaves(tree)]
    return sum(lengths) - max(lengths)


def _capped_tree(split: Split) -> dict:
    """The best on the test rows of the trees that fit the cap, which favours the tree."""
    train, test = train_and_test(one_hot(split), split)
    grown = (DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0) for leaves in range(2, CAP))
    results = (_fitted(tree, train, test, split, _tree_size) for tree in grown)
    return max((result for result in results if result["conditions"] <= CAP), key=lambda result: result["r2"])


def _tuned_tree(split: Split) -> dict:
    inner = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(DecisionTreeRegressor(random_state=0), {"max_leaf_nodes": trees.LEAVES}, cv=inner)
    return _fitted(
        search, *train_and_test(one_hot(split), split), split, lambda s: _tree_size(s.best_estimator_)
    )


def _boosting(split: Split) -> dict:
    model = HistGradientBoostingRegressor(random_state=0)
    return _fitted(model, *train_and_test(plain(split), split), split, lambda _: None)


def _cubist(split: Split) -> dict:
    table = plain(split).reset_index(drop=True).assign(y=split.y_train.reset_index(drop=True))
    with TemporaryDirectory() as folder:
        table_path, answers = Path(folder, "table.csv"), Path(folder, "answers.csv")
        table.to_csv(table_path, index=False)
        output = output_of([c50.RSCRIPT, Path(c50.__file__).with_name("cubist.R"), table_path, answers])
        r2 = r2_score(split.y_test, pd.read_csv(answers).predicted)
    seconds, model = output.split("\n", 1)
    return {"r2": r2, "conditions": c50.size(model)[1], "seconds": float(seconds)}


def peers(options: argparse.Namespace) -> Iterator[dict]:
    """Test R2, conditions and seconds. Cubist's rules also hold linear models, which are not counted."""
    learners = {
        "ours": partial(_ours, n_jobs=options.threads),
        "tuned tree": _tuned_tree,
        f"ours, {CAP}": partial(_ours, n_jobs=options.threads, max_conditions=CAP),
        f"tree, {CAP}": _capped_tree,
        "boosting": _boosting,
    } | ({} if c50.missing() else {"cubist": _cubist})
    for table, file in choose_tables(
        options.folder, None if options.tables else ["regression"], options.tables
    ).items():
        splits = list(folds(*file.load(), stratified=False))
        learners["ours"](splits[0])
        for name, learner in learners.items():
            with threadpool_limits(1):
                yield {
                    "table": table,
                    "learner": name,
                    **pd.DataFrame(map(learner, splits), dtype=float).mean(),
                }


def main(argv: list[str] | None = None) -> None:
    run_figures("regression", __doc__, (peers,), argv)


if __name__ == "__main__":
    main()
