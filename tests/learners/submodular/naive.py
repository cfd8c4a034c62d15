"""The RAPID paper's Table II, computed from masks with no shortcuts."""

from itertools import combinations

import numpy as np

from rapidrules.coverage.items import list_items
from rapidrules.coverage.runs import lay_out
from rapidrules.learners.submodular.bitset_engine import BitsetEngine
from rapidrules.learners.submodular.mining import CUT_SHARES, Candidates, mine_by_class
from rapidrules.learners.submodular.objective import Problem, Terms
from rapidrules.learners.submodular.tuning import HIGHEST, LOWEST, in_rows
from rapidrules.run import Run
from tests.made_up import passes, random_rows


class SmallProblem:
    """A few random candidates on a random weighted table, with weights from the ranges that tuning uses."""

    def __init__(self, seed, n_candidates):
        self.rng = np.random.default_rng(seed)
        self.rows = random_rows(seed, n_classes=2 + seed % 2)
        runs = lay_out(self.rows)
        mined = mine_by_class(runs, list_items(self.rows, CUT_SHARES), 0.15, 2, 10_000, Run())
        picked = np.sort(self.rng.choice(len(mined), n_candidates, replace=False))
        self.candidates = Candidates(tuple(mined.conjunctions[i] for i in picked), mined.labels[picked], True)
        self.problem = Problem(self.candidates, BitsetEngine(runs, self.candidates, Run()))
        self.masks = [passes(self.rows, tests) for tests in self.candidates.conjunctions]
        shares = np.exp(self.rng.uniform(np.log(LOWEST), np.log(HIGHEST)))
        self.weights = in_rows(Terms(*shares), self.rows)

    def terms(self, rules):
        counts, labels, masks, classes = (
            self.rows.counts,
            self.rows.labels,
            self.masks,
            self.candidates.labels,
        )
        lengths = [len(tests) for tests in self.candidates.conjunctions]
        k, n = len(masks), counts.sum()
        overlaps = {True: 0, False: 0}
        for one, other in combinations(rules, 2):
            overlaps[classes[one] == classes[other]] += counts[masks[one] & masks[other]].sum()
        correctly_covered = np.zeros(len(labels), bool)
        for rule in rules:
            correctly_covered |= masks[rule] & (labels == classes[rule])
        return np.array(
            [
                k - len(rules),
                max(lengths) * k - sum(lengths[rule] for rule in rules),
                n * k * k - overlaps[True],
                n * k * k - overlaps[False],
                len({classes[rule] for rule in rules}),
                n * k - sum(counts[masks[rule] & (labels != classes[rule])].sum() for rule in rules),
                counts[correctly_covered].sum(),
            ]
        )

    def gain(self, rules, over=()):
        return (self.terms(rules) - self.terms(over)) @ self.weights


def subsets(n):
    return [subset for size in range(n + 1) for subset in combinations(range(n), size)]
