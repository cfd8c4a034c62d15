import pandas as pd
import pytest

from rapidrules import RAPIDClassifier, RulesError

# Every rule is nearly free, and recall pays, so each pure cell of the table gets a rule.
RECALL_FIRST = [0.1, 0.1, 0, 0, 0, 1, 1]


def fit(cells, **settings):
    frame = pd.DataFrame(cells, columns=["a", "b", "label", "count"])
    model = RAPIDClassifier(lambdas=RECALL_FIRST, max_length=1, min_support=0.3, **settings)
    return model.fit(frame, "label", sample_weight="count")


@pytest.mark.parametrize(("tie_break", "winner"), [("f1", "no"), ("precision", "yes")])
def test_the_tie_break_settles_an_overlap(tie_break, winner):
    # a = 'p' gives 'no' with precision 0.9 and F1 0.89. b = 's' gives 'yes' with precision 1 and F1 0.66.
    cells = [("p", value, "no", 30) for value in "rxy"]
    cells += [("p", "s", "yes", 10), ("q", "s", "yes", 11), ("t", "u", "yes", 10)]
    model = fit([*cells, ("v", "w", "yes", 12), ("v", "w", "no", 13)], tie_break=tie_break)
    assert model.predict(pd.DataFrame({"a": ["p"], "b": ["s"]})) == [winner]


@pytest.mark.parametrize(("default", "expected"), [("majority", "x"), ("minority", "z"), ("uncovered", "y")])
def test_the_default_class_follows_its_setting(default, expected):
    cells = [("p", "r", "x", 51), ("q", "r", "z", 7)] + [(value, "r", "y", 5) for value in "fghij"]
    assert fit(cells, default=default).ruleset_.default.outcome == expected


def test_probabilities_come_from_a_rules_whole_cover():
    model = fit([("p", "r", "no", 30), ("p", "r", "yes", 10), ("q", "r", "no", 1), ("q", "r", "yes", 19)])
    assert model.predict_proba(pd.DataFrame({"a": ["p", "q"]})).tolist() == [[0.75, 0.25], [0.05, 0.95]]


@pytest.mark.parametrize(
    "setting",
    [
        {"lambdas": [1, 2]},
        {"lambdas": [-1] * 7},
        {"min_support": 10},
        {"n_trials": 2.5},
        {"tie_break": "best"},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(RulesError, match=next(iter(setting))):
        RAPIDClassifier(**setting).fit([[0], [1]], [0, 1])
