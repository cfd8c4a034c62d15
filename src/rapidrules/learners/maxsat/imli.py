"""IMLI (Ghosh and Meel) and its baseline MLIC (Malioutov and Meel): rules by MaxSAT."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rapidrules.coverage.bin_tests import BinTest
from rapidrules.coverage.covers import Words
from rapidrules.coverage.rows import Rows
from rapidrules.coverage.runs import Runs, lay_out
from rapidrules.errors import RulesError
from rapidrules.learners.draft import Draft
from rapidrules.learners.maxsat.incremental import MAX_BATCH_LITERALS, Learning, used_terms
from rapidrules.learners.maxsat.literals import AllRows, list_literals
from rapidrules.learners.maxsat.problem import Formula, left_by, n_literals, wrong_worth
from rapidrules.rules.settling import Policy
from rapidrules.run import Run
from rapidrules.settings import IMLISettings

CHANCE_NATS = 2.0  # the evidence that a formula needs beyond what naming its literals takes


@dataclass(frozen=True)
class Status:
    """How the solving ended."""

    optimal: bool
    """Whether the answer is proved to minimise `objective`. Only one exact problem, solved, proves that."""
    n_batches: int
    n_greedy: int
    """The batches that ran out of budget, and fell back on a greedy answer."""
    objective: float
    """Literals plus `error_weight` times the errors on all rows, summed over the classes' formulas."""


class _Answer(NamedTuple):
    learning: Learning
    formula: Formula


@dataclass(frozen=True)
class IMLI:
    settings: IMLISettings
    seed: int
    run: Run

    def learn(self, rows: Rows) -> Draft:
        form = self.settings.form
        if form == "cnf" and rows.n_classes > 2:
            raise RulesError(
                f"a CNF is for two classes, and the target has {rows.n_classes}: use form 'dnf' or 'list'"
            )
        if not rows.features:
            return Draft(attributes={"status_": Status(False, 0, 0, math.nan)})
        runs = lay_out(rows)
        if form == "list":
            tried = answers = self._decision_list(rows, runs)
        elif rows.n_classes > 2:
            dnf = self._literals(rows, runs, "dnf")
            tried = answers = self.run.map(
                lambda label: self._answer(rows, dnf, label), range(rows.n_classes)
            )
        else:
            forms = ["dnf", "cnf"] if form == "auto" else [form]
            tried = self.run.map(
                lambda form: self._answer(
                    rows, self._literals(rows, runs, form), rows.positive ^ (form == "cnf")
                ),
                forms,
            )
            answers = [min(tried, key=lambda answer: answer.learning.loss(answer.formula))]
        rules = [
            (tuple(learning.literals[literal] for literal in sorted(term)), learning.ground.label)
            for learning, formula in answers
            for term in used_terms(formula)
        ]
        is_cnf = rows.n_classes == 2 and form != "list" and answers[0].learning.ground.label != rows.positive
        policy = Policy(order="given") if form == "list" else Policy(cnf=is_cnf, true_alone=False)
        status = self._status(tried, answers)
        notes = ["The solver ran out of budget, so this is a greedy answer."] * bool(
            status.n_greedy and self._exact
        )
        if any(len(learning.offered) < len(learning.literals) for learning, _ in answers):
            notes.append(
                f"Too many conditions are possible, so the solver saw only the {MAX_BATCH_LITERALS:,} "
                "that are best alone. Ignore some columns to give it them all."
            )
        return Draft(
            tuple(r[0] for r in rules), tuple(r[1] for r in rules), policy, tuple(notes), {"status_": status}
        )

    @property
    def _exact(self) -> bool:
        return self.settings.batch_size is None

    def _decision_list(self, rows: Rows, runs: Runs) -> list[_Answer]:
        """From the rarest class up, each on the rows still left. The commonest is the default."""
        dnf, left, answers = self._literals(rows, runs, "dnf"), runs.everyone, []
        for label in np.argsort(rows.class_counts, kind="stable")[:-1].tolist():
            answers.append(self._answer(rows, dnf, label, left))
            left = left_by(answers[-1].learning.ground, answers[-1].formula)
        return answers

    def _literals(self, rows: Rows, runs: Runs, form: str) -> "_Literals":
        tests = list_literals(rows, spread=self.settings.polish and not self._exact, negated=form == "cnf")
        return _Literals(form, tests, runs, runs.covers([(test,) for test in tests]))

    def _answer(self, rows: Rows, literals: "_Literals", label: int, left: Words | None = None) -> _Answer:
        settings, runs = self.settings, literals.runs
        ground = AllRows(runs, literals.passing, label, runs.everyone if left is None else left)
        rarer = min(rows.class_counts[label], rows.class_counts.sum() - rows.class_counts[label])
        price = max(1 / settings.error_weight, 0 if self._exact else settings.literal_cost * float(rarer))
        name = literals.form if rows.n_classes == 2 else f"class {label + 1}"
        learning = Learning(ground, literals.tests, settings, price, name, self.run)
        formula = learning.learn()
        if settings.polish and not self._exact and not _beats_chance(learning, formula, rows):
            formula = ()
        return _Answer(learning, formula)

    def _status(self, tried: list[_Answer], answers: list[_Answer]) -> Status:
        n_greedy = sum(learning.n_greedy for learning, _ in tried)
        errors = sum(wrong_worth(learning.ground, formula) for learning, formula in answers)
        return Status(
            optimal=self._exact and not n_greedy and not self.run.cut_short,
            n_batches=sum(learning.n_batches for learning, _ in tried),
            n_greedy=n_greedy,
            objective=sum(n_literals(formula) for _, formula in answers)
            + self.settings.error_weight * errors,
        )


class _Literals(NamedTuple):
    form: str
    tests: list[BinTest]
    runs: Runs
    passing: Words


def _beats_chance(learning: Learning, formula: Formula, rows: Rows) -> bool:
    """Whether the formula tells more about the labels than it takes to pick its literals, in nats."""
    ground, left = learning.ground, left_by(learning.ground, formula)
    table = np.array(ground.weigh(np.array([left, ~left]), ground.everyone))
    table /= rows.grain if rows.divisible else (rows.counts**2).sum() / rows.counts.sum()
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1e-12)
    evidence = (table[table > 0] * np.log(table[table > 0] / expected[table > 0])).sum()
    return bool(evidence > n_literals(formula) * math.log(len(learning.literals)) + CHANCE_NATS)
