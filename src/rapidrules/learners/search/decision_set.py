"""The default learner: from the user's objective to a loss, and from the search's rules to a draft."""

import math
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from rapidrules.coverage.bin_tests import Conjunction
from rapidrules.coverage.rows import Rows
from rapidrules.errors import RulesError
from rapidrules.learners.draft import Draft
from rapidrules.learners.search.efforts import EFFORTS, NUMBER_EFFORTS
from rapidrules.learners.search.goals import MAX_TURN, Goal, RecallAtPrecision, goal_of, turned
from rapidrules.learners.search.limits import Limits
from rapidrules.learners.search.losses import (
    ERRORS,
    LOG_LOSS,
    Loss,
    alert_loss,
    error_loss,
    log_loss,
    squared_loss,
)
from rapidrules.learners.search.path import refit
from rapidrules.learners.search.plain_speech import said_plainly
from rapidrules.learners.search.plan import FINAL_PENALTY, Plan
from rapidrules.learners.search.searcher import Searcher
from rapidrules.learners.search.task import Snapshot
from rapidrules.learners.search.trimming import Trimmer
from rapidrules.learners.search.validation import Point, choose
from rapidrules.rules.settling import Policy
from rapidrules.run import Run
from rapidrules.settings import DecisionSetSettings, SearchSettings

MAX_LOOSENINGS = 4  # tries to use up a goal's limit on all the rows
LUCKY_ROWS = 3.5  # that a condition wins on the training rows, and not on new ones
SEGMENTS_INSTEAD = (
    "No rule improved accuracy on validation rows, so these are risk segments: use their probabilities."
)
KEPT_BREAK_THE_LIMIT = "The kept rules alone break the limit on precision or alerts."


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
            chosen, final = self._reach_goal_from(self.goal, points, chosen)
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
        return self._trimmed(self._allowing_for_luck(self.goal, point), snapshot.conjunctions(), finely=False)

    def _reach_goal_from(self, goal: Goal, points: list[Point], chosen: Point) -> tuple[Point, Draft]:
        """Many conditions need a wide allowance for luck. If that costs too many hits, try fewer."""
        rows, tried = self.plan.rows, [(chosen, self._reach_goal(goal, chosen))]

        def recall(pair: tuple[Point, Draft]) -> float:
            hits = Trimmer(rows, goal, self.plan.limits).alerts(list(pair[1].conjunctions)).hits
            return hits / rows.class_counts[rows.positive]

        smaller = choose([point for point in points if point.size < chosen.size], self.plan.effort.price)
        if isinstance(goal, RecallAtPrecision) and smaller and recall(tried[0]) < smaller.share:
            tried.append((smaller, self._reach_goal(goal, smaller)))
        return max(tried, key=recall)

    def _reach_goal(self, goal: Goal, point: Point) -> Draft:
        """Loosen the rules until they pass the limit, and trim them back to it."""
        plan, goal, snapshot = self.plan, self._allowing_for_luck(goal, point), point.snapshots[0]
        threshold, trimmer, drafts = (
            snapshot.threshold(plan.rows.positive),
            Trimmer(plan.rows, goal, plan.limits),
            [],
        )
        for _ in range(MAX_LOOSENINGS):
            task = plan.task(alert_loss(threshold, plan.rows.positive))
            snapshot = refit(task, snapshot, point.penalty * FINAL_PENALTY)
            drafts.append(self._trimmed(goal, snapshot.conjunctions()))
            if goal.excess(trimmer.alerts(snapshot.conjunctions())) >= 0 or plan.run.should_stop():
                break
            threshold = turned(threshold, -MAX_TURN / 2)
        return max(drafts, key=lambda draft: trimmer.alerts(list(draft.conjunctions)).hits)

    def _allowing_for_luck(self, goal: Goal, point: Point) -> Goal:
        """A precision is meant for new rows, so ask the training rows for more."""
        if not isinstance(goal, RecallAtPrecision) or point.alerts is None:
            return goal
        trained = [snapshot.alerts(self.plan.rows.positive) for snapshot in point.snapshots]
        raised = max(fmean(alerts.hits + alerts.false for alerts in trained), 1)
        # Validation's own measure of the luck is noisy, so it can only add to what is expected of this size.
        expected = (
            LUCKY_ROWS * point.size / raised + math.sqrt(goal.precision * (1 - goal.precision) / raised) / 2
        )
        seen = fmean(alerts.precision for alerts in trained) - point.alerts.precision
        return RecallAtPrecision(min(1.0, goal.precision + max(expected, (expected + seen) / 2)))

    def _trimmed(self, goal: Goal, rules: list[Conjunction], finely: bool = True) -> Draft:
        rows, trimmer = self.plan.rows, Trimmer(self.plan.rows, goal, self.plan.limits)
        rules = trimmer.trim(rules, finely)
        outcomes = (*(kept.outcome for kept in rows.kept), *[rows.positive] * (len(rules) - len(rows.kept)))
        notes = (KEPT_BREAK_THE_LIMIT,) * bool(goal.excess(trimmer.alerts(rules)) > 1e-9)
        return Draft(tuple(rules), outcomes, self._policy(), notes)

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
