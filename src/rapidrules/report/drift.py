"""Which rules and columns behave differently now than in training, by more than chance."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from rapidrules.rules import regression
from rapidrules.rules.conditions import Condition
from rapidrules.rules.model import Model
from rapidrules.rules.tally import Tally

FALSE_ALARMS = 0.02  # the chance that a report on an unchanged population flags any rule, but for selection
FEW_ROWS = 5  # a mean of fewer rows says nothing of drift

METHOD = (
    "Each rule's coverage and precision, and the share of rows that pass each condition, are compared with "
    "those in training by a likelihood-ratio test (a mean, by a z-test), "
    f"at a level of {FALSE_ALARMS:.0%} shared among all the tests. "
    "Rules are chosen for doing well on the training rows, so some fall is expected, and longer rules are "
    "allowed more. With few hits, a rule's own figures show only a large change."
)


@dataclass(frozen=True)
class Drift:
    """Shares, NaN of no rows. If the rule predicts a number, its decided rows' mean stands for precision."""

    coverage_before: float
    coverage_now: float
    precision_before: float
    precision_now: float
    coverage_flagged: bool
    precision_flagged: bool
    moved_columns: tuple[str, ...]
    """Those that it uses. A small rule's own rows say little, but its columns are judged on all the rows."""

    @property
    def flagged(self) -> bool:
        return self.coverage_flagged or self.precision_flagged or bool(self.moved_columns)


@dataclass(frozen=True)
class ColumnDrift:
    """Of a column's conditions, the one whose share of all rows has changed most surely."""

    condition: Condition
    before: float
    now: float
    moved: bool


def evidence(weights: float, squared_weights: float) -> float:
    """The effective number of rows (Kish's) behind a sum of weights."""
    return weights / (squared_weights / weights) if squared_weights else 0.0


def find_column_drift(model: Model, tally: Tally) -> dict[str, ColumnDrift]:
    """For each column that the rules use, the surest change first."""
    then, now = _sizes(model, tally)
    changes = {
        condition: _Change(
            _share(passed, then.total), tally.passing[condition] / now.total, then.n_rows, now.n_rows
        )
        for rule in model.rules
        for condition, passed in zip(rule.conditions, rule.passing, strict=False)
    }
    limit, found = _limit(model), dict[str, ColumnDrift]()
    for condition, change in sorted(changes.items(), key=lambda entry: -abs(entry[1].score())):
        moved = abs(change.score()) > limit
        found.setdefault(condition.column, ColumnDrift(condition, change.before, change.now, moved))
    return found


def find_drift(model: Model, tally: Tally) -> tuple[Drift, ...]:
    """For each rule, then the default."""
    rules = (*model.rules, model.default)
    limit, (then, now) = _limit(model), _sizes(model, tally)
    moved_columns = [name for name, column in find_column_drift(model, tally).items() if column.moved]
    covered = tally.by_rule(len(model.classes) + 1)[0]
    segments = () if model.classes else regression.evaluate(model, tally).by_rule
    # The default's rows are what the others left, so it shares in all their choices.
    n_choices = (*(rule.n_conditions for rule in model.rules), model.n_conditions)
    found = []
    for index, rule in enumerate(rules):
        test, support = _Test(limit, math.sqrt(n_choices[index])), float(covered[index].sum())
        coverage = _Change(_share(rule.support, then.total), support / now.total, then.n_rows, now.n_rows)
        if model.classes:
            before = rule.precision if rule.support and rule.precision is not None else math.nan
            right = _share(float(covered[index, model.classes.index(rule.outcome)]), support)
            precision = _Change(before, right, rule.support / then.unit, support / now.unit)
            flagged = test.precision_moved(precision)
        else:
            rows = segments[index]
            precision = _Change(
                float(rule.outcome), rows.mean, rule.decided / then.unit, rows.decided / now.unit
            )
            flagged = test.mean_moved(precision, max(rule.spread or 0.0, rows.spread))
        moved = test.coverage_moved(coverage, is_default=not rule.conditions)
        used = {condition.column for condition in rule.conditions}
        figures = coverage.before, coverage.now, precision.before, precision.now
        found.append(Drift(*figures, moved, flagged, tuple(name for name in moved_columns if name in used)))
    return tuple(found)


def _limit(model: Model) -> float:
    """In standard errors, either way. Each rule and the default has two tests, and each condition one."""
    n_tests = 2 * (len(model.rules) + 1) + len(model.distinct_conditions)
    return NormalDist().inv_cdf(1 - FALSE_ALARMS / (2 * n_tests))


def _sizes(model: Model, tally: Tally) -> tuple["_Size", "_Size"]:
    """Of the training rows, and of these."""
    total, trained = float(tally.weights.sum()), sum(rule.decided for rule in (*model.rules, model.default))
    unit = total / evidence(total, float(tally.squared_weights.sum()))
    # The model holds only the scale of its weights, so they are taken to have varied as much as these do.
    return _Size(trained, model.row_weight * unit / tally.row_weight), _Size(total, unit)


@dataclass(frozen=True)
class _Size:
    total: float
    unit: float
    """The weight of one effective row."""

    @property
    def n_rows(self) -> float:
        return self.total / self.unit


@dataclass(frozen=True)
class _Change:
    before: float
    now: float
    n_before: float
    n_now: float

    @property
    def training_part(self) -> float:
        """The training figure's standard error, as a share of the difference's."""
        return math.sqrt(self.n_now / (self.n_before + self.n_now)) if self.n_now else 0.0

    def score(self) -> float:
        """The signed root of the likelihood ratio of two shares, which is near a standard normal."""
        if not (self.n_before and self.n_now):
            return 0.0
        pooled = (self.before * self.n_before + self.now * self.n_now) / (self.n_before + self.n_now)
        ratio = self.n_before * _divergence(self.before, pooled) + self.n_now * _divergence(self.now, pooled)
        return math.copysign(math.sqrt(max(2 * ratio, 0.0)), self.now - self.before)


def _divergence(share: float, expected: float) -> float:
    pairs = (share, expected), (1 - share, 1 - expected)
    return sum(seen * math.log(seen / due) for seen, due in pairs if seen > 0 and due > 0)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@dataclass(frozen=True)
class _Test:
    limit: float
    """In standard errors."""
    optimism: float
    """A change that selection leads one to expect must pass this many more, of the training figure."""

    def precision_moved(self, precision: _Change) -> bool:
        if precision.now > precision.before:
            return precision.score() > self.limit
        return -precision.score() > self.limit + self.optimism * precision.training_part

    def coverage_moved(self, coverage: _Change, is_default: bool) -> bool:
        """A rule's edges hug its training rows, so it covers fewer new ones, and the default more."""
        is_expected = (coverage.now < coverage.before) != is_default
        allowance = self.optimism * coverage.training_part / 2 if is_expected else 0.0
        return abs(coverage.score()) > self.limit + allowance

    def mean_moved(self, mean: _Change, spread: float) -> bool:
        if min(mean.n_before, mean.n_now) < FEW_ROWS or math.isclose(mean.now, mean.before, rel_tol=1e-6):
            return False
        error = spread * math.sqrt(1 / mean.n_before + 1 / mean.n_now)
        return abs(mean.now - mean.before) > error * (self.limit + self.optimism * mean.training_part)
