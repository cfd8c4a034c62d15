import numpy as np
import pytest

from rapidrules.learners.submodular.maximisers import double_greedy, smooth_local_search
from rapidrules.learners.submodular.objective import RuleSelection
from rapidrules.learners.submodular.rapid import RAPID
from rapidrules.run import Run
from rapidrules.settings import RAPIDSettings
from tests.learners.submodular.naive import SmallProblem, subsets


def test_polishing_reaches_the_optimum_of_nearly_every_small_problem():
    reached = {True: 0, False: 0}
    for seed in range(60):
        small = SmallProblem(seed, n_candidates=9)
        optimum = max(small.gain(subset) for subset in subsets(9))
        for polish in reached:
            rules = RAPID(RAPIDSettings(polish=polish), seed, Run()).maximise(
                small.problem, small.weights, True
            )
            reached[polish] += small.gain(rules) >= optimum - 1e-9
    assert reached[True] >= 0.95 * 60
    assert reached[False] < reached[True]


class Cut:
    """The weight of the edges that leave a set of nodes: submodular, and zero for none and for all."""

    def __init__(self, edges, full=False):
        self.edges, self.inside = edges, np.full(len(edges), full)

    @property
    def rules(self):
        return np.flatnonzero(self.inside).tolist()

    def gain_of_adding(self, node):
        return self.edges[node, ~self.inside].sum() - self.edges[self.inside, node].sum()

    def gain_of_dropping(self, node):
        return -self.gain_of_adding(node)

    def add(self, node):
        self.inside[node] = True

    def drop(self, node):
        self.inside[node] = False


def mean_shares_of_the_optimum(n, select, value):
    optimum, rngs = max(value(list(subset)) for subset in subsets(n)), np.random.default_rng(0).spawn(30)
    greedy = [double_greedy(range(n), select(False), select(True), rng) for rng in rngs]
    smooth = [smooth_local_search(n, lambda: select(False), value, rng, lambda: False) for rng in rngs]
    return [np.mean([value(rules) for rules in answers]) / optimum for answers in (greedy, smooth)]


@pytest.mark.parametrize("shape", ["undirected", "directed", "one way"])
@pytest.mark.parametrize("seed", range(3))
def test_the_maximisers_keep_their_guarantees_on_graph_cuts(seed, shape):
    rng = np.random.default_rng(seed)
    edges = rng.random((9, 9)) * (rng.random((9, 9)) < 0.5) * (1 - np.eye(9))
    if shape == "undirected":
        edges += edges.T
    elif shape == "one way":  # here a random set gets only a quarter of the optimum
        edges[4:], edges[:, :4] = 0, 0

    def value(nodes):
        return np.delete(edges[nodes], nodes, axis=1).sum()

    greedy, smooth = mean_shares_of_the_optimum(9, lambda full: Cut(edges, full), value)
    assert greedy >= 1 / 2
    assert smooth >= 2 / 5


@pytest.mark.parametrize("seed", range(3))
def test_the_maximisers_keep_their_guarantees_on_the_seven_terms(seed):
    small = SmallProblem(seed, n_candidates=8)
    greedy, smooth = mean_shares_of_the_optimum(
        8,
        lambda full: RuleSelection(small.problem, small.weights, full),
        lambda rules: small.terms(rules) @ small.weights,
    )
    assert greedy >= 1 / 2
    assert smooth >= 2 / 5
