"""IDS: Lakkaraju, Bach and Leskovec, "Interpretable Decision Sets", as the RAPID paper describes it."""

from dataclasses import replace

import numpy as np

from rapidrules.coverage.items import list_items
from rapidrules.coverage.rows import Rows
from rapidrules.coverage.runs import lay_out
from rapidrules.learners.submodular.apriori import apriori
from rapidrules.learners.submodular.bitset_engine import BitsetEngine
from rapidrules.learners.submodular.maximisers import polish, smooth_local_search
from rapidrules.learners.submodular.method import Method
from rapidrules.learners.submodular.mining import (
    CUT_SHARES,
    candidate_budget,
    gather,
    least_frequent,
    mine_by_class,
)
from rapidrules.learners.submodular.objective import Problem, RuleSelection, Terms
from rapidrules.learners.submodular.tuning import Score, tune_by_coordinate_ascent
from rapidrules.settings import IDSSettings


class IDS(Method[IDSSettings]):
    def pose(self, rows: Rows) -> Problem:
        """Every frequent itemset is a candidate for every class."""
        runs, items, settings = lay_out(rows), list_items(rows, CUT_SHARES), self.settings
        floor = least_frequent(settings.min_support, runs.count(runs.everyone[None])[0])
        limit = max(1, candidate_budget(runs) // rows.n_classes)
        frequent = apriori(runs, items, floor, settings.max_length, limit)
        if frequent is not None:
            candidates = gather([list(frequent)] * rows.n_classes, items, complete=True)
        else:
            best = mine_by_class(runs, items, 0.0, settings.max_length, limit, self.run, floor)
            itemsets = tuple(dict.fromkeys(best.conjunctions))[:limit]
            labels = np.repeat(np.arange(rows.n_classes), len(itemsets))
            candidates = replace(best, conjunctions=itemsets * rows.n_classes, labels=labels, complete=False)
        return Problem(candidates, BitsetEngine(runs, candidates, self.run))

    def maximise(self, problem: Problem, weights: Terms, final: bool) -> list[int]:
        rng = np.random.default_rng(self.seed)
        rules = smooth_local_search(
            len(problem.candidates),
            lambda: RuleSelection(problem, weights),
            lambda rules: float(np.dot(weights, problem.terms(rules))),
            rng,
            self.run.should_stop,
        )
        if not self.settings.polish:
            return rules
        selection = RuleSelection(problem, weights)
        for rule in rules:
            selection.add(rule)
        kicks = rng.permutation(len(problem.candidates)).tolist() if final else []
        return polish(selection, kicks, self.run.should_stop)

    def tune(self, score: Score) -> Terms:
        return tune_by_coordinate_ascent(score, self.settings.n_trials, self.run)
