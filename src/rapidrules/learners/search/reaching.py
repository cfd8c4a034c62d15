"""From a point of the path to rules that meet an operating point: on new rows, and beyond a sample."""

import math
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import numpy as np

from rapidrules.coverage.bin_tests import Conjunction, size_of
from rapidrules.learners.draft import Draft
from rapidrules.learners.search.goals import MAX_TURN, Alerts, Goal, RecallAtPrecision, turned
from rapidrules.learners.search.losses import Vector, alert_loss
from rapidrules.learners.search.path import refit
from rapidrules.learners.search.plan import FINAL_PENALTY, Plan
from rapidrules.learners.search.task import Snapshot
from rapidrules.learners.search.trimming import Trimmer
from rapidrules.learners.search.validation import Point, choose
from rapidrules.rules.model import Model
from rapidrules.rules.settling import Policy

MAX_LOOSENINGS = 4  # tries to use up a goal's limit on all the rows
LUCKY_ROWS = 3.5  # that a condition wins on the training rows, and not on new ones
FIRST_CAUTION = 1.5  # times the miss on all the rows, since trimming fits a sample's luck too
KEPT_BREAK_THE_LIMIT = "The kept rules alone break the limit on precision or alerts."
RULES_DROPPED = "Rules were dropped to meet the limit on all the rows. A larger row_budget may catch more."


@dataclass(frozen=True)
class Reacher:
    plan: Plan
    goal: Goal
    policy: Policy

    def reach(self, points: list[Point], chosen: Point) -> tuple[Point, Draft]:
        """Many conditions need a wide allowance for luck. While that costs too many hits, try fewer."""
        tried, price = [(chosen, self._finely(chosen))], self.plan.effort.price
        while isinstance(self.goal, RecallAtPrecision):
            smaller = choose([point for point in points if point.size < tried[-1][0].size], price)
            if not smaller or max(self._likely_recall(draft) for _, draft in tried) >= smaller.share:
                break
            tried.append((smaller, self._finely(smaller)))
        point, draft = max(tried, key=lambda pair: self._likely_recall(pair[1]))
        return point, replace(draft, stricter=partial(self._stricter, draft, FIRST_CAUTION))

    def roughly(self, point: Point, snapshot: Snapshot) -> Draft:
        """For a size that is only shown."""
        return self._trimmed(self._allowing_for_luck(point), snapshot.conjunctions(), finely=False)

    def _finely(self, point: Point) -> Draft:
        """Loosen the rules until they pass the limit, and trim them back to it."""
        plan, aim, snapshot = self.plan, self._allowing_for_luck(point), point.snapshots[0]
        threshold, drafts = snapshot.threshold(plan.rows.positive), []
        for _ in range(MAX_LOOSENINGS):
            task = plan.task(alert_loss(threshold, plan.rows.positive))
            snapshot = refit(task, snapshot, point.penalty * FINAL_PENALTY)
            drafts.append(self._trimmed(aim, snapshot.conjunctions()))
            if aim.excess(self._alerts(snapshot.conjunctions())) >= 0 or plan.run.should_stop():
                break
            threshold = turned(threshold, -MAX_TURN / 2)
        return max(drafts, key=lambda draft: self._alerts(list(draft.conjunctions)).hits)

    def _allowing_for_luck(self, point: Point) -> Goal:
        """A precision is meant for new rows, so ask the training rows for more."""
        if not isinstance(self.goal, RecallAtPrecision) or point.alerts is None:
            return self.goal
        wanted = self.goal.precision
        trained = [snapshot.alerts(self.plan.rows.positive) for snapshot in point.snapshots]
        raised = max(fmean(alerts.hits + alerts.false for alerts in trained), 1)
        # Validation's own measure of the luck is noisy, so it can only add to what is expected of this size.
        expected = LUCKY_ROWS * point.size / raised + math.sqrt(wanted * (1 - wanted) / raised) / 2
        seen = fmean(alerts.precision for alerts in trained) - point.alerts.precision
        return RecallAtPrecision(min(1.0, wanted + max(expected, (expected + seen) / 2)))

    def _likely_recall(self, draft: Draft) -> float:
        rows, rules = self.plan.rows, list(draft.conjunctions)
        size = sum(size_of(tests, rows.features) for tests in rules[len(rows.kept) :])
        alerts = self._alerts(rules)
        return (alerts.hits - LUCKY_ROWS * rows.grain * size) / alerts.positives if rules else -math.inf

    def _stricter(self, draft: Draft, caution: float, model: Model) -> Draft | None:
        """Rules that meet a limit on a sample may break it on all the rows."""
        n_kept, rules, decided = self.policy.n_kept, list(draft.conjunctions), _decided(model)
        is_alert = np.array([rule.outcome == model.pos_label for rule in (*model.rules, model.default)])
        raised, totals = decided * is_alert[:, None], decided.sum(axis=0)
        if not self._is_past_limit(raised.sum(axis=0), totals):
            return None
        exact = Alerts.of(raised.sum(axis=0), totals, self.plan.rows.positive)
        trimmed = self._trimmed(self.goal.stricter(self._alerts(rules), exact, caution), rules)
        if trimmed.conjunctions != draft.conjunctions and len(trimmed.conjunctions) > n_kept:
            return replace(trimmed, stricter=partial(self._stricter, trimmed, 2 * caution))
        # The sample has no more to tell, so whole rules go by their exact counts.
        are_kept_past = self._is_past_limit(raised[:n_kept].sum(axis=0), totals)
        notes = (KEPT_BREAK_THE_LIMIT if are_kept_past else RULES_DROPPED,)
        policy = replace(self.policy, is_past_limit=self._is_past_limit)
        return Draft(draft.conjunctions, draft.outcomes, policy, notes)

    def _is_past_limit(self, raised: Vector, totals: Vector) -> bool:
        alerts = Alerts.of(raised, totals, self.plan.rows.positive)
        return self.goal.excess(alerts) > 1e-12 * alerts.total

    def _alerts(self, rules: list[Conjunction]) -> Alerts:
        return Trimmer(self.plan.rows, self.goal, self.plan.limits).alerts(rules)

    def _trimmed(self, aim: Goal, rules: list[Conjunction], finely: bool = True) -> Draft:
        rows = self.plan.rows
        rules = Trimmer(rows, aim, self.plan.limits).trim(rules, finely)
        outcomes = (*(kept.outcome for kept in rows.kept), *[rows.positive] * (len(rules) - len(rows.kept)))
        notes = (KEPT_BREAK_THE_LIMIT,) * (aim.excess(self._alerts(rules)) > 1e-9)
        return Draft(tuple(rules), outcomes, self.policy, notes)


def _decided(model: Model) -> Vector:
    """The weight of each of two classes that each rule decides, and then the default."""
    decided = np.empty((len(model.rules) + 1, 2))
    for own, rule in zip(decided, (*model.rules, model.default), strict=True):
        named, right = model.classes.index(rule.outcome), rule.decided * (rule.decided_precision or 0.0)
        own[named], own[1 - named] = right, rule.decided - right
    return decided
