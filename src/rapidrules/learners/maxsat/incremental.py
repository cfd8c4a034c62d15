"""Learn one class's formula batch by batch, each batch pulled toward the answer to the one before."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rapidrules.atomic import replacing
from rapidrules.coverage.bin_tests import BinTest, to_condition
from rapidrules.coverage.covers import Words, members
from rapidrules.errors import RulesError
from rapidrules.formats.text import condition_text
from rapidrules.learners.maxsat.climbing import climb
from rapidrules.learners.maxsat.encoding import Encoding, encode
from rapidrules.learners.maxsat.literals import AllRows
from rapidrules.learners.maxsat.problem import (
    NEVER,
    UNUSED,
    Batch,
    Formula,
    Term,
    left_by,
    n_literals,
    wrong_worth,
)
from rapidrules.learners.maxsat.solver import OutOfBudget, check_clock, solve
from rapidrules.run import Run
from rapidrules.settings import IMLISettings

CLAUSE_BATCH_ROWS = 48  # at 100, most noisy batches outrun any budget that keeps a fit quick
JOINT_BATCH_ROWS = 32  # all clauses together are far harder
BATCH_BUDGET = 300_000  # propagations
JOINT_BUDGET = 2_000_000
EXACT_BUDGET = 300_000_000  # about a minute
MAX_EXACT_CELLS = 200_000_000  # rows times literals times clauses, for one formula in memory
MAX_BATCH_LITERALS = 4000  # encoding compares each two, and among more, chance fits any batch
PATIENCE = (10, 3)  # batches without gain that end a clause's turn, in the first pass and in the second


@dataclass
class Learning:
    """One formula's search, with its count of batches."""

    ground: AllRows
    literals: list[BinTest]
    settings: IMLISettings
    literal_price: float
    """In rows, when answers are compared on all of them."""
    name: str
    run: Run
    n_batches: int = 0
    n_greedy: int = 0

    def learn(self) -> Formula:
        exact = self.settings.batch_size is None
        formula = self._jointly() if exact or self.settings.joint else self._clause_by_clause()
        if exact or not self.settings.polish:
            return formula
        formula = self._polished(formula)
        # Two rules may each mend the other's flaw, where one could do without it. Moved last, the dropped
        # rule's place stays empty until the others have adapted.
        others = [
            (*formula[:at], *formula[at + 1 :], UNUSED) for at, term in enumerate(formula) if term != UNUSED
        ]
        return min(formula, self._polished(min(others, key=self.loss)), key=self.loss) if others else formula

    def _polished(self, formula: Formula) -> Formula:
        prices = np.full(len(self.literals), self.literal_price)
        prices[NEVER] = 0
        return climb(self.ground, formula, [prices] * len(formula), self.settings.max_length, self.run)

    def loss(self, formula: Formula) -> float:
        return wrong_worth(self.ground, formula) + self.literal_price * n_literals(formula)

    @cached_property
    def offered(self) -> NDArray[np.intp]:
        """The literals that batches choose from: of too many, those that alone best tell the class apart."""
        if self.settings.batch_size is None or len(self.literals) <= MAX_BATCH_LITERALS:
            return np.arange(len(self.literals))
        everyone = self.ground.everyone
        (all_own,), (all_other,) = self.ground.weigh(everyone[None], everyone)
        own, other = self.ground.weigh(self.ground.passing, everyone)
        merits = own * all_other - other * all_own
        merits[NEVER] = np.inf
        return np.sort(np.argsort(-merits, kind="stable")[:MAX_BATCH_LITERALS])

    def _jointly(self) -> Formula:
        size = self.settings.batch_size
        formula, budget = (UNUSED,) * self.settings.n_clauses, EXACT_BUDGET if size is None else JOINT_BUDGET
        for places, n_batches in self._batches(
            self.ground.everyone, JOINT_BATCH_ROWS if size == "auto" else size
        ):
            self.run.progress(f"Solving batches for {self.name}", self.n_batches, n_batches)
            formula = self._solve(places, n_batches, formula, budget)
        return formula

    def _clause_by_clause(self) -> Formula:
        formula: Formula = (UNUSED,) * self.settings.n_clauses
        for patience in PATIENCE:
            for place in range(len(formula)):
                formula = self._learn_clause(formula, place, patience)
                if formula[place] == UNUSED:
                    break  # the next would face the same rows
        return formula

    def _learn_clause(self, formula: Formula, place: int, patience: int) -> Formula:
        """On the rows that the other rules leave. An answer stands only if it is no worse on all rows."""
        before, after, size = formula[:place], formula[place + 1 :], self.settings.batch_size
        loss, idle = self.loss(formula), 0
        rows = left_by(self.ground, before + after)
        for places, n_batches in self._batches(rows, CLAUSE_BATCH_ROWS if size == "auto" else size):
            self.run.progress(f"Solving batch {self.n_batches + 1:,}, for {self.name}", 0, 0)
            (term,) = self._solve(places, n_batches, (formula[place],), BATCH_BUDGET)
            proposed = (*before, UNUSED if NEVER in term else term, *after)
            proposed_loss = self.loss(proposed)
            idle = 0 if proposed_loss < loss else idle + 1
            if proposed_loss <= loss:
                formula, loss = proposed, proposed_loss
            if idle >= patience:
                break
        return formula

    def _batches(self, rows: Words, size: int | None) -> Iterator[tuple[NDArray[np.intp], int]]:
        """Rows stand by class and are shuffled within it, so every nth keeps the class shares."""
        places = members(rows)
        n_batches, first = math.ceil(len(places) / (size or len(places) or 1)), self.n_batches
        for batch in range(n_batches):
            if self.run.should_stop():
                return
            yield places[(first + batch) % n_batches :: n_batches], n_batches

    def _solve(self, places: NDArray[np.intp], n_batches: int, previous: Formula, budget: int) -> Formula:
        among_offered = tuple(frozenset(self.offered.searchsorted(list(term)).tolist()) for term in previous)
        formula = self._solve_offered(places, n_batches, among_offered, budget)
        return tuple(frozenset(self.offered[list(term)].tolist()) for term in formula)

    def _solve_offered(
        self, places: NDArray[np.intp], n_batches: int, previous: Formula, budget: int
    ) -> Formula:
        """Here literals are numbered by their place in `offered`."""
        if len(places) * len(self.offered) * len(previous) > MAX_EXACT_CELLS:
            raise RulesError(
                f"{len(places):,} rows and {len(self.offered) - 1:,} literals are too many "
                "for one MaxSAT problem: give a smaller batch_size"
            )
        rows, max_length = self.ground.runs.rows, self.settings.max_length
        passing = self.ground.passing.view(np.uint8)[np.ix_(self.offered, places >> 3)]
        passing = passing >> (places & 7).astype(np.uint8) & 1
        worths = self.settings.error_weight * rows.counts[places]
        if n_batches > 1:
            # A part of the table weighs as many rows as it has. RC2 is far quicker with few distinct weights.
            worths = np.round(
                worths / rows.counts[places].mean(), 0 if self.settings.error_weight >= 5 else 2
            )
        batch = Batch(
            passing.astype(bool),
            rows.labels[places] == self.ground.label,
            worths,
            previous,
        )
        greedy = climb(
            batch, previous, [batch.prices(place) for place in range(len(previous))], max_length, self.run
        )
        self.n_batches += 1
        # A limit on the length slows the solver severalfold and seldom binds, so try first without.
        with suppress(OutOfBudget):
            for limit in (None, max_length):
                encoding = encode(batch, batch.cost(greedy), limit, lambda: check_clock(self.run))
                if self.settings.wcnf_folder is not None:
                    self._write(encoding, Path(self.settings.wcnf_folder))
                formula = encoding.decode(solve(encoding.wcnf, budget, self.run))
                if max(len(term - UNUSED) for term in formula) <= max_length:
                    return formula
        self.n_greedy += 1
        return greedy

    def _write(self, encoding: Encoding, folder: Path) -> None:
        path = folder / f"{self.name.replace(' ', '-')}-{self.n_batches}.wcnf"
        features = self.ground.runs.rows.features
        tests = [self.literals[literal] for literal in self.offered[encoding.literals[1:]]]
        meanings = ["false", *(condition_text(to_condition(test, features[test.feature])) for test in tests)]
        comments = [
            f"c variable {variable}: rule {number} has {meaning}"
            for number, variables in enumerate(encoding.choices.tolist(), 1)
            for variable, meaning in zip(variables, meanings, strict=True)
        ]
        with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
            encoding.wcnf.to_fp(file, comments=comments)


def used_terms(formula: Formula) -> list[Term]:
    """A rule with no literals covers every row, which the default can do for it."""
    return [term for term in dict.fromkeys(formula) if term and NEVER not in term]
