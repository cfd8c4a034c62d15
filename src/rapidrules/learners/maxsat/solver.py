"""RC2 within a budget. The budget is in propagations, not seconds, so that a fit repeats."""

from collections.abc import Sequence

from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from rapidrules.run import Run

SLICE = 2_000_000  # propagations between looks at the clock
CALL_COST = 200  # in propagations: RC2's own work between calls of the SAT solver


def solve(wcnf: WCNF, budget: int, run: Run) -> list[int] | None:
    """An optimal assignment, or None if the budget or the time runs out first."""
    with _BudgetedRC2(wcnf, budget, run) as solver:
        try:
            return solver.compute()
        except _OutOfBudget:
            return None


class _OutOfBudget(Exception):
    pass


class _BudgetedRC2(RC2Stratified):  # type: ignore[misc]
    def __init__(self, wcnf: WCNF, budget: int, run: Run) -> None:
        self._budget, self._run = budget, run
        super().__init__(wcnf, adapt=True, exhaust=True, minz=True)

    def _call_oracle(self, assumptions: Sequence[int] = (), expect_interrupt: bool = False) -> bool | None:
        """RC2 would take a call that ran out for a proof, so running out must raise."""
        self._budget -= CALL_COST
        while True:
            spent = self.oracle.accum_stats()["propagations"]
            if spent >= self._budget or self._run.should_stop():
                raise _OutOfBudget
            allowed = min(SLICE, self._budget - spent)
            self.oracle.prop_budget(allowed)
            # Expecting an interrupt frees the GIL, and leaves the handling of Ctrl-C to Python.
            answer = self.oracle.solve_limited(assumptions=assumptions, expect_interrupt=True)
            if answer is not None or self.oracle.accum_stats()["propagations"] - spent < allowed:
                return answer  # None here is RC2's own limit on conflicts, which it expects
