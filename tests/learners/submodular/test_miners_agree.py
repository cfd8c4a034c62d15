import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import fpgrowth

from rapidrules.coverage.items import list_items
from rapidrules.coverage.runs import lay_out
from rapidrules.learners.submodular.apriori import apriori
from rapidrules.learners.submodular.fp_engine import Database
from rapidrules.learners.submodular.mining import CUT_SHARES, least_frequent, mine_by_class
from rapidrules.run import Run
from tests.made_up import rows_of

NO_LIMIT = 100_000


@pytest.fixture(params=["titanic_ids_train", "mushroom", 0, 1, 2])
def table(request):
    if isinstance(request.param, str):
        return request.getfixturevalue("shared_table")(request.param)[0].dropna(axis=1)
    rng = np.random.default_rng(request.param)
    return pd.DataFrame(rng.choice(list("abcd"), (301, 6), p=[0.55, 0.25, 0.15, 0.05])).add_prefix("c")


@pytest.mark.parametrize("support", [0.2, 0.07])
def test_three_miners_and_mlxtend_find_the_same_itemsets_and_supports(table, support):
    table = table.loc[:, table.nunique() > 1]
    theirs = fpgrowth(pd.get_dummies(table, prefix_sep="="), support, use_colnames=True, max_len=3)
    expected = {names: round(share * len(table)) for share, names in theirs.to_numpy()}

    rows = rows_of(table, np.zeros(len(table), int))
    runs, items = lay_out(rows), list_items(rows, CUT_SHARES)

    def named(supports):
        def name(item):
            feature = rows.features[item.feature]
            return f"{feature.column.name}={feature.categories[item.listed[0]]}"

        return {frozenset(map(name, itemset)): count for itemset, count in supports}

    def numbered(supports):
        return named(([items[item] for item in itemset], count) for itemset, count in supports.items())

    mined = mine_by_class(runs, items, support, 3, NO_LIMIT, Run()).conjunctions
    assert named(zip(mined, runs.count(runs.covers(mined)), strict=True)) == expected
    assert numbered(apriori(runs, items, least_frequent(support, len(table)), 3, NO_LIMIT)) == expected
    assert numbered(Database(runs, items).class_tables(support, 3, NO_LIMIT)[0]) == expected
