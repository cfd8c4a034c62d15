"""One learner on one table: warm fits over the folds, and a fit's memory in a fresh process."""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import usage
from benchmarks.learner import Learner
from benchmarks.scores import score
from benchmarks.tables import Split

WARM_UP_ROWS = 500  # enough to load a learner's code, and too few to leave memory behind


def evaluate(learner: Learner, splits: Sequence[Split], threads: int = 1, average: str = "macro") -> dict:
    """Means over the splits."""
    rows = []
    with _quiet_and_limited(threads):
        if not learner.external:
            # Which of our kernels get compiled can depend on the table's size.
            learner.fit(splits[0] if learner.ours else _sample(splits[0]), threads)
        for split in splits:
            outcome = learner.fit(split, threads)
            size = {"rules": outcome.rules, "conditions": outcome.conditions}
            rows.append(score(split.y_test, outcome, average) | size | {"seconds": outcome.usage.seconds})
    return pd.DataFrame(rows).mean().to_dict()


def memory(learner: Learner, split: Split, threads: int = 1) -> dict:
    """The peak memory of one warm fit. Another program's is not measured."""
    if learner.external:
        return {}
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        used = process.submit(_watch_fit, learner, split, threads).result()
    return {"extra_mb": used.extra_mb, "peak_mb": used.peak_mb}


def _watch_fit(learner: Learner, split: Split, threads: int) -> usage.Usage:
    usage.watch_memory = True
    with _quiet_and_limited(threads):
        learner.fit(_sample(split), threads)
        return learner.fit(split, threads).usage


def _sample(split: Split) -> Split:
    step = max(1, len(split.y_train) // WARM_UP_ROWS)
    X, y = split.X_train.iloc[::step], split.y_train.iloc[::step]
    return Split(X, y, X, y)


@contextmanager
def _quiet_and_limited(threads: int) -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"), threadpool_limits(threads):
        yield
