"""The RAPID paper's Tables IV to VIII and Figure 3. A figure's docstring is its caption."""

from collections.abc import Callable, Iterator

import pandas as pd

from benchmarks.papers import published
from benchmarks.papers.markdown import beside, shown, spread
from benchmarks.papers.models import (
    BITSET_RAPID,
    FIXED,
    IDS,
    RAPID,
    RAPID_PEERS,
    SUPPORTS,
    Ours,
    Peer,
    fixed,
    tuned,
)
from benchmarks.papers.study import Cell, Study
from benchmarks.papers.tasks import CENSUS_SIZES, RAPID_TASKS, TITANIC, Task

METHODS = {"RAPID": RAPID, "IDS": IDS}
METRICS = ("fraction_overlap", "fraction_uncovered", "mean_rule_length", "n_rules", "fraction_classes")


def table4(study: Study) -> Iterator[dict]:
    """Table IV: each term for RAPID over the same for IDS, on Titanic, with all weights at 1.

    The terms include their constants, which grow with each method's own number of candidates.
    """
    ratios = [
        _terms(study.runs(fixed(RAPID, support), TITANIC)) / _terms(study.runs(fixed(IDS, support), TITANIC))
        for support in SUPPORTS
    ]
    for term in ratios[0]:
        theirs = published.TABLE_IV.get(term, (None, None))
        yield {"ratio": term} | {
            f"support {support:.0%}": beside(spread(ratio[term], 2), figure)
            for support, ratio, figure in zip(SUPPORTS, ratios, theirs, strict=True)
        }


def table5(study: Study) -> Iterator[dict]:
    """Table V: the interpretability metrics on Titanic's test rows, with tuned weights.

    Our models have dropped the rules that decide no training row.
    """
    for name, model in _at_each_support(METHODS, tuned).items():
        evaluations = []
        for seed, fitted in enumerate(study.runs(model, TITANIC).model):
            split = study.splits.get(TITANIC, seed)
            evaluations.append(fitted.ruleset_.evaluate(split.X_test, split.y_test))
        yield {"model": name} | {
            metric: beside(spread((evaluation[metric] for evaluation in evaluations), 2), figure)
            for metric, figure in zip(METRICS, published.TABLE_V[name], strict=True)
        }


def table6(study: Study) -> Iterator[dict]:
    """Table VI: seconds for one warm fit, with all weights at 1.

    "RAPID on bitsets" is the default engine, also without the polish. The peers fit every row, one-hot, with
    the installed scikit-learn's defaults; the network has the paper's layers of 8, 16, 16 and 8.
    """
    methods = {"RAPID": RAPID, "RAPID on bitsets": BITSET_RAPID, "IDS": IDS}
    for name, model in _at_each_support(methods, fixed).items():
        cells = [study.runs(model, task) for task in RAPID_TASKS]
        yield _by_task(name, cells, "seconds", published.TABLE_VI)
    for name in RAPID_PEERS:
        runs = study.runs if name == "DT" else study.runs_if_quick  # the tree is the yardstick at every size
        yield _by_task(name, [runs(Peer(name), task) for task in RAPID_TASKS], "seconds", published.TABLE_VI)


def table7(study: Study) -> Iterator[dict]:
    """Table VII: test AUC, with tuned weights. Mushroom's is micro-averaged.

    On the census the peers fit the distinct rows, weighted by their counts. The loss is the same, though the
    forest's bootstrap and the network's batches then draw on distinct rows.
    """
    return _accuracy(study, "auc", published.TABLE_VII)


def table8(study: Study) -> Iterator[dict]:
    """Table VIII: test F1 from the fits of Table VII: of died, of married, and micro-averaged on mushroom."""
    return _accuracy(study, "f1", published.TABLE_VIII)


def figure3(study: Study) -> Iterator[dict]:
    """Figure 3: the time of IDS over that of RAPID, on Titanic, with all weights at 1."""
    for support, figure in published.FIGURE_3.items():
        ids, rapid = (study.runs(fixed(model, support), TITANIC).seconds for model in (IDS, RAPID))
        times = {"IDS seconds": spread(ids), "RAPID seconds": spread(rapid)}
        yield {"support": f"{support:.0%}", **times, "ratio": beside(spread(ids / rapid), figure)}


def _at_each_support(methods: dict[str, Ours], weighted: Callable[[Ours, float], Ours]) -> dict[str, Ours]:
    return {
        f"{name} {support:.0%}": weighted(model, support)
        for name, model in methods.items()
        for support in SUPPORTS
    }


def _terms(runs: pd.DataFrame) -> pd.DataFrame:
    names = [f"f{number}" for number in range(1, 8)]
    terms = pd.DataFrame([list(model.objective_terms_) for model in runs.model], columns=names)
    total = (terms * list(FIXED)).sum(axis=1)
    return terms.assign(f=total, candidates=[model.n_candidates_ for model in runs.model])


def _accuracy(study: Study, measure: str, theirs: dict) -> Iterator[dict]:
    for name, model in _at_each_support(METHODS, tuned).items():
        yield _by_task(name, [study.runs(model, task) for task in RAPID_TASKS], measure, theirs, 3)
    for name in RAPID_PEERS:
        cells = [study.runs(_quickest(name, task), task) for task in RAPID_TASKS]
        yield _by_task(name, cells, measure, theirs, 3)


def _quickest(name: str, task: Task) -> Peer:
    return Peer(name, distinct=task in CENSUS_SIZES)


def _by_task(name: str, cells: list[Cell], measure: str, theirs: dict, decimals: int | None = None) -> dict:
    figures = theirs.get(name, [None] * len(cells))
    return {"model": name} | {
        str(task): beside(shown(cell, measure, decimals), figure)
        for task, cell, figure in zip(RAPID_TASKS, cells, figures, strict=True)
    }
