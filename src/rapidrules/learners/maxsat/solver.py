"""RC2 within a budget. The budget is in propagations, not seconds, so that a fit repeats."""

from collections.abc import Sequence
from copy import copy

from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from rapidrules.run import Run

SLICE = 2_000_000  # propagations between looks at the clock
LOAD_SLICE = 10_000  # clauses loaded between looks at the clock
CALL_COST = 200  # in propagations: RC2's own work between calls of the SAT solver


def solve(wcnf: WCNF, budget: int, run: Run) -> list[int]:
    """An optimal assignment. Raises `OutOfBudget` if the budget or the time runs out first."""
    with _BudgetedRC2(wcnf, budget, run) as solver:
        return solver.compute()


class OutOfBudget(Exception):
    pass


def check_clock(run: Run) -> None:
    if run.should_stop():
        raise OutOfBudget


class _BudgetedRC2(RC2Stratified):  # type: ignore[misc]
    def __init__(self, wcnf: WCNF, budget: int, run: Run) -> None:
        self._budget, self._run = budget, run
        loaded = copy(wcnf)
        loaded.hard = []
        super().__init__(loaded, adapt=True, exhaust=True, minz=True)
        for start in range(0, len(wcnf.hard), LOAD_SLICE):
            check_clock(run)
            self.oracle.append_formula(wcnf.hard[start : start + LOAD_SLICE])
        self.minz = True  # RC2 turns it off for a large formula that comes with no hard clauses

    def process_am1(self, am1: list[int]) -> None:
        check_clock(self._run)
        super().process_am1(am1)

    def _call_oracle(self, assumptions: Sequence[int] = (), expect_interrupt: bool = False) -> bool | None:
        """RC2 would take a call that ran out for a proof, so running out must raise."""
        self._budget -= CALL_COST
        while True:
            spent = self.oracle.accum_stats()["propagations"]
            if spent >= self._budget or self._run.should_stop():
                raise OutOfBudget
            allowed = min(SLICE, self._budget - spent)
            self.oracle.prop_budget(allowed)
            # Expecting an interrupt frees the GIL, and leaves the handling of Ctrl-C to Python.
            answer = self.oracle.solve_limited(assumptions=assumptions, expect_interrupt=True)
            if answer is not None or self.oracle.accum_stats()["propagations"] - spent < allowed:
                return answer  # None here is RC2's own limit on conflicts, which it expects
