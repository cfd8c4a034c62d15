"""A batch as a weighted MaxSAT formula.

It has the optimum of the slides' encoding and is far smaller: equal rows merge, literals that cannot be
in a best answer go, and a column's thresholds form a ladder, so a row names one rung and not each.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from pysat.card import CardEnc
from pysat.formula import WCNF

from rapidrules.learners.maxsat.problem import NEVER, Batch, Formula

WEIGHT_STEPS = 100  # to a literal, when the rows' worths are not whole
MAX_RIVALS = 8000  # comparing each two of this many literals takes 256 MB


@dataclass(frozen=True)
class Encoding:
    wcnf: WCNF
    literals: NDArray[np.intp]
    choices: NDArray[np.intp]
    """(rules, literals): the variable that puts each of `literals` in each rule."""

    def decode(self, model: list[int]) -> Formula:
        chosen = np.isin(self.choices, model)
        return tuple(frozenset(self.literals[row].tolist()) for row in chosen)


def encode(
    batch: Batch,
    known_cost: float,
    max_length: int | None = None,
    checkpoint: Callable[[], None] = lambda: None,
) -> Encoding:
    """`known_cost` is that of any answer, such as a greedy one. `checkpoint` may raise, to stop the work."""
    checkpoint()
    literals = _useful_literals(batch, known_cost)
    fails, own, worths = _merge_rows(~batch.passing[literals].T, batch.own, batch.worths)
    scale = 1 if (worths == np.rint(worths)).all() else WEIGHT_STEPS
    choices = 1 + np.arange(len(batch.previous) * len(literals)).reshape(len(batch.previous), -1)
    wcnf, fresh = WCNF(), count(choices.size + 1)

    # On a ladder, a row that fails one literal fails all that follow. A rung says one of those is chosen.
    climbs = np.append(~(fails[:, :-1] & ~fails[:, 1:]).any(axis=0), False)
    entries = fails & ~np.roll(fails & climbs, 1, axis=1)
    rungs = choices.copy()
    for chosen, rung, previous in zip(choices.tolist(), rungs, batch.previous, strict=True):
        for place in np.flatnonzero(climbs)[::-1].tolist():
            rung[place] = here = next(fresh)
            one, above = chosen[place], int(rung[place + 1])
            wcnf.hard += [[-one, here], [-above, here], [-here, one, above]]
        for variable, literal in zip(chosen, literals.tolist(), strict=True):
            if literal != NEVER:
                wcnf.soft.append([variable if literal in previous else -variable])
                wcnf.wght.append(scale)

    for row_entries, is_own, worth in zip(entries, own.tolist(), worths.tolist(), strict=True):
        checkpoint()
        noise, failures = next(fresh), rungs[:, row_entries].tolist()
        wcnf.soft.append([-noise])
        wcnf.wght.append(max(1, round(worth * scale)))
        if not is_own:  # it fails every rule
            wcnf.hard += [[noise, *failure] for failure in failures]
            continue
        passes = [next(fresh) for _ in failures] if len(failures) > 1 else [-noise]  # it passes some rule
        wcnf.hard += [[noise, *passes]] if len(passes) > 1 else []
        wcnf.hard += [
            [-passed, -rung] for passed, failure in zip(passes, failures, strict=True) for rung in failure
        ]

    wcnf.nv = next(fresh) - 1
    if max_length is not None:
        for chosen in choices[:, 1:].tolist():
            limit = CardEnc.atmost(chosen, max_length, top_id=wcnf.nv)
            wcnf.hard, wcnf.nv = wcnf.hard + limit.clauses, max(wcnf.nv, limit.nv)
    wcnf.topw = sum(wcnf.wght) + 1
    return Encoding(wcnf, literals, choices)


def _useful_literals(batch: Batch, known_cost: float) -> NDArray[np.intp]:
    """Those that some best answer may need. The never-literal and the previous ones always stay."""
    kept = np.zeros(len(batch.passing), bool)
    kept[[NEVER, *frozenset().union(*batch.previous)]] = True
    hopeful = (~batch.passing[:, ~batch.own]).any(axis=1) & batch.passing[:, batch.own].any(axis=1)
    if len(batch.previous) == 1:
        hopeful &= 1 + ~batch.passing @ (batch.worths * batch.own) <= known_cost + 1e-9
    rivals = np.flatnonzero(hopeful & ~kept)
    if len(rivals) > MAX_RIVALS:
        return np.flatnonzero(hopeful | kept)
    # One literal serves for another if it is right, alone, on every row where the other is.
    right = (batch.passing[rivals] == batch.own).astype(np.float32)
    serves = (1 - right) @ right.T == 0
    kept[rivals] = ~(serves & ~np.tril(serves.T)).any(axis=0)
    return np.flatnonzero(kept)


def _merge_rows(
    fails: NDArray[np.bool_], own: NDArray[np.bool_], worths: NDArray[np.float64]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.float64]]:
    keys = np.ascontiguousarray(np.packbits(np.column_stack([own, fails]), axis=1))
    _, firsts, groups = np.unique(
        keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    return fails[firsts], own[firsts], np.bincount(groups, worths).astype(np.float64)
