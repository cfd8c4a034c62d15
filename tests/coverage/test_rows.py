from collections import Counter

import numpy as np
import pytest

from rapidrules.coverage.cuts import MAX_CUTS
from rapidrules.coverage.distinct import DistinctRows, number_distinct, thinned
from rapidrules.coverage.runs import lay_out
from rapidrules.coverage.weights import to_counts
from rapidrules.run import Run
from tests.made_up import passes, random_columns, random_conjunctions, random_rows, rows_of


@pytest.mark.parametrize("seed", range(5))
def test_equal_rows_merge_and_their_weights_add(seed):
    rng = np.random.default_rng(seed)
    columns = random_columns(rng, 400)
    del columns["amount"]
    labels, weights = rng.integers(0, 2, 400), rng.integers(1, 9, 400)
    expected = Counter()
    for *row, weight in zip(*columns.values(), labels, weights, strict=True):
        expected[tuple(row)] += weight
    assert sorted(rows_of(columns, labels, sample_weight=weights).weights) == sorted(expected.values())


def test_numbering_outgrows_its_first_table():
    keys = np.random.default_rng(0).integers(0, 2**63, 100_000).astype(np.uint64)
    numbers, firsts = number_distinct(np.tile(keys, 2))
    assert numbers.tolist() == 2 * list(range(100_000))
    assert firsts.tolist() == list(range(100_000))


@pytest.mark.parametrize("n_rows", [30, 5000])
def test_bins_keep_the_order_of_the_values(n_rows):
    values = np.append(np.random.default_rng(0).lognormal(size=n_rows), [np.inf, -np.inf, np.nan, 0.0, -0.0])
    (feature,) = rows_of(values[:, None], np.arange(len(values)) % 2).features
    order = np.argsort(feature.cells[feature.sources])
    assert (np.diff(feature.bins[order].astype(int)) >= 0).all()
    assert ((feature.bins == feature.n_bins) == np.isnan(feature.cells[feature.sources])).all()
    assert min(n_rows + 3, MAX_CUTS // 3) <= feature.n_bins <= min(n_rows + 3, MAX_CUTS + 1)


@pytest.mark.parametrize("seed", range(8))
def test_covers_and_their_counts_equal_a_row_by_row_count(seed):
    rows = random_rows(seed, n_rows=200, n_classes=3, max_weight=40)
    conjunctions = random_conjunctions(np.random.default_rng(seed), rows)
    masks = np.array([passes(rows, tests) for tests in conjunctions])
    by_class = rows.counts[:, None] * (rows.labels[:, None] == np.arange(3))
    assert (rows.tally(rows.covers(conjunctions)) == masks @ by_class).all()

    first = np.vstack([masks, np.ones(len(rows), bool)]).argmax(axis=0)
    decided = (first == np.arange(len(masks) + 1)[:, None]) @ by_class
    assert (rows.tally_decided(rows.covers(conjunctions)) == decided).all()

    runs = lay_out(rows)
    covers = runs.covers(conjunctions)
    assert (runs.count_shared(covers, covers, Run(threads=2)) == (masks * rows.counts) @ masks.T).all()
    assert (runs.count(covers, label=1) == masks @ by_class[:, 1]).all()


@pytest.mark.parametrize("scale", [1, 1000, 0.001, 1 / 3, 1e-12, 7.3e15])
@pytest.mark.parametrize("counts", [[1, 1, 1], [2, 3, 7], [35, 670, 118, 14], [1000, 1001]])
def test_counts_do_not_depend_on_the_scale_of_the_weights(counts, scale):
    assert to_counts(np.array(counts, float) * scale).tolist() == counts


def test_weights_with_no_common_unit_keep_their_ratios():
    weights = np.random.default_rng(0).lognormal(size=101)
    assert to_counts(weights) == pytest.approx(weights / np.median(weights), rel=1e-6)
    assert (to_counts(weights) == to_counts(weights * 0.001)).all()


def test_a_copied_row_stays_in_one_fold():
    rng = np.random.default_rng(0)
    rows = rows_of(rng.random((300, 3)), rng.integers(0, 2, 300), sample_weight=rng.integers(1, 30, 300))
    dealt = rows.deal(4, seed=0)
    assert ((dealt > 0).sum(axis=0) == 1).all()
    assert (dealt > 0).sum(axis=1).tolist() == [75] * 4


def test_true_repeats_are_split_between_folds():
    rng = np.random.default_rng(0)
    rows = rows_of(rng.integers(0, 2, (2000, 3)), rng.integers(0, 2, 2000))
    dealt = rows.deal(4, seed=0)
    assert (dealt > 0).all()
    assert (dealt.sum(axis=0) == rows.counts).all()


def test_a_group_stays_in_one_fold():
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 40, 400)
    rows = rows_of(np.column_stack([groups, rng.random(400)]), rng.integers(0, 2, 400), groups=groups)
    training, held = next(rows.folds(4, seed=0))
    assert len(set(held.bins[0, : len(held)])) == 10
    assert not set(held.bins[0, : len(held)]) & set(training.bins[0, : len(training)])


def test_a_sample_fills_its_budget_though_one_row_has_most_of_the_weight():
    weights, ones = np.append(1e6, np.ones(9999)), np.ones(10_000, np.intp)
    rows = DistinctRows(np.arange(10_000), weights, ones, np.arange(10_000, dtype=np.int32))
    sample = thinned(rows, np.zeros(10_000, np.int32), 1000)
    assert (len(sample.sources), sample.weights[0]) == (999, 1e6)
    assert sample.weights[1:].sum() == pytest.approx(9999)
