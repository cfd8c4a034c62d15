import warnings

import numpy as np
import pyarrow as pa
import pytest

from rapidrules import DecisionSetClassifier, DecisionSetRegressor, RulesError, RulesWarning
from rapidrules.tables import training
from rapidrules.tables.training import training_table

rng = np.random.default_rng(0)
NOISE, Y = rng.normal(size=400), rng.random(400) < 0.3


@pytest.mark.parametrize("leak", [np.where(Y, "closed", "open"), np.where(Y, rng.random(400) + 1, 0)])
def test_a_column_that_gives_the_target_away_is_named(estimator, leak):
    labels = Y ^ (np.arange(400) == 7)
    with pytest.warns(RulesWarning, match="'after' all but determines the target"):
        estimator.fit({"noise": NOISE, "after": leak}, labels)


def test_a_copy_of_a_numeric_target_is_named():
    with pytest.warns(RulesWarning, match="'cents' all but determines"):
        DecisionSetRegressor().fit({"cents": NOISE * 100, "y": Y}, NOISE)


def test_a_strong_column_or_an_exact_pair_is_no_leak():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert DecisionSetClassifier().fit({"a": NOISE, "b": Y}, Y & (NOISE > 0)).ruleset_.rules
        assert DecisionSetClassifier().fit({"a": NOISE + 3 * Y}, Y).ruleset_.rules
        assert DecisionSetRegressor().fit({"a": NOISE}, NOISE + Y).ruleset_.rules


def test_categories_and_labels_that_differ_only_in_case_are_named():
    assert training_table({"tier": ["Gold", "gold", "Tin"]}, ["Yes", "yes", "no"]).notes == (
        "The target has labels that differ only in case, and are kept apart: 'Yes' and 'yes'.",
        "Column 'tier' has categories that differ only in case, and are kept apart: 'Gold' and 'gold'.",
    )


def test_free_text_and_constants_are_left_out():
    comments = [f"called about order {n} again" if n % 3 == 0 else None for n in range(400)]
    table = training_table({"comment": comments, "same": [1] * 400, "a": NOISE}, Y)
    assert (list(table.cells), table.constants) == (["a"], ("same",))
    assert "'comment' as free text" in table.notes[0]


def test_tables_past_a_limit_are_refused(monkeypatch):
    with pytest.raises(RulesError, match="50,001 columns, and the limit is 50,000"):
        training_table(np.zeros((2, 50_001)), [0, 1])
    monkeypatch.setattr(training, "MAX_DISTINCT", 99)
    with pytest.raises(RulesError, match="100 categories, and the limit is 99"):
        training_table(pa.table({"c": [f"c{n % 100}" for n in range(400)]}), Y)


def test_an_accent_matches_however_it_is_encoded():
    rules = DecisionSetClassifier().fit(
        {"caf\xe9": np.where(NOISE > 0, "th\xe9", "eau"), "b": Y}, Y & (NOISE > 0)
    )
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert rules.predict({"cafe\u0301": ["the\u0301", "eau"], "b": [True, True]}).tolist() == [
            True,
            False,
        ]
