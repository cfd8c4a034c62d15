"""The default learner: follow the path on folds, choose a point by validation, then fit it to all rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import BinTest, Conjunction, merge_tests, unpack
from rapidrules.coverage.covers import first_to_fire, members
from rapidrules.coverage.features import CategoryFeature
from rapidrules.coverage.rows import Rows
from rapidrules.learners.draft import Draft
from rapidrules.learners.search.grid import Grid, Layout, draw_sample
from rapidrules.learners.search.losses import (
    ERRORS,
    LOG_LOSS,
    SQUARED,
    Loss,
    Vector,
    error_loss,
    log_loss,
    squared_loss,
)
from rapidrules.learners.search.path import Caps, Path, refit
from rapidrules.learners.search.searcher import Snapshot, Task
from rapidrules.learners.search.teacher import teach
from rapidrules.learners.search.validation import Point, Validator, choose, is_past_its_best
from rapidrules.rules.settling import Policy
from rapidrules.run import Run
from rapidrules.settings import DecisionSetSettings, SearchSettings


class Effort(NamedTuple):
    price: float
    """What a doubling of the size must take off the root of the loss."""
    taught_rows: int
    """The teacher tops a table up to this many rows."""
    taught_penalty: float
    """The share of the penalty, weight for weight, that the teacher's cleaner labels still need."""
    taught_steps: int
    validated_rows: int = 12_000
    """Folds are added until they have searched this many rows."""


EFFORTS = {
    "small": Effort(0.013, 10_000, 1.0, 1),
    "medium": Effort(0.0022, 10_000, 0.5, 1),
    "large": Effort(0.0005, 50_000, 0.24, 3),
}
# For numbers a step costs more and each row tells more, so fewer rows are taught and held back.
NUMBER_EFFORTS = {
    "small": Effort(0.02, 5_000, 1.0, 1, 1_500),
    "medium": Effort(0.004, 5_000, 0.3, 1, 1_500),
    "large": Effort(0.001, 30_000, 0.2, 2),
}
MANY_ROWS = 20
N_FOLDS = 4
MIN_PENALTY = 0.2  # below this, one row would pay for a whole rule
MIN_SQUARED_PENALTY = 0.005  # in variances of the target, of which little may be left to explain
FINAL_PENALTY = 1.3  # all the rows are a third more than a fold learned from
SEGMENT_PENALTY = 0.9  # a ranking gains from finer segments than the log loss asks for
EITHER_DEFAULT_ROWS = 3_000  # up to here, a second search tries the rarer of two classes as the default
MAX_TAUGHT_PER_ROW = 24
MAX_VOTES = 1 << 23  # made-up rows times classes
NOTHING_TO_TEACH = 0.01  # rules that leave this share of the loss are as good as the teacher
SMOOTH_LABELS = 0.3  # drawn from the teacher's probabilities, labels are smooth enough for this much penalty
DRAWN_PENALTY = 7  # in made-up rows: any less, and rules would learn the luck of the draw
SEGMENTS_INSTEAD = (
    "No rule improved accuracy on validation rows, so these are risk segments: use their probabilities."
)


@dataclass(frozen=True)
class DecisionSetSearch:
    settings: SearchSettings
    seed: int
    run: Run

    def learn(self, rows: Rows) -> Draft:
        if not rows.features:
            return Draft()
        plan = _Plan(rows, self.settings, self.seed, self.run)
        if rows.amounts is not None:
            return plan.fit(squared_loss(rows.amounts.levels, float(plan.counts.sum())))
        if isinstance(self.settings, DecisionSetSettings) and self.settings.objective == "auc":
            return plan.fit(log_loss(rows.class_counts))
        draft = plan.fit(error_loss(rows.n_classes))
        if draft.conjunctions or self.run.cut_short:
            return draft
        segments = plan.fit(log_loss(rows.class_counts))
        return replace(segments, notes=(SEGMENTS_INSTEAD,)) if segments.conjunctions else draft


class _Plan:
    def __init__(self, rows: Rows, settings: SearchSettings, seed: int, run: Run) -> None:
        self.rows, self.seed, self.run = rows, seed, run
        self.effort = (EFFORTS if rows.amounts is None else NUMBER_EFFORTS)[settings.size]
        self.caps = Caps(settings.max_rules or math.inf, settings.max_conditions or math.inf)
        self.max_length = int(min(settings.max_length, self.caps.max_conditions))
        self.layout = Layout(rows)
        self.grid = self.layout.grid(rows.bins, rows.labels)
        self.counts = rows.counts / rows.grain
        usable = [held for held in rows.deal(N_FOLDS, seed) if 0 < held.sum() < rows.counts.sum()]
        self.held = [held / rows.grain for held in usable[: max(1, self.effort.validated_rows // len(rows))]]

    def fit(self, loss: Loss) -> Draft:
        if not self.held:
            return Draft()
        chosen = choose(self._follow_path(loss), self.effort.price)
        if chosen is None or not chosen.beats_chance or (loss.kind != LOG_LOSS and not chosen.improves):
            return Draft()
        self.run.progress("Fitting the chosen size to all rows", 0, 0)
        return _to_draft(self._fit_all_rows(loss, chosen), loss, self.rows)

    def _follow_path(self, loss: Loss) -> list[Point]:
        commonest = np.argsort(-self.rows.class_counts, kind="stable").tolist()
        either = loss.kind == ERRORS and len(commonest) == 2 and len(self.rows) <= EITHER_DEFAULT_ROWS
        tasks = [self._task(loss, self.grid, self.counts - held) for held in self.held]
        paths = [Path(task, commonest[0], commonest[1:] if either else [], self.caps) for task in tasks]
        validator, points = Validator(self.rows, self.held, [path.best for path in paths]), list[Point]()
        for penalty in self._penalties(MIN_SQUARED_PENALTY if loss.kind == SQUARED else MIN_PENALTY):
            self.run.progress(f"Searching, now at {paths[0].best.size:,} conditions", 0, 0)
            points.append(validator.measure(penalty, [path.advance(penalty) for path in paths]))
            if is_past_its_best(points, self.effort.price) or all(path.exhausted for path in paths):
                break
        return points

    def _penalties(self, lowest: float) -> Iterator[float]:
        penalty = 0.8 * math.sqrt(self.counts.sum())
        while penalty >= lowest and not self.run.should_stop():
            yield penalty
            penalty /= 2

    def _fit_all_rows(self, loss: Loss, point: Point) -> Snapshot:
        rows, penalty = (
            self.rows,
            point.penalty * (SEGMENT_PENALTY if loss.kind == LOG_LOSS else FINAL_PENALTY),
        )
        n_new = min(
            self.effort.taught_rows - len(rows), MAX_TAUGHT_PER_ROW * len(rows), MAX_VOTES // rows.n_classes
        )
        # Where new rows will only repeat these, there is nothing between them to learn.
        teaching = (
            2 * n_new > len(rows) and point.loss > NOTHING_TO_TEACH * point.bare_loss and not rows.divisible
        )
        snapshots: Sequence[Snapshot] = point.snapshots
        if len(snapshots) > 1 or not teaching or self.run.should_stop():
            task = self._task(loss, self.grid, self.counts)
            snapshots = [refit(task, snapshot, penalty, self.caps) for snapshot in snapshots]
        best = min(snapshots, key=lambda snapshot: snapshot.cost(penalty))
        if not teaching or self.run.should_stop():
            return best
        smooth = loss.kind == LOG_LOSS
        bins, labels, counts = teach(rows, n_new, smooth, self.seed, self.run)
        penalty *= self.effort.taught_penalty * counts.sum() / self.counts.sum()
        if smooth:
            penalty = max(penalty * SMOOTH_LABELS, DRAWN_PENALTY * counts[len(rows) :].mean())
        task = self._task(loss, self.layout.grid(bins, labels), counts)
        taught = refit(task, best, penalty, self.caps, self.effort.taught_steps)
        return taught if taught.n_rules else best

    def _task(self, loss: Loss, grid: Grid, counts: Vector) -> Task:
        return Task(
            self.layout.slots, grid, draw_sample(counts, len(self.rows)), loss, self.max_length, self.run
        )


def _to_draft(snapshot: Snapshot, loss: Loss, rows: Rows) -> Draft:
    rules = zip(snapshot.tests[:-1].tolist(), snapshot.lengths[:-1].tolist(), strict=True)
    conjunctions = [merge_tests(map(unpack, tests[:length])) for tests, length in rules]
    if loss.kind == ERRORS and snapshot.training_loss < 1e-9 and len(set(snapshot.outcomes[:-1])) == 1:
        conjunctions = _said_plainly(conjunctions, rows)
    policy = Policy() if loss.kind == ERRORS else Policy(order="given", segments=True)
    return Draft(tuple(conjunctions), tuple(snapshot.outcomes[:-1].tolist()), policy)


def _said_plainly(conjunctions: list[Conjunction], rows: Rows) -> list[Conjunction]:
    """Of exact rules for one class: where many rows need a rule and all have one value, name that value."""
    for rule, tests in enumerate(conjunctions):
        if any(test.negated for test in tests):
            covers = rows.covers([*conjunctions[:rule], *conjunctions[rule + 1 :], tests])
            needing = members(first_to_fire(covers, rows.everyone)[-2])
            if len(needing) >= MANY_ROWS:
                conjunctions[rule] = tuple(_naming_the_value(test, rows, needing) for test in tests)
    return conjunctions


def _naming_the_value(test: BinTest, rows: Rows, needing: NDArray[np.intp]) -> BinTest:
    feature, (value, *others) = (
        rows.features[test.feature],
        np.unique(rows.bins[test.feature, needing]).tolist(),
    )
    named = isinstance(feature, CategoryFeature) and value < len(feature.categories)
    return BinTest(test.feature, listed=(value,)) if test.negated and named and not others else test
