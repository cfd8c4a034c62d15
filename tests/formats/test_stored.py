import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

from rapidrules.errors import RulesError
from rapidrules.formats import stored
from rapidrules.rules.conditions import Range
from tests.formats.models import CHURN, EVERY_FEATURE, relabelled


def test_a_file_of_format_1_still_loads():
    assert repr(stored.load(Path(__file__).with_name("format_1.json"))) == repr(EVERY_FEATURE)


@pytest.mark.parametrize("labels", [(False, True), (0, 1), (0.0, 1.0), ("0", "1"), (-1, 2**63), ("\n", "é")])
def test_a_round_trip_is_exact_and_keeps_the_type_of_labels(tmp_path, labels):
    stored.save(relabelled(*labels), tmp_path / "m.json")
    assert repr(stored.load(tmp_path / "m.json")) == repr(relabelled(*labels))


def test_rare_categories_are_not_stored_but_that_there_were_some_is():
    first, contract, *others = CHURN.columns
    content = stored.to_json(
        replace(CHURN, columns=(first, replace(contract, rare=frozenset({"Ann"})), *others))
    )
    loaded = stored.from_json(content)
    assert "Ann" not in content
    assert [column.rare for column in loaded.columns[:2]] == [frozenset(), None]
    assert stored.to_json(loaded) == content


def test_a_bound_that_json_would_drop_is_refused():
    rule = replace(CHURN.rules[0], conditions=(Range("tenure", 1.0, math.inf),))
    with pytest.raises(RulesError, match="finite bound"):
        stored.to_json(replace(CHURN, rules=(rule,)))


@pytest.mark.parametrize(
    ("place", "value", "complaint"),
    [
        (["format"], 2, "upgrade rapidrules"),
        (["format"], 0, "no format 0"),
        (["classes"], ["no", "no"], "listed twice"),
        (["pos_label"], "maybe", "pos_label"),
        (["columns", 2, "kind"], "category", "bound on the category"),
        (["rules", 0, "outcome"], 1, "not a class"),
        (["rules", 0, "support"], -1, "support"),
        (["rules", 0, "passing"], [700, -1], "passing"),
        (["rules", 0, "passing"], [700, "many"], "passing"),
        (["rules", 0, "passing"], [700], "for each condition"),
        (["rules", 0, "passing"], [700, 1e9], "more rows passing"),
        (["rules", 0, "probabilities"], [1], "each class"),
        (["rules", 0, "probabilities"], [0.9, 0.9], "add up"),
        (["rules", 0, "conditions", 0, "column"], "id", "'id'"),
        (["rules", 0, "conditions", 0, "values"], [3], "another kind"),
        (["rules", 0, "conditions", 0, "negate"], True, "unknown field"),
        (["rules", 0, "conditions", 1, "at_most"], None, "finite bound"),
        (["rules", 0, "conditions", 1, "above"], 7, "empty interval"),
    ],
)
def test_an_edit_that_breaks_the_model_is_named(place, value, complaint):
    part = document = json.loads(stored.to_json(CHURN))
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    with pytest.raises(RulesError, match=complaint):
        stored.from_json(json.dumps(document))


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2", b"[]", b"{}", b'{"format": 1, "rul', b'{"\xff": 1}', b'{"a":' + b"[" * 100_000],
    ids=lambda content: repr(content[:12]),
)
def test_what_is_not_a_model_is_refused_in_one_line(content):
    with pytest.raises(RulesError, match=r"\A.*not a model.*\Z"):
        stored.from_json(content)


def test_a_missing_or_oversized_file_is_named(tmp_path, monkeypatch):
    with pytest.raises(RulesError, match=r"m\.json.*no such file"):
        stored.load(tmp_path / "m.json")
    stored.save(CHURN, tmp_path / "m.json")
    monkeypatch.setattr(stored, "MAX_BYTES", 100)
    with pytest.raises(RulesError, match=r"m\.json.*too large"):
        stored.load(tmp_path / "m.json")
