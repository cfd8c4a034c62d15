import pickle
from dataclasses import FrozenInstanceError

import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rapidrules import RuleSet
from tests.formats.models import CHURN, ROWS, relabelled

RULES = RuleSet(CHURN)


def columns_of(frame):
    return nw.from_native(frame).to_dict(as_series=False)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_explain_gives_the_deciding_rule_and_the_others_in_the_callers_kind_of_frame(make):
    explained = RULES.explain(make(ROWS))
    first, default = "contract = 'monthly' and tenure <= 6", "no rule fired"
    others = ["(charges > 95 or charges is null) (is missing)", "tenure > 3 and tenure <= 5 (is 5)"]
    assert type(explained) is type(make(ROWS))
    assert columns_of(explained) == {
        "prediction": ["yes", "yes", "no", "no", "no", "yes"],
        "probability": [0.75, 0.6, 0.3, 0.2, 0.2, 0.75],
        "rule": [1, 2, 3, 0, 0, 1],
        "reason": [f"{first} (is 4)", *others, default, default, f"{first} (is 6)"],
        "also_fired": ["2, 3", "", "", "", "", ""],
    }


@pytest.mark.parametrize(
    ("no", "yes", "kind"),
    [("no", "yes", "U"), (False, True, "b"), (-1, 1, "i"), (0.0, 0.5, "f"), (0, "x", "O"), ("a", "a\0", "O")],
)
def test_labels_come_back_as_given(no, yes, kind):
    predicted = RuleSet(relabelled(no, yes)).predict(pa.table(ROWS))
    assert (predicted.tolist(), predicted.dtype.kind) == ([yes, yes, no, no, no, yes], kind)


def test_probabilities_follow_the_classes_and_are_the_callers_to_change():
    RULES.predict_proba(pa.table(ROWS))[:] = 0
    assert RULES.predict_proba(pa.table(ROWS))[:2].tolist() == [[0.25, 0.75], [0.4, 0.6]]


def test_evaluate_finds_the_target_by_its_name_in_training():
    frame = pd.DataFrame(ROWS)
    assert RULES.evaluate(frame).accuracy == 4 / 6
    assert RULES.evaluate(frame, ["no"] * 6, [0, 0, 1, 1, 1, 1]).accuracy == 3 / 4


def test_to_frame_has_a_row_for_each_rule_and_the_default():
    columns = columns_of(RULES.to_frame())
    assert (columns["rule"], columns["support"]) == ([1, 2, 3, 0], [612, 288, 90, 4790])


def test_it_is_frozen_and_equals_its_saved_and_pickled_copies(tmp_path):
    RULES.save(tmp_path / "m.json")
    copies = [
        RuleSet.load(tmp_path / "m.json"),
        RuleSet.from_json(RULES.to_json()),
        pickle.loads(pickle.dumps(RULES)),
    ]
    assert set(copies) == {RULES}
    assert RuleSet(relabelled(0, 1)) != RULES
    with pytest.raises(FrozenInstanceError):
        RULES.model = None
