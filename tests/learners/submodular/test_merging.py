import numpy as np
import pytest

from rapidrules.coverage.runs import lay_out
from rapidrules.learners.submodular.merging import merge_alike
from tests.made_up import passes, random_conjunctions, random_rows


@pytest.mark.parametrize("seed", range(6))
def test_merged_rows_give_every_conjunction_the_same_count_of_each_class(seed):
    rows = random_rows(seed, n_rows=12_000, n_classes=2 + seed % 2)
    rows = rows.recounted(rows.counts * (0.3 if seed % 3 else 1))
    conjunctions = random_conjunctions(np.random.default_rng(seed), rows, count=6)
    runs = lay_out(rows)
    merged = merge_alike(runs, [test for tests in conjunctions for test in tests])
    assert len(merged.powers) < len(runs.powers) / 2
    for label in range(rows.n_classes):
        own = runs.rows.labels == label
        expected = [runs.rows.counts[own & passes(runs.rows, tests)].sum() for tests in conjunctions]
        assert merged.count(merged.covers(conjunctions), label) * merged.unit == pytest.approx(expected)
