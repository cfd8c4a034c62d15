"""Maximisers of a submodular function. They know it only by its gains."""

from collections.abc import Callable, Sequence
from typing import Protocol

from numpy.random import Generator

NOISE = 1e-9  # a gain below this share of the sums that make it is a rounding error


class Selection(Protocol):
    @property
    def rules(self) -> list[int]: ...

    def gain_of_adding(self, rule: int) -> float: ...

    def gain_of_dropping(self, rule: int) -> float: ...

    def best_addition(self, above: float, barred: int | None) -> int | None:
        """The candidate, other than `barred`, that gains most, if that is more than `above`."""

    def add(self, rule: int) -> None: ...

    def drop(self, rule: int) -> None: ...


def double_greedy(candidates: Sequence[int], low: Selection, high: Selection, rng: Generator) -> list[int]:
    """Buchbinder et al.'s randomised 1/2-approximation. `low` starts empty and `high` full."""
    for rule, chance in zip(candidates, rng.random(len(candidates)).tolist(), strict=True):
        add = max(low.gain_of_adding(rule), 0.0)
        drop = max(high.gain_of_dropping(rule), 0.0)
        if drop == 0.0 or chance < add / (add + drop):
            low.add(rule)
        else:
            high.drop(rule)
    return low.rules


def polish(selection: Selection, kicks: Sequence[int], should_stop: Callable[[], bool]) -> list[int]:
    """Climb to a local optimum. Then force each of `kicks` in or out, climb again, and keep the better."""
    _climb(selection, should_stop)
    for kicked in kicks:
        if should_stop():
            break
        before = set(selection.rules)
        gain = _flip(selection, kicked, kicked in before)
        gain += _climb(selection, should_stop, held=kicked) + _climb(selection, should_stop)
        if gain <= 0:
            for rule in sorted(before.symmetric_difference(selection.rules)):
                _flip(selection, rule, rule not in before)
    return selection.rules


def _climb(selection: Selection, should_stop: Callable[[], bool], held: int | None = None) -> float:
    """Drop, swap and add rules while that gains, leaving `held` as it is. Returns the whole gain."""
    total, moved = 0.0, True
    while moved and not should_stop():
        moved = False
        for rule in selection.rules:
            if rule == held:
                continue
            gain = _flip(selection, rule, True)
            swap = selection.best_addition(max(0.0, -gain) * (1 + NOISE), held)
            if swap is not None:
                gain += _flip(selection, swap, False)
            elif gain < 0:
                selection.add(rule)
                continue
            total, moved = total + gain, True
        while (addition := selection.best_addition(0.0, held)) is not None:
            total, moved = total + _flip(selection, addition, False), True
    return total


def _flip(selection: Selection, rule: int, selected: bool) -> float:
    gain = selection.gain_of_dropping(rule) if selected else selection.gain_of_adding(rule)
    (selection.drop if selected else selection.add)(rule)
    return gain
