"""RAPID: Dhamnani, Singal, Sinha, Tharun and Dash, "Rapid and Precise Interpretable Decision Sets"."""

from dataclasses import replace

import numpy as np

from rapidrules.coverage.items import list_items
from rapidrules.coverage.rows import Rows
from rapidrules.coverage.runs import lay_out
from rapidrules.learners.draft import Draft
from rapidrules.learners.submodular.bitset_engine import BitsetEngine
from rapidrules.learners.submodular.fp_engine import Database, FPTreeEngine, fits_trees
from rapidrules.learners.submodular.maximisers import double_greedy, polish
from rapidrules.learners.submodular.method import Method
from rapidrules.learners.submodular.mining import CUT_SHARES, candidate_budget, mine_by_class
from rapidrules.learners.submodular.objective import Problem, RuleSelection, Terms
from rapidrules.learners.submodular.tuning import Score, tune_by_tpe
from rapidrules.settings import RAPIDSettings


class RAPID(Method[RAPIDSettings]):
    def learn(self, rows: Rows) -> Draft:
        if self.settings.engine == "bitset" or fits_trees(lay_out(rows), list_items(rows, CUT_SHARES)):
            return super().learn(rows)
        draft = RAPID(replace(self.settings, engine="bitset"), self.seed, self.run).learn(rows)
        note = "The table is too large for FP-trees, so engine 'bitset' counted it, with exact overlaps."
        return replace(draft, notes=(note, *draft.notes))

    def pose(self, rows: Rows) -> Problem:
        runs, items, settings = lay_out(rows), list_items(rows, CUT_SHARES), self.settings
        limits = settings.min_support, settings.max_length, candidate_budget(runs)
        if settings.engine == "bitset":
            candidates = mine_by_class(runs, items, *limits, self.run)
            return Problem(candidates, BitsetEngine(runs, candidates, self.run))
        database = Database(runs, items)
        tables = database.class_tables(*limits)
        # FP-Growth goes depth first, so past the budget it cannot tell which itemsets are best.
        candidates = (
            mine_by_class(runs, items, *limits, self.run) if tables is None else database.candidates(tables)
        )
        floor = database.global_floor(settings.min_support, settings.overlap_support)
        return Problem(candidates, FPTreeEngine(database, candidates, floor, self.run))

    def maximise(self, problem: Problem, weights: Terms, final: bool) -> list[int]:
        rng = np.random.default_rng(self.seed)
        order = rng.permutation(len(problem.candidates)).tolist()
        selection = RuleSelection(problem, weights)
        rules = double_greedy(order, selection, RuleSelection(problem, weights, full=True), rng)
        if not self.settings.polish:
            return rules
        return polish(selection, order if final else (), self.run.should_stop)

    def tune(self, score: Score) -> Terms:
        return tune_by_tpe(score, self.settings.n_trials, self.seed, self.run)
