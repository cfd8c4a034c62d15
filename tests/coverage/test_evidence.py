"""Tables of a few categories, where no fold can hold back a whole combination."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from sklearn.utils.class_weight import compute_sample_weight

from rapidrules import DecisionSetClassifier, DecisionSetRegressor

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")

RNG = np.random.default_rng(0)
PLAN, REGION = RNG.integers(0, 4, 2000), RNG.integers(0, 12, 2000)
X = {"plan": np.array(list("abcd"))[PLAN], "region": np.char.add("r", REGION.astype(str))}
NOISE, SURVEY = RNG.normal(size=2000), RNG.uniform(0.5, 1.5, 2000)


@pytest.mark.parametrize("held", [pa.table, duckdb.from_arrow])
@pytest.mark.parametrize("budget", [None, 500])
def test_amounts_that_never_repeat_are_learned_from_one_category(held, budget):
    table = held(pa.table({"plan": X["plan"], "y": 10 * (PLAN == 2) + NOISE}))
    model = DecisionSetRegressor(row_budget=budget).fit(table, "y")
    assert model.predict({"plan": list("abcd")}) == pytest.approx([0, 0, 10, 0], abs=0.2)


def test_amounts_of_noise_give_no_rule():
    assert not DecisionSetRegressor().fit(X, NOISE).ruleset_.rules


@pytest.mark.parametrize("weights", [SURVEY, SURVEY.round(2)])
def test_survey_weights_do_not_hide_a_category(estimator, weights):
    model = estimator.fit({"plan": X["plan"]}, (PLAN == 2) ^ (NOISE > 1.5), weights)
    assert model.predict({"plan": list("abcd")}).tolist() == [False, False, True, False]


@pytest.mark.parametrize("weights", [SURVEY, SURVEY.round(2), compute_sample_weight("balanced", NOISE > 0.3)])
def test_weights_that_count_nothing_make_no_evidence(weights):
    assert not DecisionSetClassifier().fit(X, NOISE > 0.3, weights).ruleset_.rules


def test_an_engine_weighs_the_evidence_as_memory_does():
    table = pa.table({**X, "w": SURVEY, "y": (PLAN == 2) ^ (REGION < 3) ^ (NOISE > 0.8)})
    eager, lazy = (
        DecisionSetClassifier().fit(t, "y", "w").ruleset_ for t in (table, duckdb.from_arrow(table))
    )
    assert len(eager.rules) > 1
    assert str(eager) == str(lazy)


def test_large_whole_weights_stay_counts_where_rows_repeat():
    table, y, counts = {"plan": list("aabb") * 2}, [0, 1] * 4, np.array([900, 701, 700, 903] * 2)
    weighted = DecisionSetClassifier().fit(table, y, counts).ruleset_
    copied = (
        DecisionSetClassifier().fit({"plan": np.repeat(table["plan"], counts)}, np.repeat(y, counts)).ruleset_
    )
    assert len(weighted.rules) == 1
    assert str(weighted) == str(copied)
