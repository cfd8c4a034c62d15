"""Local search on a formula. On a batch it is the greedy answer, and on all rows the polish."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rapidrules.learners.maxsat.problem import NEVER, UNUSED, Formula, Ground, RowSet, Term, cover_of, left_by
from rapidrules.run import Run

NOISE = 1e-9


def climb(
    ground: Ground, formula: Formula, prices: Sequence[NDArray[np.float64]], max_length: int, run: Run
) -> Formula:
    """Improve each rule in turn, given the others, until none changes. `prices` has a row for each rule."""
    terms, unchanged, place = list(formula), 0, 0
    while unchanged < len(terms) and not run.should_stop():
        left = left_by(ground, terms[:place] + terms[place + 1 :])
        climber, before = _Climber(ground, left, prices[place], max_length, run), terms[place]
        # An unused rule keeps the literals that it would cost to give up.
        unused = UNUSED.union(np.flatnonzero(prices[place] < 0).tolist())
        options = [unused, climber.improve(climber.grow()), climber.improve(before - UNUSED)]
        best = max(options, key=climber.value)
        if climber.value(best) > climber.value(before) + NOISE * (1 + abs(climber.value(before))):
            terms[place], unchanged = best, 0
        unchanged, place = unchanged + 1, (place + 1) % len(terms)
    return tuple(terms)


@dataclass(frozen=True)
class _Climber:
    """Searches for one rule, on the rows that the other rules leave."""

    ground: Ground
    left: RowSet
    prices: NDArray[np.float64]
    max_length: int
    run: Run

    def value(self, term: Term) -> float:
        own, other = self.ground.weigh(cover_of(self.ground, term)[None], self.left)
        return float(own[0] - other[0] - self.prices[list(term)].sum())

    def grow(self) -> Term:
        """Add the literal that best trades rows for purity, and keep the best rule on the way."""
        terms: list[Term] = [frozenset()]
        while len(terms[-1]) < self.max_length and not self.run.should_stop():
            rows = self.left & cover_of(self.ground, terms[-1])
            (all_own,), (all_other,) = self.ground.weigh(rows[None], rows)
            if not all_own or not all_other:
                break
            own, other = self.ground.weigh(self.ground.passing, rows)
            purity = own / np.maximum(own + other, NOISE)
            merits = own * np.log(np.maximum(purity, NOISE) * (all_own + all_other) / all_own)
            if merits.max() <= self.prices.max():
                break
            terms.append(terms[-1] | {int(merits.argmax())})
        return max(terms[1:] or terms, key=self.value)

    def improve(self, term: Term) -> Term:
        """Add, drop or swap a literal while that pays."""
        value = self.value(term)
        while not self.run.should_stop():
            shorter = [term - {literal} for literal in sorted(term)]
            bases = [*shorter, term] if len(term) < self.max_length else shorter
            best = max([*shorter, *map(self._extended, bases)], key=self.value)
            if self.value(best) <= value + NOISE * (1 + abs(value)):
                return term
            term, value = best, self.value(best)
        return term

    def _extended(self, term: Term) -> Term:
        own, other = self.ground.weigh(self.ground.passing, self.left & cover_of(self.ground, term))
        values = own - other - self.prices
        values[[NEVER, *term]] = -np.inf
        return term | {int(values.argmax())}
