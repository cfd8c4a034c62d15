"""Which of a learner's rules a finished model keeps, in what order, and with what probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rapidrules.rules.model import Form

Tally = NDArray[np.float64]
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

    def form(self, outcomes: NDArray[np.intp]) -> Form:
        """`outcomes` are the settled rules', and then the default's."""
        if len(outcomes) == 1:
            return "set"
        if self.cnf and outcomes[-1] not in outcomes[:-1]:
            return "cnf"
        return "segments" if self.segments else "list" if self.order == "given" else "set"


@dataclass(frozen=True)
class Settled:
    kept: NDArray[np.intp]
    """The rules that stay, in order of priority."""
    outcomes: NDArray[np.intp]
    probabilities: NDArray[np.float64]
    """These two have an entry for each rule that stays, and then the default's."""


def settle(
    outcomes: NDArray[np.intp],
    covered: Tally,
    tally_decided: Callable[[NDArray[np.intp]], Tally],
    policy: Policy,
    grain: float,
) -> Settled:
    """Order the rules, and drop those that decide no row or whose outcome is not their likeliest class.

    `tally_decided` takes rules in order, and counts the rows that each decides, and then the default's.
    Class shares are smoothed toward the overall ones by one observation, whose count is `grain`.
    """
    totals = tally_decided(np.empty(0, np.intp))[0]
    prior = totals / totals.sum()
    kept = _in_order(outcomes, covered, totals, policy)
    while True:
        decided = tally_decided(kept)
        probabilities = (decided + grain * prior) / (decided.sum(axis=1, keepdims=True) + grain)
        if policy.whole_cover:
            probabilities[:-1] = covered[kept] / covered[kept].sum(axis=1, keepdims=True)
        idle = decided[:-1].sum(axis=1) == 0
        wrong = np.flatnonzero(~idle & (probabilities[:-1].argmax(axis=1) != outcomes[kept]))
        if policy.segments or not len(wrong):
            break
        kept = np.delete(kept, wrong[0])  # its rows pass to the rules below, so count those again
    kept, probabilities = kept[~idle], probabilities[np.append(~idle, True)]
    if policy.default == "majority":
        probabilities[-1] = _led_by_majority(probabilities[-1], prior)
    likeliest = probabilities.argmax(axis=1)
    if policy.default == "minority":
        likeliest[-1] = prior.argmin()
    return Settled(kept, likeliest, probabilities)


def _led_by_majority(shares: NDArray[np.float64], prior: NDArray[np.float64]) -> NDArray[np.float64]:
    """`shares`, moved toward the overall ones just until the class that is predicted is the likeliest."""
    pulls = np.linspace(0, 1, 101)[:, None]
    blends = (1 - pulls) * shares + pulls * prior
    return blends[np.argmax(blends.argmax(axis=1) == prior.argmax())]


def _in_order(outcomes: NDArray[np.intp], covered: Tally, totals: Tally, policy: Policy) -> NDArray[np.intp]:
    support = covered.sum(axis=1)
    if policy.order == "given":
        return np.flatnonzero(support)
    eligible = np.flatnonzero(
        (support > 0) & ((covered.argmax(axis=1) == outcomes) | (not policy.true_alone))
    )
    outcomes, support = outcomes[eligible], support[eligible]
    correct = covered[eligible, outcomes]
    merit = correct / (support + totals[outcomes] if policy.order == "f1" else support)
    return eligible[np.lexsort((-support, -merit))]
