"""The path of a set on a tall table. If it stops growing, the table may be just a few rules."""

import math
from collections.abc import Sequence

from rapidrules.learners.search.close_look import CloseSearcher
from rapidrules.learners.search.path import Path
from rapidrules.learners.search.task import Snapshot, Task

TALL_ROWS = 100_000  # from here, a rule can be beyond doubt and yet too rare to show in a sample
CLOSE_PENALTY = 1 / 16  # of the root of the count: low enough for a rare rule to pay, and too high for noise
IDLE_STEPS = 2  # more than those that grew, since any path pauses now and then
MAX_RARE_RULES = 8  # in one step
DEFAULT_SHARE = 0.15  # a rarer class is hardly what is left when the rules have fired


class TallPath(Path):
    def __init__(self, task: Task, default: int, other_defaults: Sequence[int]) -> None:
        super().__init__(task, default, ())
        self._searchers = [searcher := CloseSearcher(task, default)]
        self._searcher, totals = searcher, self.best.decided.sum(axis=0)
        self._untried = [other for other in other_defaults if totals[other] >= DEFAULT_SHARE * totals.sum()]
        self._close_penalty = CLOSE_PENALTY * math.sqrt(totals.sum())
        self._penalties, self._n_idle = list[float](), 0

    def _step(self, penalty: float) -> None:
        self._penalties.append(penalty)
        size = self._searcher.size
        self._searcher.step(penalty)
        idle = self._searcher.size <= size
        self._n_idle, self.settled = max(self._n_idle + (1 if idle else -1), 0), self.settled and idle
        if penalty > self._close_penalty:
            self._slide_if_it_pays(penalty)
        elif idle and self._n_idle >= IDLE_STEPS and not self.settled:
            self.settled = _complete(self._searcher, penalty)
            while self._untried:
                self._try_default(self._untried.pop(), penalty)
        self._searchers = [self._searcher]

    def _slide_if_it_pays(self, penalty: float) -> None:
        """A sharp border between two coarse cuts leaves a sliver, which later steps would patch."""
        before = self._searcher.snapshot()
        trial = CloseSearcher.resume(self._task, before)
        trial.slide_thresholds(penalty)
        if trial.snapshot().cost(penalty) < before.cost(penalty) - penalty:
            self._searcher = trial

    def _try_default(self, default: int, penalty: float) -> None:
        """Rules that cover most rows make theirs the commonest class, and are then learned inside out."""
        rival, ours = CloseSearcher(self._task, default), self._searcher.snapshot()
        for earlier in self._penalties:
            rival.step(earlier)
            rival.slide_thresholds(earlier)
        if rival.size > ours.size:
            return
        settled, theirs = _complete(rival, penalty), rival.snapshot()
        if _awkwardness(theirs) < _awkwardness(ours) and theirs.cost(penalty) < ours.cost(penalty) + penalty:
            self._searcher, self.settled = rival, settled
            self.best = theirs if self._fill(theirs) <= 1 else self.best


def plateau_penalty(penalty: float, count: float) -> float:
    """That of the close look, so that a refit keeps what it found, but never so low as to let noise in."""
    return max(penalty / 2, CLOSE_PENALTY / 4 * math.sqrt(count))


def _complete(searcher: CloseSearcher, penalty: float) -> bool:
    """Add the rare rules, and say whether that was all of them."""
    searcher.slide_thresholds(penalty)
    # At the next step's penalty, since the look is not repeated while the rules stay as they are.
    return not all(searcher.look_closely(penalty / 2) for _ in range(MAX_RARE_RULES))


def _awkwardness(snapshot: Snapshot) -> tuple[int, int, int]:
    """Of two sets that do about the same, the plainer has fewer exceptions, conditions, or long rules."""
    return int((snapshot.outcomes[:-1] == snapshot.outcomes[-1]).sum()), snapshot.size, -snapshot.n_rules
