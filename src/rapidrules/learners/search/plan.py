"""Follow the path on folds, choose a point by validation, and fit it to all the rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from rapidrules.coverage.rows import Rows
from rapidrules.learners.search.efforts import BRISK, CAREFUL, MANY_ROWS, STEADY, Effort, Pace
from rapidrules.learners.search.goals import Goal
from rapidrules.learners.search.grid import Grid, Layout, draw_sample
from rapidrules.learners.search.limits import Limits, Reach
from rapidrules.learners.search.losses import ERRORS, LOG_LOSS, SQUARED, Loss, Vector
from rapidrules.learners.search.path import Path, SteeredPath, refit
from rapidrules.learners.search.searcher import Searcher
from rapidrules.learners.search.tall_path import TALL_ROWS, TallPath, plateau_penalty
from rapidrules.learners.search.task import Snapshot, Task
from rapidrules.learners.search.teacher import teach
from rapidrules.learners.search.validation import Point, Validator, choose, is_past_its_best
from rapidrules.run import Run

N_FOLDS = 4
FIRST_PENALTY = 0.8  # of the root of the count
SAMPLED_PRICE = 0.5  # a sample shows less of what more rules would gain, so size costs less there
MIN_PENALTY = 0.2  # below this, one row would pay for a whole rule
MIN_SQUARED_PENALTY = 0.005  # in variances of the target, of which little may be left to explain
FINAL_PENALTY = 1.3  # all the rows are a third more than a fold learned from
SEGMENT_PENALTY = 0.9  # a ranking gains from finer segments than the log loss asks for
EITHER_DEFAULT_ROWS = 3_000  # up to here, a second search tries the rarer of two classes as the default
MAX_TAUGHT_PER_ROW = 24
WIDEST_TAUGHT = 100  # columns; a wider table gets fewer made-up rows, for the same work
MISLED = 0.1  # the share of the validated gain that taught rules may lose on the real rows
MAX_VOTES = 1 << 23  # made-up rows times classes
NOTHING_TO_TEACH = 0.01  # rules that leave this share of the loss are as good as the teacher
SMOOTH_LABELS = 0.3  # drawn from the teacher's probabilities, labels are smooth enough for this much penalty
DRAWN_PENALTY = 7  # in made-up rows: any less, and rules would learn the luck of the draw


class Plan:
    def __init__(
        self, rows: Rows, limits: Limits, effort: Effort, one_sided: bool, seed: int, run: Run
    ) -> None:
        """If `one_sided`, every rule raises the chance of the positive class."""
        self.rows, self.limits, self.effort, self.seed, self.run = rows, limits, effort, seed, run
        if rows.sampled:
            self.effort = effort._replace(price=effort.price * SAMPLED_PRICE)
        self.only, self.reach = rows.positive if one_sided else None, Reach()
        self.layout = Layout(rows, limits.sides)
        self.grid = self.layout.grid(rows.bins, rows.labels)
        self.counts = rows.counts / rows.grain
        usable = [held for held in rows.deal(N_FOLDS, seed) if 0 < held.sum() < rows.counts.sum()]
        self.held = [held / rows.grain for held in usable[: max(1, effort.validated_rows // len(rows))]]

    def is_plain(self, loss: Loss) -> bool:
        """Whether only the loss counts. The teacher's rows know nothing of costs, limits or kept rules."""
        costed = loss.kind == ERRORS and np.ptp(loss.by_label) > 0
        return not costed and self._is_free

    @property
    def _is_free(self) -> bool:
        """Whether a rule may name any class, and cover any rows."""
        return not (self.only is not None or self.limits.bind_each_rule or self.rows.kept)

    def follow_path(self, loss: Loss, goal: Goal | None) -> tuple[list[Point], Point | None]:
        """The points, and the one to fit to all rows."""
        if not self.held:
            return [], None
        rows, pace = self.rows, self._pace(loss)
        paths = [
            self._path(replace(self.task(loss, self.counts - held), pace=pace), goal) for held in self.held
        ]
        validator, points = Validator(rows, self.held, goal, paths[0].best), list[Point]()
        for penalty in self._penalties(MIN_SQUARED_PENALTY if loss.kind == SQUARED else MIN_PENALTY, pace):
            self.run.progress(f"Searching, now at {paths[0].best.size:,} conditions", 0, 0)
            point = validator.measure(penalty, [path.advance(penalty) for path in paths])
            points.append(replace(point, settled=all(path.settled for path in paths)))
            if (
                is_past_its_best(points, self.effort.price, pace)
                or validator.is_complete(points)
                or all(path.exhausted for path in paths)
            ):
                break
        chosen, plateau = choose(points, self.effort.price), validator.plateau(points)
        if (
            chosen
            and plateau is not None
            and self.effort.keeps_rare_rules
            and validator.beats(points[plateau], chosen)
        ):
            chosen = replace(
                points[plateau], penalty=plateau_penalty(points[plateau].penalty, self.counts.sum())
            )
        return points, chosen

    def _path(self, task: Task, goal: Goal | None) -> Path:
        if goal:
            return SteeredPath(task, goal)
        rows, is_set = self.rows, task.loss.kind == ERRORS
        costliest = rows.class_counts * (task.loss.by_label if is_set else 1)
        default, *others = np.lexsort(
            (-rows.class_counts, -np.round(costliest / costliest.max(), 9))
        ).tolist()
        if self.only is not None:
            default = 1 - self.only
        others *= is_set and self._is_free
        if is_set and len(rows) >= TALL_ROWS:
            return TallPath(task, default, others)
        return Path(task, default, others * (len(others) == 1 and len(rows) <= EITHER_DEFAULT_ROWS))

    def _pace(self, loss: Loss) -> Pace:
        if len(self.rows) < MANY_ROWS:
            return CAREFUL
        if loss.kind != ERRORS or not self.effort.may_hurry:
            return STEADY
        # A goal is steered once in each step, and a cap may lie between the first two.
        return BRISK if self.only is None and not self.limits.fill(1, 1) else BRISK._replace(first_stride=2)

    def _penalties(self, lowest: float, pace: Pace) -> Iterator[float]:
        penalty, stride = FIRST_PENALTY * math.sqrt(self.counts.sum()), pace.first_stride
        while penalty >= lowest and not self.run.should_stop():
            yield penalty
            penalty, stride = penalty / stride, 2

    def fit_all_rows(self, loss: Loss, point: Point) -> Snapshot:
        rows, effort = self.rows, self.effort
        penalty = point.penalty * (SEGMENT_PENALTY if loss.kind == LOG_LOSS else FINAL_PENALTY)
        most_rows = effort.taught_rows * min(1, WIDEST_TAUGHT / len(rows.features))
        n_new = min(int(most_rows) - len(rows), MAX_TAUGHT_PER_ROW * len(rows), MAX_VOTES // rows.n_classes)
        # Where new rows will only repeat these, there is nothing between them to learn.
        teachable = (
            self.is_plain(loss) and not rows.divisible and point.loss > NOTHING_TO_TEACH * point.bare_loss
        )
        task = self.task(loss)

        @cache
        def untaught() -> Snapshot:
            return min(
                (refit(task, snapshot, penalty) for snapshot in point.snapshots),
                key=lambda s: s.cost(penalty),
            )

        if not teachable or 2 * n_new <= len(rows) or self.run.should_stop():
            return untaught()
        taught = self._taught(
            loss, untaught() if len(point.snapshots) > 1 else point.snapshots[0], penalty, n_new
        )
        # A forest can be the worse judge, as among many useless columns. Its rules then miss real rows too.
        real_loss = Searcher.resume(task, taught).snapshot().training_loss / self.counts.sum()
        misled = real_loss > point.loss + MISLED * (point.bare_loss - point.loss)
        return untaught() if misled or not taught.n_rules else taught

    def _taught(self, loss: Loss, start: Snapshot, penalty: float, n_new: int) -> Snapshot:
        smooth = loss.kind == LOG_LOSS
        bins, labels, counts = teach(self.rows, n_new, smooth, self.seed, self.run)
        penalty *= self.effort.taught_penalty * counts.sum() / self.counts.sum()
        if smooth:
            penalty = max(penalty * SMOOTH_LABELS, DRAWN_PENALTY * counts[len(self.rows) :].mean())
        task = self.task(loss, counts, self.layout.grid(bins, labels))
        return refit(task, start, penalty, self.effort.taught_steps)

    def task(self, loss: Loss, counts: Vector | None = None, grid: Grid | None = None) -> Task:
        """By default, on all the real rows."""
        counts, limits = self.counts if counts is None else counts, self.limits
        fewest = max(loss.fewest, limits.min_support * float(counts.sum()) * (1 - 1e-12))
        loss = loss._replace(fewest=fewest, min_precision=float(limits.min_precision))
        sample, kept = (
            draw_sample(counts, len(self.rows)),
            tuple(feature.outcome for feature in self.rows.kept),
        )
        return Task(
            self.layout.slots, grid or self.grid, sample, loss, limits, self.run, self.only, kept, self.reach
        )
