"""The steps that the learners of the seven-term objective share: mine, tune the weights, maximise."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Generic, TypeVar

from rapidrules.coverage.rows import Rows
from rapidrules.learners.draft import Draft
from rapidrules.learners.submodular.objective import Problem, Terms
from rapidrules.learners.submodular.tuning import CHANCE_ERRORS, FIRST_GUESS, Fold, Score, chance_auc, in_rows
from rapidrules.rules.settling import Policy
from rapidrules.run import Run
from rapidrules.settings import SubmodularSettings

N_FOLDS = 3
N_FINALISTS = 10  # the best trials, which validation can hardly tell apart
# Past either of these, tuning uses only the first fold: the others would add more time than certainty.
MANY_CANDIDATES = 500
MANY_ROWS = 10_000
MANY_COLUMNS = 1000  # among more, extreme weights find a lucky condition for any rule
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
        if rows.class_counts.max() <= rows.grain:
            return _priced_out(FIRST_GUESS, rows), [
                "With one row to a class, no rule can be told from chance."
            ]
        self.run.progress("Mining the candidates", 0, 0)
        folds = []
        for training, held in rows.folds(N_FOLDS, self.seed):
            if len(training) and len(held):
                folds.append(Fold(training, held, self.pose(training)))
                if len(folds[0].problem.candidates) > MANY_CANDIDATES or len(rows) > MANY_ROWS:
                    break
        if chance_auc(folds) > HOPELESS_AUC:
            return in_rows(FIRST_GUESS, rows), [
                "Too few rows to tune the weights on: standard ones were used."
            ]

        def trial(shares: Terms, measure: Callable[[Fold, Draft], float]) -> float:
            chosen = [
                self.maximise(fold.problem, in_rows(shares, fold.training), final=False) for fold in folds
            ]
            drafts = map(self._draft, (fold.problem for fold in folds), chosen)
            return fmean(map(measure, folds, drafts))

        scores: dict[Terms, float] = {}
        shares = self.tune(lambda shares: scores.setdefault(shares, trial(shares, Fold.score)))
        if self.settings.polish and len(folds) > 1 and not self.run.cut_short:
            shares = self._best_on_all_rows(
                sorted(scores, key=scores.__getitem__, reverse=True)[:N_FINALISTS], rows
            )
        if len(rows.features) > MANY_COLUMNS and not self.run.cut_short:
            standard_error = (chance_auc(folds) - 0.5) / CHANCE_ERRORS
            if trial(shares, Fold.score) < trial(FIRST_GUESS, Fold.score) + standard_error:
                shares = FIRST_GUESS
        if self.run.cut_short or trial(shares, Fold.auc) > chance_auc(folds):
            return in_rows(shares, rows), []
        return _priced_out(shares, rows), ["No set of rules did better than chance on the validation rows."]

    def _best_on_all_rows(self, finalists: list[Terms], rows: Rows) -> Terms:
        """Weights that suit the folds may lie on an edge, and choose other rules once all rows count."""
        whole = Fold(rows, rows, self.pose(rows))

        def score(shares: Terms) -> float:
            rules = self.maximise(whole.problem, in_rows(shares, rows), final=True)
            return whole.score(self._draft(whole.problem, rules))

        return max(finalists, key=score)

    def _draft(self, problem: Problem, rules: list[int]) -> Draft:
        return Draft(
            tuple(problem.candidates.conjunctions[rule] for rule in rules),
            tuple(problem.candidates.labels[rules].tolist()),
            Policy(self.settings.tie_break, self.settings.default, whole_cover=True),
        )


def _priced_out(shares: Terms, rows: Rows) -> Terms:
    return in_rows(shares._replace(few_rules=2.0), rows)  # more than any rule can earn
