"""The default learner: from the user's objective to a loss, and from the search's rules to a draft."""

from dataclasses import dataclass, replace

import numpy as np

from rapidrules.coverage.rows import Rows
from rapidrules.errors import RulesError
from rapidrules.learners.draft import Draft
from rapidrules.learners.search.efforts import EFFORTS, NUMBER_EFFORTS
from rapidrules.learners.search.goals import Goal, goal_of
from rapidrules.learners.search.limits import Limits
from rapidrules.learners.search.losses import (
    ERRORS,
    LOG_LOSS,
    Loss,
    error_loss,
    log_loss,
    squared_loss,
)
from rapidrules.learners.search.plain_speech import said_plainly
from rapidrules.learners.search.plan import Plan
from rapidrules.learners.search.reaching import Reacher
from rapidrules.learners.search.searcher import Searcher
from rapidrules.learners.search.task import Snapshot
from rapidrules.learners.search.validation import Point
from rapidrules.rules.settling import Policy
from rapidrules.run import Run
from rapidrules.settings import DecisionSetSettings, SearchSettings

SEGMENTS_INSTEAD = (
    "No rule improved accuracy on validation rows, so these are risk segments: use their probabilities."
)


@dataclass(frozen=True)
class DecisionSetSearch:
    settings: SearchSettings
    seed: int
    run: Run

    def learn(self, rows: Rows) -> Draft:
        settings, limits = self.settings, Limits.of(self.settings, rows)
        if not rows.searched:
            return Draft.of_kept(rows)
        if rows.amounts is not None:
            plan = Plan(rows, limits, NUMBER_EFFORTS[settings.size], False, self.seed, self.run)
            return _Fit(plan, squared_loss(rows.amounts.levels, float(plan.counts.sum()))).draft()
        assert isinstance(settings, DecisionSetSettings)
        goal = goal_of(settings)
        if rows.n_classes > 2 and (goal or settings.monotone):
            wanted = f"objective {settings.objective!r}" if goal else "monotone"
            raise RulesError(f"{wanted} is for two classes, and the target has {rows.n_classes}")
        plan = Plan(
            rows, limits, EFFORTS[settings.size], bool(goal or settings.monotone), self.seed, self.run
        )
        segments = _Fit(plan, log_loss(rows.class_counts))
        if settings.objective == "auc":
            return segments.draft()
        costs = np.array([settings.cost_of(label) for label in rows.classes])
        if "balanced" in (settings.objective, settings.class_weight):
            costs /= np.maximum(rows.class_counts, rows.grain)
        draft = _Fit(plan, error_loss(costs, rows.class_counts), goal).draft()
        if len(draft.conjunctions) > len(rows.kept) or self.run.cut_short:
            return draft
        plan.reach.check(limits, settings.at_precision or 0.0)
        if (
            goal
            or rows.kept
            or limits.min_precision
            or np.ptp(costs)
            or not (instead := segments.draft()).conjunctions
        ):
            return draft
        return replace(instead, notes=(SEGMENTS_INSTEAD,))


@dataclass(frozen=True)
class _Fit:
    plan: Plan
    loss: Loss
    goal: Goal | None = None

    def draft(self) -> Draft:
        plan = self.plan
        points, chosen = plan.follow_path(self.loss, self.goal)
        if (
            chosen is None
            or not chosen.beats_chance
            or not (chosen.improves or self.goal or self.loss.kind == LOG_LOSS)
        ):
            return Draft.of_kept(plan.rows, self._policy())
        plan.run.progress("Fitting the chosen size to all rows", 0, 0)
        if self.goal:
            chosen, final = Reacher(plan, self.goal, self._policy()).reach(points, chosen)
        else:
            snapshot = plan.fit_all_rows(self.loss, chosen)
            final = self._to_draft(snapshot)
            exact = (
                self.loss.kind == ERRORS and snapshot.training_loss < 1e-9 and len(set(final.outcomes)) == 1
            )
            if exact and plan.is_plain(self.loss):
                final = replace(final, conjunctions=tuple(said_plainly(list(final.conjunctions), plan.rows)))
        points = [
            p for p in {point.size: point for point in points[::-1]}.values() if p.size != chosen.size
        ] + [chosen]
        path = [
            (None if point is chosen else self._of_point(point), point.share)
            for point in points
            if point.size
        ]
        return replace(final, path=tuple(path))

    def _of_point(self, point: Point) -> Draft:
        """The first fold's rules, held to the limits on all the rows."""
        snapshot = point.snapshots[0]
        if self.plan.limits.bind_each_rule:
            task = self.plan.task(self.loss._replace(by_label=snapshot.costs))
            snapshot = Searcher.resume(task, snapshot).snapshot()
        if self.goal is None:
            return self._to_draft(snapshot)
        return Reacher(self.plan, self.goal, self._policy()).roughly(point, snapshot)

    def _to_draft(self, snapshot: Snapshot) -> Draft:
        return Draft(tuple(snapshot.conjunctions()), tuple(snapshot.outcomes[:-1].tolist()), self._policy())

    def _policy(self) -> Policy:
        rows, is_set = self.plan.rows, self.loss.kind == ERRORS
        return Policy(
            order="precision" if is_set else "given",
            segments=not is_set,
            costs=tuple(self.loss.by_label.tolist()) if is_set else None,
            alerting=rows.positive if self.goal else None,
            falling=rows.positive if self.plan.limits.sides.any() else None,
            n_kept=len(rows.kept),
        )
