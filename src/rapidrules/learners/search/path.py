"""The path from few rules to many, as the penalty on a condition falls."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rapidrules.learners.search.goals import Goal
from rapidrules.learners.search.losses import alert_loss
from rapidrules.learners.search.searcher import Searcher
from rapidrules.learners.search.task import Snapshot, Task

WARINESS = 5
SQUEEZE = 1.3  # how fast the penalty rises to bring the rules within a cap
OVERGROWTH = 3  # rules this many times past a cap have nothing more to offer it


class Path:
    """Searches run free of the caps, and their rules are then cut to fit.

    A search takes broad rules first and mends them with exceptions, and so can miss a set of exact ones.
    For each of `wary_defaults`, another runs beside it to which a wrong rule costs more than a missing one.
    """

    def __init__(self, task: Task, default: int, wary_defaults: Sequence[int]) -> None:
        self._task = task
        self._searchers = [Searcher(task, default)]
        for other in wary_defaults:
            costs = task.loss.by_label.copy()
            costs[other] *= WARINESS
            self._searchers.append(Searcher(replace(task, loss=task.loss._replace(by_label=costs)), other))
        self.best = self._searchers[0].snapshot()
        self.settled = False
        """Whether the last step added nothing, and a close look at all the rows has nothing to add either."""

    @property
    def exhausted(self) -> bool:
        """Whether a lower penalty has nothing more to give."""
        overgrown = all(self._fill(searcher) > OVERGROWTH for searcher in self._searchers)
        return overgrown or self.best.training_loss < 1e-9

    def advance(self, penalty: float) -> Snapshot:
        self._step(penalty)
        found = [self.best]
        for searcher in self._searchers:
            snapshot = searcher.snapshot()
            if searcher.task is not self._task:
                judged_fairly = Searcher.resume(self._task, snapshot)
                judged_fairly.refine(penalty)
                snapshot = judged_fairly.snapshot()
            found.append(snapshot if self._fill(snapshot) <= 1 else self._cut_to_fit(snapshot, penalty))
        self.best = min(found, key=lambda snapshot: snapshot.cost(penalty))
        return self.best

    def _step(self, penalty: float) -> None:
        for searcher in self._searchers:
            searcher.step(penalty)

    def _fill(self, rules: Searcher | Snapshot) -> float:
        return self._task.limits.fill(rules.n_rules, rules.size)

    def _cut_to_fit(self, snapshot: Snapshot, penalty: float) -> Snapshot:
        searcher, squeezed = Searcher.resume(self._task, snapshot), penalty
        while self._fill(searcher) > 1:
            if searcher.n_rules > self._task.limits.max_rules or self._task.run.cut_short:
                searcher.drop_weakest(
                    1 + int((searcher.n_rules - snapshot.n_kept) * (1 - 1 / self._fill(searcher)) / 3)
                )
            else:
                squeezed *= SQUEEZE
            searcher.refine(squeezed)
        searcher.obey_caps()
        for falling in (squeezed / SQUEEZE**2, math.sqrt(squeezed * penalty) / SQUEEZE, penalty):
            searcher.step(max(falling, penalty))
        return searcher.snapshot()


class SteeredPath(Path):
    """Rules for one class, with the costs of errors steered toward a goal on the way."""

    def __init__(self, task: Task, goal: Goal) -> None:
        assert task.only is not None
        super().__init__(task, 1 - task.only, ())
        self._goal, self._positive = goal, task.only
        bare = self.best.alerts(task.only)
        self._threshold = goal.first_threshold(bare.positives / bare.total)

    def advance(self, penalty: float) -> Snapshot:
        costs = alert_loss(self._threshold, self._positive).by_label
        self._task = replace(self._task, loss=self._task.loss._replace(by_label=costs))
        self._searchers = [Searcher.resume(self._task, searcher.snapshot()) for searcher in self._searchers]
        self.best = Searcher.resume(self._task, self.best).snapshot()
        best = super().advance(penalty)
        self._threshold = self._goal.next_threshold(self._threshold, best.alerts(self._positive))
        return best


def refit(task: Task, snapshot: Snapshot, penalty: float, n_steps: int = 1) -> Snapshot:
    """Fit a fold's rules to other rows, in steps that halve down to `penalty`, with fine thresholds."""
    searcher = Searcher.resume(task, snapshot)
    searcher.obey_caps()
    searcher.slide_thresholds(penalty)
    for steps_left in reversed(range(n_steps)):
        searcher.step(penalty * 2**steps_left)
    searcher.slide_thresholds(penalty)
    return searcher.snapshot()
