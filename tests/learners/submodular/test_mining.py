from itertools import combinations

import pytest

from rapidrules import RAPIDClassifier
from rapidrules.coverage.items import list_items
from rapidrules.coverage.runs import lay_out
from rapidrules.learners.submodular.mining import CUT_SHARES, mine_by_class
from rapidrules.run import Run
from tests.made_up import passes, random_rows


def may_join(one, other):
    bounds = [test for test in (one, other) if test.high >= 0]
    return one.feature != other.feature or (len(bounds) == 2 and (one.low == 0) != (other.low == 0))


@pytest.mark.parametrize("seed", range(4))
def test_the_miner_finds_exactly_the_frequent_itemsets_of_each_class(seed):
    rows = random_rows(seed, n_classes=3)
    masks = {item: passes(rows, [item]) for item in list_items(rows, CUT_SHARES)}
    expected = set()
    for itemset in (found for length in (1, 2, 3) for found in combinations(masks, length)):
        if all(may_join(*pair) for pair in combinations(itemset, 2)):
            counts = rows.counts * masks[itemset[0]] * masks[itemset[len(itemset) // 2]] * masks[itemset[-1]]
            frequent = [4 * counts[rows.labels == c].sum() >= rows.class_counts[c] for c in range(3)]
            expected |= {(itemset, c) for c in range(3) if frequent[c]}
    mined = mine_by_class(lay_out(rows), list(masks), 0.25, 3, 10_000, Run())
    assert mined.complete
    assert sorted(zip(mined.conjunctions, mined.labels, strict=True)) == sorted(expected)


def test_past_the_budget_every_class_keeps_itemsets_of_every_length():
    rows = random_rows(0, n_classes=3)
    mined = mine_by_class(lay_out(rows), list_items(rows, CUT_SHARES), 0.05, 3, 45, Run())
    assert not mined.complete
    assert len(mined) <= 45
    assert len(set(zip(map(len, mined.conjunctions), mined.labels, strict=True))) == 9


@pytest.mark.parametrize(("support", "expected"), [(0.2, 24), (0.1, 38), (0.05, 49), (0.01, 67)])
def test_titanic_has_the_known_numbers_of_candidates(shared_table, support, expected):
    model = RAPIDClassifier(min_support=support, lambdas=[1] * 7).fit(*shared_table("titanic_ids_train"))
    assert model.n_candidates_ == expected
