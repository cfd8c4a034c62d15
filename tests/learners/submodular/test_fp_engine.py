import numpy as np
import pytest

from rapidrules import RAPIDClassifier
from rapidrules.learners.submodular import fp_engine
from rapidrules.learners.submodular.rapid import RAPID
from rapidrules.run import Run
from rapidrules.settings import RAPIDSettings
from tests.made_up import random_columns, random_labels, random_rows


def pose(rows, **settings):
    return RAPID(RAPIDSettings(min_support=0.3, max_length=2, **settings), 0, Run()).pose(rows)


@pytest.mark.parametrize("seed", range(4))
def test_the_trees_count_what_the_bitsets_count(seed):
    rows, rng = random_rows(seed, n_classes=3), np.random.default_rng(seed)
    bitsets, trees = pose(rows), pose(rows, engine="fp_tree", overlap_support=0)
    assert trees.candidates.conjunctions == bitsets.candidates.conjunctions
    for name in ("correct", "support", "overlap"):
        assert (getattr(trees.engine, name) == getattr(bitsets.engine, name)).all()
    pair, chosen = [problem.engine.recall(full=False) for problem in (bitsets, trees)], set()
    for rule in rng.choice(rng.integers(len(trees.candidates), size=25), 200).tolist():
        counts = [(recall.only_covered if rule in chosen else recall.newly_covered)(rule) for recall in pair]
        assert counts[0] == counts[1]
        for recall in pair:
            (recall.drop if rule in chosen else recall.add)(rule)
        chosen ^= {rule}


@pytest.mark.parametrize("g_fits", [True, False])
def test_an_overlap_that_g_lacks_is_taken_as_its_threshold(monkeypatch, g_fits):
    monkeypatch.setattr(fp_engine, "MAX_GLOBAL_ITEMSETS", 10**6 * g_fits)
    rows = random_rows(0, n_rows=200)
    threshold = np.ceil(np.ceil(0.3 * rows.class_counts.min()) / 2)
    exact, published = pose(rows).engine.overlap, pose(rows, engine="fp_tree").engine.overlap
    assert (published[exact > 0] == np.maximum(exact[exact > 0], threshold)).all()
    assert set(published[exact == 0]) <= {0, threshold}
    assert (published != exact).any()


@pytest.mark.parametrize("polish", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_with_g_at_one_row_the_engines_give_the_same_rules(seed, polish):
    rng = np.random.default_rng(seed)
    X = random_columns(rng, 300)
    y, settings = (
        random_labels(rng, X),
        {"lambdas": [2, 1, 0.1, 0.2, 1, 1, 1], "polish": polish, "random_state": seed},
    )
    bitset = RAPIDClassifier(**settings).fit(X, y)
    fp_tree = RAPIDClassifier(engine="fp_tree", overlap_support=0, **settings).fit(X, y)
    assert bitset.ruleset_.rules
    assert (fp_tree.ruleset_, fp_tree.objective_terms_) == (bitset.ruleset_, bitset.objective_terms_)
