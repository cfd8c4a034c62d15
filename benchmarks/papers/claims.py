"""Figures that the papers lack, which test their claims. A figure's docstring is its caption."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.papers import published
from benchmarks.papers.markdown import beside, spread
from benchmarks.papers.models import BITSET_RAPID, IDS, POLISHED_IDS, RAPID, Peer, fixed, tuned
from benchmarks.papers.study import FAR, Study
from benchmarks.papers.tasks import CENSUS, MUSHROOM, TITANIC, WHOLE_MUSHROOM, Task
from benchmarks.tables import Split
from rapidrules.coverage.column_order import in_own_order
from rapidrules.coverage.rows import collect_rows
from rapidrules.coverage.runs import lay_out
from rapidrules.learners.submodular import rapid
from rapidrules.learners.submodular.bitset_engine import BitsetEngine
from rapidrules.learners.submodular.objective import Problem
from rapidrules.run import Run
from rapidrules.tables.training import training_table

COLUMNS = (2, 4, 6, 8, 10, 12)  # with more, the budget of candidates cuts their number back


def algorithm(study: Study) -> Iterator[dict]:
    """The algorithm's share of the speed-up: IDS and RAPID, unpolished, on the same bitset engine.

    Warm fits at 10% support with all weights at 1, telling edible from poisonous mushrooms by their first
    columns. The seconds include reading the table, which both pay alike.
    """
    for columns in COLUMNS:
        task, row, seconds = Task(WHOLE_MUSHROOM, columns=columns), {"columns": columns}, {}
        for name, model in ("IDS", IDS), ("RAPID", BITSET_RAPID):
            runs = study.runs(fixed(model), task)
            seconds[name] = runs.seconds
            row[f"{name} candidates"] = round(np.mean([fitted.n_candidates_ for fitted in runs.model]))
            row[f"{name} seconds"] = spread(runs.seconds)
        yield row | {"ratio": spread(seconds["IDS"] / seconds["RAPID"])}
        if seconds["IDS"].mean() > FAR * study.budget:
            return


def approximation(study: Study) -> Iterator[dict]:
    """The published threshold of the table G beside an exact G, at 10% support with all weights at 1.

    The seeds are the same. Gain is the objective of the chosen rules, counted exactly, less that of no rules.
    """
    for task in TITANIC, CENSUS, MUSHROOM:
        rough, exact = study.runs(fixed(RAPID), task), study.runs(fixed(RAPID).but(overlap_support=0), task)
        seeds = range(min(len(rough), len(exact)))
        same = sum(_rules(rough.model[seed]) == _rules(exact.model[seed]) for seed in seeds)
        gains = np.array([_gains(rough.model[s], exact.model[s], study.splits.get(task, s)) for s in seeds])
        yield {
            "task": task,
            "seeds with the same rules": f"{same} of {len(seeds)}",
            "gain, published": spread(gains[:, 0]),
            "gain, exact": spread(gains[:, 1]),
            "AUC, published": spread(rough.auc[seeds], 3),
            "AUC, exact": spread(exact.auc[seeds], 3),
        }


def targets(study: Study) -> Iterator[dict]:
    """IDS where the original is slow or times out, and the FP-tree engine beside the default tree.

    All at 10% support.
    """
    ids, tree = study.runs(tuned(IDS), TITANIC), study.runs(Peer("DT"), TITANIC)
    ours, theirs = study.runs(fixed(RAPID), CENSUS).seconds, study.runs(Peer("DT"), CENSUS).seconds
    figures = {
        "IDS on Titanic, fixed weights: seconds": beside(
            spread(study.runs(fixed(IDS), TITANIC).seconds), published.TABLE_VI["IDS 10%"][0]
        ),
        "IDS on Titanic, tuned: AUC": spread(ids.auc, 3),
        "The tree on Titanic: AUC": spread(tree.auc, 3),
        "IDS less the tree, seed by seed: AUC": spread(ids.auc - tree.auc, 3),
        "Polished IDS less the tree: AUC": spread(study.runs(tuned(POLISHED_IDS), TITANIC).auc - tree.auc, 3),
        "Polished IDS on the census, tuned: seconds": spread(study.runs(tuned(POLISHED_IDS), CENSUS).seconds),
        "IDS on mushroom, tuned: seconds": spread(study.runs(tuned(IDS), MUSHROOM).seconds),
        "IDS on the census, tuned: seconds": spread(study.runs(tuned(IDS), CENSUS).seconds),
        "The FP-tree engine on the census, fixed weights: seconds": spread(ours),
        "The tree on the census: seconds": spread(theirs),
        "The tree's mean time over the FP-tree engine's": f"{theirs.mean() / ours.mean():.1f}",
    }
    for figure, value in figures.items():
        yield {"figure": figure, "value": value}


def _rules(fitted: Any) -> set:
    return {(frozenset(rule.conditions), rule.outcome) for rule in fitted.ruleset_.rules}


def _gains(rough: Any, exact: Any, split: Split) -> tuple[float, float]:
    """A fitted model has lost its idle rules, so the rough choice is made again, and counted on bitsets."""
    run, seed, weights = Run.start(rough.n_jobs, None), rough.random_state, rough.lambdas_
    rows = collect_rows(in_own_order(training_table(split.X_train, split.y_train), Run()), seed, run)
    method = rapid.RAPID(rough, seed, run)
    problem = method.pose(rows)
    recounted = Problem(problem.candidates, BitsetEngine(lay_out(rows), problem.candidates, run))
    chosen = recounted.terms(method.maximise(problem, weights, final=True))
    empty = np.array(recounted.terms([]))
    return np.dot(weights, chosen - empty), np.dot(weights, exact.objective_terms_ - empty)
