"""Which of a learner's rules a finished model keeps, in what order, and with what probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rapidrules.rules.arrays import Floats, Indices
from rapidrules.rules.model import Form

ClassCounts = Floats
"""Counts as (rules, classes)."""


@dataclass(frozen=True)
class Policy:
    order: Literal["precision", "f1", "given"] = "precision"
    default: Literal["uncovered", "majority", "minority"] = "uncovered"
    whole_cover: bool = False
    """Take a rule's probabilities from all the rows that it covers, not from those that it decides."""
    segments: bool = False
    """The rules are there for their probabilities, and each takes whichever class is likeliest."""
    cnf: bool = False
    true_alone: bool = True
    """Drop a rule of a set that is mostly wrong on its whole cover. A formula needs all its parts."""
    costs: tuple[float, ...] | None = None
    """Of missing each class. A rule names the class that is costliest to miss among its rows."""
    alerting: int | None = None
    """At an operating point: the class that every learned rule names, and the default does not."""
    is_past_limit: Callable[[Floats, Floats], bool] | None = None
    """Takes the counts by class of the alerts and of all rows. The weakest rules go until it is false."""
    falling: int | None = None
    """The class whose probability must never rise down the rules."""
    n_kept: int = 0
    """The first rules are the user's own. They stay, in their order and with their outcomes."""

    def likeliest(self, shares: Floats) -> Indices:
        if self.alerting is not None:
            return np.full(len(shares), self.alerting)
        # Where costs make classes tie, as balanced ones do with no rules, the commoner wins.
        return (shares if self.costs is None else shares * self.costs * (1 + 1e-9 * shares)).argmax(axis=1)

    def form(self, outcomes: Indices) -> Form:
        """`outcomes` are the settled rules', and then the default's."""
        if len(outcomes) == 1:
            return "set"
        if self.cnf and outcomes[-1] not in outcomes[:-1]:
            return "cnf"
        return "segments" if self.segments else "list" if self.order == "given" or self.n_kept else "set"


@dataclass(frozen=True)
class Settled:
    kept: Indices
    """The rules that stay, in order of priority."""
    outcomes: Indices
    probabilities: Floats
    """These two have an entry for each rule that stays, and then the default's."""


def settle(
    outcomes: Indices,
    covered: ClassCounts,
    tally_decided: Callable[[Indices], ClassCounts],
    policy: Policy,
    grain: float,
    is_costly: bool = False,
) -> Settled:
    """Order the rules, and drop those that decide no row or whose outcome is not their likeliest class.

    `tally_decided` takes rules in order, and counts the rows that each decides, and then the default's.
    Class shares are smoothed toward the overall ones by one observation, whose count is `grain`.
    If each count `is_costly`, wrong rules go together, though dropping one might have put another right.
    """
    totals = tally_decided(np.empty(0, np.intp))[0]
    prior = totals / totals.sum()
    own = policy.n_kept
    kept = np.append(np.arange(own), own + _in_order(outcomes[own:], covered[own:], totals, policy))
    while True:
        decided = tally_decided(kept)
        probabilities = smoothed(decided, prior, grain)
        if policy.whole_cover:
            probabilities[:-1] = covered[kept] / covered[kept].sum(axis=1, keepdims=True)
        idle = decided[:-1].sum(axis=1) == 0
        idle[:own] = False
        wrong = own + np.flatnonzero((~idle & (policy.likeliest(probabilities[:-1]) != outcomes[kept]))[own:])
        if policy.is_past_limit:
            raised = (decided[:-1] * (outcomes[kept] == policy.alerting)[:, None]).cumsum(axis=0)
            wrong = own + _last_run([policy.is_past_limit(so_far, totals) for so_far in raised[own:]])
        if policy.segments or not len(wrong):
            break
        # Their rows pass to the rules below, so count those again.
        kept = np.delete(kept, wrong if is_costly else wrong[0])
    kept, probabilities = kept[~idle], probabilities[np.append(~idle, True)]
    if policy.default == "majority":
        probabilities[-1] = _led_by_majority(probabilities[-1], prior)
    if policy.falling is not None:
        sizes = decided.sum(axis=1)[np.append(~idle, True)] + grain
        risks = _never_rising(probabilities[own:, policy.falling], sizes[own:])
        probabilities[own:, policy.falling], probabilities[own:, 1 - policy.falling] = risks, 1 - risks
    likeliest = policy.likeliest(probabilities)
    likeliest[:own] = outcomes[:own]
    if policy.alerting is not None:
        likeliest[-1] = 1 - policy.alerting
    if policy.default == "minority":
        likeliest[-1] = prior.argmin()
    return Settled(kept, likeliest, probabilities)


def smoothed(decided: ClassCounts, prior: Floats, grain: float) -> Floats:
    return (decided + grain * prior) / (decided.sum(axis=1, keepdims=True) + grain)


def _last_run(flags: list[bool]) -> Indices:
    """The places after the last false one."""
    return np.flatnonzero(np.logical_and.accumulate(np.array(flags[::-1], bool))[::-1])


def _never_rising(values: Floats, weights: Floats) -> Floats:
    """The nearest falling sequence: neighbours that rise are pooled into their weighted mean."""
    pools: list[tuple[float, float, int]] = []
    for value, weight in zip(values.tolist(), weights.tolist(), strict=True):
        length = 1
        while pools and pools[-1][0] < value:
            other, other_weight, other_length = pools.pop()
            value = (value * weight + other * other_weight) / (weight + other_weight)
            weight, length = weight + other_weight, length + other_length
        pools.append((value, weight, length))
    return np.repeat([pool[0] for pool in pools], [pool[2] for pool in pools])


def _led_by_majority(shares: Floats, prior: Floats) -> Floats:
    """`shares`, moved toward the overall ones just until the class that is predicted is the likeliest."""
    pulls = np.linspace(0, 1, 101)[:, None]
    blends = (1 - pulls) * shares + pulls * prior
    return blends[np.argmax(blends.argmax(axis=1) == prior.argmax())]


def _in_order(outcomes: Indices, covered: ClassCounts, totals: ClassCounts, policy: Policy) -> Indices:
    support = covered.sum(axis=1)
    if policy.order == "given":
        return np.flatnonzero(support)
    eligible = np.flatnonzero(
        (support > 0) & ((policy.likeliest(covered) == outcomes) | (not policy.true_alone))
    )
    outcomes, support = outcomes[eligible], support[eligible]
    correct = covered[eligible, outcomes]
    merit = correct / (support + totals[outcomes] if policy.order == "f1" else support)
    return eligible[np.lexsort((-support, -merit))]
