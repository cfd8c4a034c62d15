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
