"""Maximisers of a submodular function. They know it only by its gains."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

NOISE = 1e-9  # a gain below this share of the sums that make it is a rounding error
MAX_KICKS = 24  # each costs a climb
BIAS = 1 / 3
N_SAMPLES = 16  # random sets over which a gain is averaged
MAX_SWEEPS = 10  # sampling error could otherwise keep a rule going in and out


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


def smooth_local_search(
    n_candidates: int,
    empty: Callable[[], Selection],
    value: Callable[[list[int]], float],
    rng: Generator,
    should_stop: Callable[[], bool],
) -> list[int]:
    """Feige, Mirrokni and Vondrák's randomised 2/5-approximation, with the two biases that IDS uses.

    It seeks a core around which random sets are good, and returns such a set, not the core itself.
    """

    def sample(core: NDArray[np.bool_], bias: float, chances: NDArray[np.float64]) -> NDArray[np.bool_]:
        return chances < np.where(core, 1 + bias, 1 - bias) / 2

    def members(core: NDArray[np.bool_], bias: float) -> list[int]:
        return np.flatnonzero(sample(core, bias, rng.random(n_candidates))).tolist()

    core = np.zeros(n_candidates, bool)
    threshold = 2 * value(members(core, 0.0)) / max(n_candidates, 1) ** 2
    # The same random sets serve throughout, so a move changes each by one rule at most.
    chances, alone = rng.random((N_SAMPLES, n_candidates)), empty()
    # A rule gains most when it is alone. One that falls short even then needs no estimate.
    hopeful = [rule for rule in range(n_candidates) if alone.gain_of_adding(rule) > threshold]
    inside = sample(core, BIAS, chances[: N_SAMPLES if hopeful else 0])
    selections = [empty() for _ in inside]
    for place, rule in np.argwhere(inside).tolist():
        selections[place].add(rule)
    for _ in range(MAX_SWEEPS):
        before = core.copy()
        for rule in hopeful:
            states = zip(selections, inside[:, rule].tolist(), strict=True)
            gain = fmean(-s.gain_of_dropping(rule) if held else s.gain_of_adding(rule) for s, held in states)
            if (-gain if core[rule] else gain) > threshold:
                core[rule] = not core[rule]
                now = sample(core[rule], BIAS, chances[:, rule])
                for place in np.flatnonzero(now != inside[:, rule]).tolist():
                    _flip(selections[place], rule, inside[place, rule])
                inside[:, rule] = now
        if (core == before).all() or should_stop():
            break
    return max(members(core, BIAS), members(core, -1.0), key=value)


def polish(selection: Selection, kicks: Sequence[int], should_stop: Callable[[], bool]) -> list[int]:
    """Climb to a local optimum. Then force some `kicks` in or out, climb again, and keep the better."""
    _climb(selection, should_stop)
    for kicked in kicks[:MAX_KICKS]:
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
            swap = selection.best_addition(-gain * (1 + NOISE), held) if gain < 0 else None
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
