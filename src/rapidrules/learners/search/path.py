"""The path from few rules to many, as the penalty on a condition falls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidrules.learners.search.searcher import Searcher, Snapshot, Task

WARINESS = 5
SQUEEZE = 1.3  # how fast the penalty rises to bring the rules within a cap
OVERGROWTH = 3  # rules this many times past a cap have nothing more to offer it


@dataclass(frozen=True)
class Caps:
    max_rules: float = math.inf
    max_conditions: float = math.inf

    def fill(self, rules: Searcher | Snapshot) -> float:
        """The share of the tighter cap that the rules take."""
        return max(rules.n_rules / self.max_rules, rules.size / self.max_conditions)


class Path:
    """Searches run free of the caps, and their rules are then cut to fit.

    A search takes broad rules first and mends them with exceptions, and so can miss a set of exact ones.
    For each of `wary_defaults`, another runs beside it to which a wrong rule costs more than a missing one.
    """

    def __init__(self, task: Task, default: int, wary_defaults: Sequence[int], caps: Caps) -> None:
        self._task, self._caps = task, caps
        self._searchers = [Searcher(task, default)]
        for other in wary_defaults:
            costs = task.loss.by_label.copy()
            costs[other] *= WARINESS
            self._searchers.append(Searcher(replace(task, loss=task.loss._replace(by_label=costs)), other))
        self.best = self._searchers[0].snapshot()

    @property
    def exhausted(self) -> bool:
        """Whether a lower penalty has nothing more to give."""
        overgrown = all(self._caps.fill(searcher) > OVERGROWTH for searcher in self._searchers)
        return overgrown or self.best.training_loss < 1e-9

    def advance(self, penalty: float) -> Snapshot:
        found = [self.best]
        for searcher in self._searchers:
            searcher.step(penalty)
            snapshot = searcher.snapshot()
            if searcher.task is not self._task:
                judged_fairly = Searcher.resume(self._task, snapshot)
                judged_fairly.refine(penalty)
                snapshot = judged_fairly.snapshot()
            found.append(snapshot if self._caps.fill(snapshot) <= 1 else self._cut_to_fit(snapshot, penalty))
        self.best = min(found, key=lambda snapshot: snapshot.cost(penalty))
        return self.best

    def _cut_to_fit(self, snapshot: Snapshot, penalty: float) -> Snapshot:
        searcher, caps, squeezed = Searcher.resume(self._task, snapshot), self._caps, penalty
        while caps.fill(searcher) > 1:
            if searcher.n_rules > caps.max_rules or self._task.run.cut_short:
                searcher.drop_weakest(1 + int(searcher.n_rules * (1 - 1 / caps.fill(searcher)) / 3))
            else:
                squeezed *= SQUEEZE
            searcher.refine(squeezed)
        searcher.max_rules, searcher.max_conditions = caps.max_rules, caps.max_conditions
        for falling in (squeezed / SQUEEZE**2, math.sqrt(squeezed * penalty) / SQUEEZE, penalty):
            searcher.step(max(falling, penalty))
        return searcher.snapshot()


def refit(task: Task, snapshot: Snapshot, penalty: float, caps: Caps, n_steps: int = 1) -> Snapshot:
    """Fit a fold's rules to other rows, in steps that halve down to `penalty`, with fine thresholds."""
    searcher = Searcher.resume(task, snapshot)
    searcher.max_rules, searcher.max_conditions = caps.max_rules, caps.max_conditions
    searcher.slide_thresholds(penalty)
    for steps_left in reversed(range(n_steps)):
        searcher.step(penalty * 2**steps_left)
    searcher.slide_thresholds(penalty)
    return searcher.snapshot()
