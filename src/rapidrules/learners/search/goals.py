"""Operating points. Each is reached by counting errors at the right rate between hits and false alerts.

That rate is a `threshold`: the precision at which more alerts are just worth raising. A goal steers it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from rapidrules.learners.search.losses import Vector
from rapidrules.settings import DecisionSetSettings

MAX_TURN = 0.8  # in log-odds, for one step
STEERING = 6.0  # log-odds for each unit by which precision is off


class Alerts(NamedTuple):
    """Counts of the rows predicted positive, and of all the rows."""

    hits: float
    false: float
    positives: float
    total: float

    @classmethod
    def of(cls, raised: Vector, totals: Vector, positive: int) -> "Alerts":
        """From counts by class."""
        return cls(
            float(raised[positive]), float(raised[1 - positive]), float(totals[positive]), float(totals.sum())
        )

    @property
    def precision(self) -> float:
        return self.hits / (self.hits + self.false) if self.hits else 0.0

    @property
    def rate(self) -> float:
        return (self.hits + self.false) / self.total


class Goal(Protocol):
    def first_threshold(self, base_rate: float) -> float: ...

    def next_threshold(self, threshold: float, alerts: Alerts) -> float: ...

    def score(self, threshold: float, alerts: Alerts) -> float:
        """Up to 1. Rules that miss a limit are scored as if rows were traded at `threshold` to meet it."""

    def excess(self, alerts: Alerts) -> float:
        """Above zero if a limit is broken. It is linear in the hits and the false alerts."""

    def stricter(self, sampled: Alerts, exact: Alerts, caution: float) -> "Goal":
        """What to ask of a sample, given what some rules did on it and on all the rows."""


def turned(threshold: float, log_odds: float) -> float:
    odds = threshold / (1 - threshold) * math.exp(max(-MAX_TURN, min(MAX_TURN, log_odds)))
    return min(max(odds / (1 + odds), 1e-4), 0.995)


class F1:
    def first_threshold(self, base_rate: float) -> float:
        return (0.5 + base_rate) / 3

    def next_threshold(self, threshold: float, alerts: Alerts) -> float:
        """Dinkelbach's step: alerts raise F1 exactly if their precision is above half of it."""
        return self.score(threshold, alerts) / 2 or turned(threshold, -MAX_TURN)

    def score(self, threshold: float, alerts: Alerts) -> float:
        return 2 * alerts.hits / (alerts.hits + alerts.false + alerts.positives or 1)

    def excess(self, alerts: Alerts) -> float:
        return 0.0

    def stricter(self, sampled: Alerts, exact: Alerts, caution: float) -> Goal:
        return self


@dataclass(frozen=True)
class RecallAtAlertRate:
    rate: float

    def first_threshold(self, base_rate: float) -> float:
        return min(0.6, base_rate / (base_rate + 2 * self.rate))

    def next_threshold(self, threshold: float, alerts: Alerts) -> float:
        return turned(threshold, math.log((alerts.hits + alerts.false + 1e-9) / (self.rate * alerts.total)))

    def score(self, threshold: float, alerts: Alerts) -> float:
        # Alerts that were never raised would have been less precise than those that were.
        excess = self.excess(alerts)
        return (alerts.hits - threshold * (excess if excess > 0 else excess / 2)) / (alerts.positives or 1)

    def excess(self, alerts: Alerts) -> float:
        return alerts.hits + alerts.false - self.rate * alerts.total

    def stricter(self, sampled: Alerts, exact: Alerts, caution: float) -> Goal:
        return RecallAtAlertRate(sampled.rate * (self.rate / exact.rate) ** caution)


@dataclass(frozen=True)
class RecallAtPrecision:
    precision: float

    def first_threshold(self, base_rate: float) -> float:
        return 0.85 * self.precision

    def next_threshold(self, threshold: float, alerts: Alerts) -> float:
        off = self.precision - alerts.precision if alerts.hits else 0.0
        return min(turned(threshold, STEERING * off), self.precision)

    def score(self, threshold: float, alerts: Alerts) -> float:
        exchange = min(threshold / max(self.precision - threshold, 1e-9), 4.0)
        return (alerts.hits - exchange * max(self.excess(alerts), 0)) / (alerts.positives or 1)

    def excess(self, alerts: Alerts) -> float:
        return self.precision * alerts.false - (1 - self.precision) * alerts.hits

    def stricter(self, sampled: Alerts, exact: Alerts, caution: float) -> Goal:
        return RecallAtPrecision(min(sampled.precision + caution * (self.precision - exact.precision), 1.0))


def goal_of(settings: DecisionSetSettings) -> Goal | None:
    if settings.at_precision is not None:
        return RecallAtPrecision(settings.at_precision)
    if settings.at_alert_rate is not None:
        return RecallAtAlertRate(settings.at_alert_rate)
    return F1() if settings.objective == "f1" else None
