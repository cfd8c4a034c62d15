"""The steps that the learners of the seven-term objective share: mine, tune the weights, maximise."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from rapidrules.coverage.rows import Rows
from rapidrules.learners.draft import Draft
from rapidrules.learners.submodular.objective import Problem, Terms
from rapidrules.learners.submodular.tuning import FIRST_GUESS, Score, Validation, in_rows
from rapidrules.rules.settling import Policy
from rapidrules.run import Run
from rapidrules.settings import SubmodularSettings

VALIDATION_ONE_IN = 3
HOPELESS_AUC = 0.9  # if noise can reach this on the validation rows, they are too few to tune on

SettingsType = TypeVar("SettingsType", bound=SubmodularSettings)


@dataclass(frozen=True)
class Method(ABC, Generic[SettingsType]):
    settings: SettingsType
    seed: int
    run: Run

    @abstractmethod
    def pose(self, rows: Rows) -> Problem:
        """Mine the candidates and count them."""

    @abstractmethod
    def maximise(self, problem: Problem, weights: Terms, final: bool) -> list[int]:
        """`final` is False for a tuning trial."""

    @abstractmethod
    def tune(self, score: Score) -> Terms:
        """The weights that score best, as shares of the rows."""

    def learn(self, rows: Rows) -> Draft:
        if isinstance(self.settings.lambdas, str):
            weights, notes = self._choose_weights(rows)
        else:
            weights, notes = Terms(*map(float, self.settings.lambdas)), []
        self.run.progress("Choosing the rules", 0, 0)
        problem = self.pose(rows)
        rules = self.maximise(problem, weights, final=True)
        if not problem.candidates.complete:
            notes.append(
                f"Too many itemsets are frequent, so all but the best {len(problem.candidates):,} were "
                "left out. Raise min_support or lower max_length to consider them all."
            )
        attributes = {
            "n_candidates_": len(problem.candidates),
            "lambdas_": weights,
            "objective_terms_": problem.terms(rules),
        }
        return replace(self._draft(problem, rules), notes=tuple(notes), attributes=attributes)

    def _choose_weights(self, rows: Rows) -> tuple[Terms, list[str]]:
        validation = Validation(*rows.hold_back(VALIDATION_ONE_IN, self.seed))
        if validation.chance_auc > HOPELESS_AUC:
            return in_rows(FIRST_GUESS, rows), [
                "Too few rows to tune the weights on, so standard ones were used."
            ]
        self.run.progress("Mining the candidates", 0, 0)
        problem = self.pose(validation.training)

        def trial(shares: Terms) -> Draft:
            weights = in_rows(shares, validation.training)
            return self._draft(problem, self.maximise(problem, weights, final=False))

        shares = self.tune(lambda shares: validation.score(trial(shares)))
        if self.run.cut_short or validation.auc(trial(shares)) > validation.chance_auc:
            return in_rows(shares, rows), []
        priced_out = in_rows(shares._replace(few_rules=2.0), rows)  # more than any rule can earn
        return priced_out, ["No set of rules did better than chance on the validation rows."]

    def _draft(self, problem: Problem, rules: list[int]) -> Draft:
        return Draft(
            tuple(problem.candidates.conjunctions[rule] for rule in rules),
            tuple(problem.candidates.labels[rules].tolist()),
            Policy(self.settings.tie_break, self.settings.default, whole_cover=True),
        )
