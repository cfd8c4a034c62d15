import numpy as np
import pytest

from rapidrules.coverage.cuts import MAX_CUTS, choose_cuts

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    "values",
    [
        rng.normal(size=5000) * 1e-300,
        np.exp(rng.normal(size=5000) * 200),
        np.append(rng.random(5000), [np.inf, -np.inf] * 300),
        1e15 + np.arange(5000),
    ],
)
def test_every_bin_holds_a_value(values):
    cuts = choose_cuts(np.sort(values))
    assert len(cuts) <= MAX_CUTS
    assert np.bincount(cuts.searchsorted(values), minlength=len(cuts) + 1).min() > 0


def test_round_numbers_and_common_values_are_cuts():
    cuts = choose_cuts(np.sort(np.append(rng.random(100_000), np.full(9000, 0.12345))))
    assert {0.7, 0.98, 0.025, 0.9995, 0.12345} <= set(cuts.tolist())
