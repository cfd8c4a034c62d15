"""Fits a learner to a task seed by seed, within a time budget, and remembers the answers."""

import time
from dataclasses import dataclass

import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.papers.models import Model, Ours, Peer
from benchmarks.papers.tasks import CENSUS_SIZES, Splits, Task
from benchmarks.scores import score

FAR = 5  # a fit of this many budgets is too long to start


@dataclass(frozen=True)
class Skipped:
    """A cell that was not measured."""

    reason: str
    predicted_seconds: float | None = None


Cell = pd.DataFrame | Skipped
"""A row for each seed that ran, from seed 0 up."""


class Study:
    def __init__(self, splits: Splits, seeds: int, budget: float, threads: int) -> None:
        self.splits, self.seeds, self.budget, self.threads = splits, seeds, budget, threads
        self._cells: dict[tuple[Model, Task], pd.DataFrame] = {}
        self._warm: set[tuple[Ours, str]] = set()

    def runs(self, model: Model, task: Task) -> pd.DataFrame:
        """The first seed always runs, and each other while the budget lasts."""
        if (model, task) not in self._cells:
            self._warm_up(model, task)
            rows, spent = [], 0.0
            while len(rows) < self.seeds and (not rows or spent < self._allowance(task)):
                self.splits.get(task, len(rows))  # shared by all, so charged to none
                start = time.perf_counter()
                rows.append(self._fit(model, task, seed=len(rows)))
                spent += time.perf_counter() - start
            self._cells[model, task] = pd.DataFrame(rows)
        return self._cells[model, task]

    def runs_if_quick(self, model: Peer, task: Task) -> Cell:
        """Skips a size of the census if time in proportion to the rows would be far past the budget."""
        if task in CENSUS_SIZES[1:]:
            smaller = CENSUS_SIZES[CENSUS_SIZES.index(task) - 1]
            before = self.runs_if_quick(model, smaller)
            seconds = before.predicted_seconds if isinstance(before, Skipped) else before.seconds.mean()
            predicted = seconds * smaller.one_in / task.one_in
            if predicted > FAR * self.budget:
                return Skipped(f"predicted {float(f'{predicted:.1g}'):,g} s", predicted)
        return self.runs(model, task)

    def _allowance(self, task: Task) -> float:
        # The smallest tables vary most from seed to seed, so they need their seeds most.
        return self.budget * (FAR if task.source in ("Titanic", "pima") else 1)

    def _warm_up(self, model: Model, task: Task) -> None:
        # Which of our kernels get compiled can depend on the table.
        if isinstance(model, Ours) and (key := (model.quick(), str(task))) not in self._warm:
            self._warm.add(key)
            split = self.splits.get(task, 0)
            model.quick().build(0, self.threads).fit(split.X_train, split.y_train)

    def _fit(self, model: Model, task: Task, seed: int) -> dict:
        split = self.splits.get(task, seed)
        outcome, fitted = model.fit(split, seed, self.threads)
        classes = sorted(split.y_test.unique())
        many = len(classes) > 2
        # Of two classes F1 is that of the later: died, and married.
        f1 = f1_score(split.y_test, outcome.predicted, labels=None if many else classes[1:], average="micro")
        scores = score(split.y_test, outcome, "micro" if many else "macro")
        size = {"rules": outcome.rules, "conditions": outcome.conditions}
        return scores | size | {"f1": f1, "seconds": outcome.usage.seconds, "model": fitted}
