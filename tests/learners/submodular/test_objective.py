import pytest

from rapidrules.learners.submodular.objective import RuleSelection
from tests.learners.submodular.naive import SmallProblem


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_every_gain_is_the_difference_of_the_naive_objective(seed, full):
    small = SmallProblem(seed, n_candidates=12)
    selection = RuleSelection(small.problem, small.weights, full)
    chosen = set(range(12)) if full else set()
    for flipped in small.rng.integers(12, size=15).tolist():
        gains = {rule: small.gain(chosen ^ {rule}, over=chosen) for rule in range(12)}
        for rule, gain in gains.items():
            fast = selection.gain_of_dropping(rule) if rule in chosen else selection.gain_of_adding(rule)
            assert fast == pytest.approx(gain, abs=1e-9)
        paying = {rule: gain for rule, gain in gains.items() if rule not in chosen and gain > 0}
        assert selection.best_addition(0.0, None) == max(paying, key=paying.get, default=None)
        assert list(small.problem.terms(selection.rules)) == small.terms(chosen).tolist()
        (selection.drop if flipped in chosen else selection.add)(flipped)
        chosen ^= {flipped}
