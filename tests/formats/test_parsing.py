import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rapidrules
from rapidrules import RuleSet
from rapidrules.errors import RulesError
from rapidrules.formats.grammar import read_script
from rapidrules.formats.parsing import look_up
from rapidrules.formats.text import condition_text
from rapidrules.rules.conditions import IsNull, OneOf, Range, opposites
from rapidrules.tables.training import training_table

FRAME = pd.DataFrame(
    {
        "x": [-1, 1, 2, 3, 4, 5, 999, None],
        "plan": ["monthly", "yearly"] * 4,
        "same": 1,
        "y": ["yes"] * 3 + ["no"] * 5,
    }
)
TABLE = training_table(FRAME, "y")
CONDITIONS = [
    (Range("x", at_least=2.0, below=4.0), "x >= 2 and x < 4", [2, 3]),
    (Range("x", at_most=2.0, excluding=(-1.0,)), "(x <= 2 and x != -1)", [1, 2]),
    (
        Range("x", 3.0, or_null=True, excluding=(-1.0, 999.0)),
        "((x > 3 and x not in (-1, 999)) or x is null)",
        [4, 5, 7],
    ),
    (Range("x", 1.0, 3.0, True), "((x > 1 and x <= 3) or x is null)", [2, 3, 7]),
    (OneOf("x", (-1.0, 999.0)), "x in (-1, 999)", [0, 6]),
    (IsNull("x"), "x is null", [7]),
]


@pytest.mark.parametrize(("condition", "text", "rows"), CONDITIONS)
def test_a_condition_prints_reads_back_stores_and_negates(condition, text, rows):
    cells = TABLE.cells["x"]
    assert np.flatnonzero(condition.holds(cells)).tolist() == rows
    assert (
        np.any([other.holds(cells) for other in opposites(condition)], axis=0) != condition.holds(cells)
    ).all()
    assert condition_text(condition) == text
    rules = RuleSet.from_text(f"if {text} then 'yes'", FRAME, "y")
    assert rules.rules[0].conditions == (condition,)
    assert RuleSet.from_json(rules.to_json()) == rules


def test_it_reads_what_a_person_would_type():
    text = "\ufeff# mine\r\nIF x BETWEEN 1 AND 2\r\n AND(plan=='monthly' or plan='yearly')Then 'yes';\r\n"
    written = look_up(read_script(text + "Else If x<>3 then 'no' else 'yes'"), TABLE)
    assert written.rules == (
        ((Range("x", at_least=1, at_most=2), OneOf("plan", ("monthly", "yearly"))), "yes"),
        ((OneOf("x", (3.0,), negated=True),), "no"),
    )
    assert (written.default, written.form) == ("yes", "list")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "line 1, column 1: expected `if`"),
        ("\nif plans = 'a' then 'no'", "line 2, column 4: .* Did you mean 'plan'"),
        ("if plan = 'montly' then 'no'", "column 11: .* Did you mean 'monthly'"),
        ("if x > 1 then 'Yes'", "column 15: .* Did you mean 'yes'"),
        ("if plan = \u2018a\u2019 then 'no'", "column 11: .* curly quote"),
        ("if plan = monthly then 'no'", "single quotes"),
        ("if plan = 'monthly then", "not closed"),
        ("if plan > 1 then 'no'", "no order"),
        ("if same = 1 then 'no'", "left out"),
        ("if y = 'no' then 'no'", "is the target"),
        ("if x > 3 and x < 2 then 'no'", "column 14: no value"),
        ("if x > 1e999 then 'no'", "too large"),
        ("if x > 3 or plan = 'yearly' then 'no'", "a rule for each"),
        ("otherwise 'no' if x > 1 then 'no'", "nothing may follow"),
        (r"otherwise U&'\+FFFFFF'", "backslash"),
        pytest.param("if " + "(" * 5000, "nested", id="deep"),
        pytest.param("otherwise " + "1" * 5000, "digits", id="long"),
    ],
)
def test_a_mistake_is_placed_and_explained(text, complaint):
    with pytest.raises(RulesError, match=complaint):
        look_up(read_script(text), TABLE)


def test_written_outcomes_stand_and_statistics_are_counted():
    rules = RuleSet.from_text("if x <= 1 then 'no'\nif x <= 3 then 'yes'\nif x < 0 then 'no'", FRAME, "y")
    first, second, _ = rules.rules
    assert (first.outcome, first.precision, rules.default.outcome, rules.pos_label) == ("no", 0, "no", "yes")
    assert (second.support, second.precision, second.decided, second.decided_precision) == (4, 0.75, 2, 0.5)
    assert first.probabilities[1] == pytest.approx((2 + 3 / 8) / 3)
    assert rules.notes == ("No row of the table is decided by rule 3.",)


def test_the_default_of_amounts_is_the_weighted_mean_of_the_rows_left():
    rules = RuleSet.from_text("if x0 < 1 then 0.5", [[0], [1], [2]], [9, 2, 6], [1, 3, 1])
    assert rules.predict([[0], [1]]).tolist() == [0.5, 3.0]
    assert rules.default.spread == pytest.approx(3**0.5)


def test_rare_categories_are_not_stored():
    frame = pd.DataFrame({"c": ["common"] * 5 + ["secret"], "y": [0, 0, 0, 1, 1, 1]})
    assert "secret" not in RuleSet.from_text("if c = 'common' then 0", frame, "y").to_json()


def awkward():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            'net "pay" -- #': np.where(rng.random(300) < 0.1, np.nan, rng.normal(size=300) * 1e-6),
            "then": rng.choice(["o'brien", "a\\b\x07", "\u201cé\u201d -- x"], 300),
            "a\nb": rng.random(300) < 0.5,
            "code": rng.choice([1, 7, 12], 300),
        }
    )
    pay, word, flag, code = (X[name] for name in X)
    return X, (((pay > 0) | (word == "a\\b\x07")) & (flag | (code == 7))).to_numpy()


def assert_round_trip(estimator, X, y):
    rules = estimator.set_params(categorical=["code"], random_state=0, n_jobs=1).fit(X, y).ruleset_
    read = RuleSet.from_text(str(rules), X, y, categorical=["code"])
    assert rules.rules
    assert read.predict(X).tolist() == rules.predict(X).tolist()
    assert (read.classes, read.pos_label, read.model.columns) == (
        rules.classes,
        rules.pos_label,
        rules.model.columns,
    )
    for mine, theirs in zip((*read.rules, read.default), (*rules.rules, rules.default), strict=True):
        assert (mine.conditions, mine.support, mine.decided) == (
            theirs.conditions,
            theirs.support,
            theirs.decided,
        )
    assert len(rules.rules) == 1 or read.model.form == rules.model.form
    assert RuleSet.from_json(read.to_json()) == read


def test_every_estimator_round_trips(estimator):
    X, y = awkward()
    assert_round_trip(estimator, X, np.where(y, "it's\n", "no"))


@pytest.mark.parametrize(
    ("name", "options", "label_type"),
    [
        ("DecisionSetClassifier", {"objective": "auc"}, bool),
        ("DecisionSetRegressor", {}, int),
        ("IMLIClassifier", {"form": "cnf"}, int),
        ("IMLIClassifier", {"form": "list"}, float),
    ],
)
def test_every_form_round_trips(name, options, label_type):
    X, y = awkward()
    assert_round_trip(getattr(rapidrules, name)(**options), X, y.astype(label_type))


TESTS = [
    "true",
    "false",
    "x > 2",
    "x < 2",
    "x >= 2",
    "x != 1",
    "x = 3",
    "x is null",
    "x is not null",
    "plan = 'yearly'",
]
PREMISES = st.recursive(
    st.sampled_from(TESTS),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner),
    max_leaves=6,
)


@settings(max_examples=300)
@given(PREMISES, st.sampled_from(" \n"))
@example("(x >= 2 or (x > 2 or x < 2))", " ")
@pytest.mark.filterwarnings("ignore:.*too rare there to be stored")
def test_a_premise_that_is_accepted_means_what_it_does_in_sql(premise, gap):
    try:
        rules = RuleSet.from_text(f"if {premise}{gap}then 'yes' otherwise 'no'", FRAME, "y")
    except RulesError:
        return
    with closing(sqlite3.connect(":memory:")) as database:
        FRAME.to_sql("t", database)
        expected = [bool(row[0]) for row in database.execute(f"select {premise} from t")]
    for model in (rules, RuleSet.from_text(str(rules), FRAME, "y"), RuleSet.from_json(rules.to_json())):
        assert (model.predict(FRAME) == "yes").tolist() == expected


@settings(max_examples=300)
@given(PREMISES, st.integers(0, 60), st.integers(0, 5), st.text(max_size=6) | st.text("()'\"\\U&-.e19, \n"))
def test_any_text_gives_a_model_or_a_placed_error(premise, place, removed, inserted):
    text = f"if {premise} then 'yes'\notherwise 'no'"
    try:
        outcome = RuleSet.from_text(text[:place] + inserted + text[place + removed :], FRAME, "y").to_json()
    except RulesError as error:
        outcome = str(error)
    assert outcome.startswith("{") or (outcome.startswith("line ") and outcome.isprintable())
