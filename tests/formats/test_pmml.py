import math
import random
import shutil
import warnings
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from benchmarks.pmml_engine import run_pmml
from rapidrules import DecisionSetRegressor, RuleSet
from rapidrules.errors import RulesWarning
from rapidrules.formats.pmml import to_pmml
from rapidrules.rules.conditions import IsNull, OneOf, Range
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.table import Column
from tests.formats.models import CHURN, EVERY_FEATURE, ROWS, relabelled

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="pypmml needs Java")

AWKWARD = (
    *("o'brien", 'a"b', "back\\slash", "<script>", "&", "&amp;", "=1+1", "a  b", "a b", "a\nb", "a\r\nb"),
    *("a\tb", "é東😀", "a\x9bb", "a\u202eb", "\x1b[31m", "\\x1b[31m", "a\x00.*", "a\x00b", "a\uffff", "]]>"),
)
CUTS = (0.0, 0.1, float(np.float32(0.1)), -1.0, 0.1 + 0.2, 1e-300, 1e22, 2.0**53)
NUMBERS = (
    *CUTS,
    *(math.nextafter(cut, way) for cut in CUTS for way in (-math.inf, math.inf)),
    *(-0.0, math.inf, -math.inf, math.nan),
)
VALUES = {"category": AWKWARD, "code": (0.0, 7.0, -1.0, 2.5), "boolean": (True, False), "number": CUTS}
FRAME = pd.DataFrame(ROWS)


def load(xml):
    import pypmml

    return pypmml.Model.fromString(xml)


def parts(xml, tag):
    return ElementTree.fromstring(xml).findall(f".//{{http://www.dmg.org/PMML-4_4}}{tag}")


def header(xml):
    return "\n".join(note.text for note in parts(xml, "Annotation"))


def one_column(column, *conditions):
    rules = tuple(replace(CHURN.rules[0], conditions=(condition,)) for condition in conditions)
    return replace(CHURN, columns=(column,), rules=rules)


def assert_agrees(model, frame):
    with warnings.catch_warnings(action="ignore", category=RulesWarning):
        expected, scored = RuleSet(model).explain(frame), run_pmml(to_pmml(model), frame)
    for position, name in enumerate(scored):
        assert scored[name].tolist() == expected.iloc[:, position].tolist()
    return scored


def random_condition(rng, column):
    or_null, negated, draw = rng.random() < 0.3, rng.random() < 0.4, rng.random()
    if draw < 0.15:
        return IsNull(column.name, negated)
    if column.kind != "number" or draw < 0.3:
        return OneOf(column.name, tuple(rng.sample(VALUES[column.kind], rng.randint(1, 2))), negated, or_null)
    low, high = sorted(rng.sample(CUTS, 2))
    bounds = rng.sample([(rng.choice([">", ">="]), low), (rng.choice(["<", "<="]), high)], rng.randint(1, 2))
    excluding = tuple(rng.sample(CUTS, rng.randint(0, 2)))
    return replace(Range.of(column.name, dict(bounds), or_null), excluding=excluding)


def random_case(rng):
    kinds = ("number", "number", "category", "code", "boolean")
    columns = tuple(map(Column, rng.sample([*AWKWARD[:16], " lead", "rule"], len(kinds)), kinds))
    classes = rng.choice([("no", "yes"), (-1, 0, 2), (False, True), (0.5, 2.0), AWKWARD[:15], ()])

    def rule(length):
        conditions = tuple(random_condition(rng, rng.choice(columns)) for _ in range(length))
        if not classes:
            return Rule(conditions, rng.choice(CUTS), 9.5, None, 9.5, None, (), rng.random())
        weights = [rng.randint(0, 1) for _ in classes[1:]] + [1]  # so that probabilities often tie
        shares = tuple(weight / sum(weights) for weight in weights)
        return Rule(conditions, rng.choice(classes), 9.5, 0.5, 9.5, 0.5, shares)

    rules = tuple(rule(rng.randint(1, 3)) for _ in range(rng.randint(1, 12)))
    pos_label = rng.choice(classes) if len(classes) == 2 else None
    model = Model(columns, "prediction", classes, pos_label, rules, rule(0), "list", "test")
    pools = (NUMBERS, NUMBERS, (*AWKWARD, "unseen", "", None), (*VALUES["code"], -0.0, 99, None))
    cells = [rng.choices(pool, k=150) for pool in (*pools, (True, False, None))]
    frame = pd.DataFrame({column.name: values for column, values in zip(columns, cells, strict=True)})
    return model, frame.astype({columns[1].name: "float32"})


@pytest.fixture(scope="module")
def customers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": np.where(rng.random(300) < 0.1, np.nan, rng.normal(40, 10, 300)).astype("float32"),
            "plan": rng.choice(np.array(["o'brien", 'a"b', "x y", None]), 300),
            "member": rng.random(300) < 0.5,
        }
    )
    later = frame.assign(
        age=frame.age.mask(frame.index % 9 == 0, np.inf),
        plan=frame.plan.mask(frame.index % 7 == 0, "unseen"),
        member=frame.member.astype("boolean").mask(frame.index % 5 == 0),
    )
    return frame, ((frame.age > 45) & frame.member) | (frame.plan == 'a"b'), pd.concat([frame, later])


@needs_java
class TestInPypmml:
    def test_every_classifier_scores_as_it_predicts(self, estimator, customers):
        X, y, later = customers
        assert assert_agrees(estimator.fit(X, y).ruleset_.model, later).prediction.nunique() == 2

    def test_the_regressor_scores_as_it_predicts(self, customers):
        X, y, later = customers
        model = DecisionSetRegressor().fit(X, y * 10 + X.age.fillna(0) / 7).ruleset_.model
        assert assert_agrees(model, later).rule.nunique() > 2
        assert load(to_pmml(model)).outputNames == ["prediction", "spread", "rule"]

    @pytest.mark.parametrize("seed", range(40))
    def test_random_models_score_as_they_predict(self, seed):
        assert_agrees(*random_case(random.Random(seed)))

    @pytest.mark.parametrize("form", ["set", "list", "segments", "cnf"])
    def test_a_plain_predict_gives_the_three_outputs(self, form):
        scored = load(to_pmml(replace(CHURN, rules=CHURN.rules[:2], form=form))).predict(FRAME)
        assert scored.to_dict("list") == {
            "prediction": ["yes", "yes", "no", "no", "no", "yes"],
            "probability": pytest.approx([0.75, 0.6, 0.2, 0.2, 0.2, 0.75]),
            "rule": [1, 2, 0, 0, 0, 1],
        }

    @pytest.mark.parametrize(
        ("kind", "value", "cells", "rules"),
        [
            ("boolean", False, [False, 0, "False", True, 1.0, None, math.nan], [1, 1, 1, 2, 2, 3, 3]),
            ("category", "a", ["a", "A", "unseen", "", None, math.nan], [1, 2, 2, 3, 3, 3]),
            ("category", "a\x1b.", ["a\x1b.", "a\x1bb", "a\\x1b.", "a\x1b.\n", "", None], [1, 2, 2, 2, 3, 3]),
            ("category", " a", [" a", "a", " a "], [1, 2, 2]),
            ("code", 7.0, [7, 7.0, 8, None, math.nan], [1, 1, 2, 3, 3]),
        ],
    )
    def test_frames_and_dicts_tell_equal_from_unequal_from_missing(self, kind, value, cells, rules):
        tests = OneOf("c", (value,)), OneOf("c", (value,), negated=True), IsNull("c")
        engine = load(to_pmml(one_column(Column("c", kind), *tests)))
        assert engine.predict(pd.DataFrame({"c": cells}, dtype=object)).rule.tolist() == rules
        assert [engine.predict({"c": cell})["rule"] for cell in cells] == rules

    def test_without_rules_every_row_gets_the_default(self):
        scored = run_pmml(to_pmml(replace(CHURN, rules=())), FRAME)
        assert scored.to_numpy().tolist() == [["no", 0.2, 0]] * 6

    def test_a_rule_without_conditions_takes_every_row(self):
        model = replace(CHURN, rules=(replace(CHURN.rules[0], conditions=()),))
        assert run_pmml(to_pmml(model), FRAME).rule.tolist() == [1] * 6

    def test_hundreds_of_rules_with_one_probability_keep_their_numbers(self):
        model = one_column(Column("c", "number"), *(Range("c", at_most=float(n)) for n in range(300)))
        assert run_pmml(to_pmml(model), pd.DataFrame({"c": range(301)})).rule.tolist() == [*range(1, 301), 0]

    @pytest.mark.parametrize(
        "labels", [(-1, 1), (False, True), (0.5, 2.0), ("1", "007"), ("-1", " =a\n"), (3, 2**60 + 1)]
    )
    def test_labels_keep_their_types(self, labels):
        predicted = run_pmml(to_pmml(relabelled(*labels)), FRAME).prediction.tolist()
        assert list(map(repr, predicted)) == [repr(labels[index]) for index in (1, 1, 0, 0, 0, 1)]

    def test_an_escaped_label_stays_apart_from_its_lookalike(self):
        xml = to_pmml(relabelled("a\\x1b", "a\x1b"))
        assert run_pmml(xml, FRAME).prediction.tolist()[1:3] == ["a\\x1b_2", "a\\x1b"]
        assert "predicted as a\\x1b_2" in header(xml)

    def test_an_output_gives_way_to_a_column(self):
        xml = to_pmml(one_column(Column("rule", "number"), Range("rule", above=5.0)))
        assert dict(load(xml).predict({"rule": 9})) == {"prediction": "yes", "probability": 0.75, "rule_2": 1}
        assert "that output is rule_2" in header(xml)


def test_a_name_that_xml_cannot_hold_is_escaped_with_a_warning():
    with pytest.warns(RulesWarning, match=r"Rename it to a\\x1b "):
        xml = to_pmml(one_column(Column("a\x1b", "number"), IsNull("a\x1b")))
    assert parts(xml, "DataField")[0].get("name") == "a\\x1b"
    assert "Rename it to a\\x1b " in header(xml)


def test_the_document_is_printable_ascii():
    xml = to_pmml(one_column(Column("\x85\u202e", "category"), OneOf("\x85\u202e", AWKWARD)))
    assert xml.isascii()
    assert xml.replace("\n", "").isprintable()
    assert parts(xml, "DataField")[0].get("name") == "\x85\u202e"


def test_no_category_outside_the_rules_is_written():
    column = Column("c", "category", ("tested", "common"), frozenset({"Ann Smith"}))
    xml = to_pmml(one_column(column, OneOf("c", ("tested",))))
    assert [word in xml for word in ("tested", "common", "Ann Smith")] == [True, False, False]


def test_the_header_gives_column_types_and_cleaning():
    notes = header(to_pmml(one_column(Column("c", "number", cleaned=("'?' for missing",)), IsNull("c"))))
    assert "c must hold numbers" in notes
    assert "'?' for missing" in notes


def test_parts_come_in_the_order_of_the_schema():
    xml = to_pmml(EVERY_FEATURE)
    tags = [part.tag.partition("}")[2] for part in parts(xml, "RuleSetModel")[0]]
    assert tags == ["MiningSchema", "Output", "LocalTransformations", "RuleSet"]
    assert min(map(len, parts(xml, "CompoundPredicate"))) == 2
