"""Tables whose first rows, or whose sample, say something else than all their rows."""

import numpy as np
import pyarrow as pa
import pytest

from rapidrules import DecisionSetClassifier, RulesError, RuleSet, RulesWarning
from rapidrules.engines import reducing
from rapidrules.engines.source import Source
from tests.engines.test_awkward_tables import files_of

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")

ROW = np.arange(6000)
NOISE = np.random.default_rng(0).random((3, 6000))
IDS, WORDS = np.char.add("id", ROW.astype(str)), np.char.add("a few words on ", ROW.astype(str))
LATE = ROW >= 600
BUDGET = 500


@pytest.fixture
def scans(monkeypatch):
    stages = []

    def parts(self, stage, *rest, parts=Source._parts):
        stages.extend([stage] * bool(stage))
        return parts(self, stage, *rest)

    monkeypatch.setattr(Source, "_parts", parts)
    return stages


def fit(table, weight=None, **given):
    model = DecisionSetClassifier(**{"row_budget": BUDGET, "max_rules": 4} | given)
    return model.fit(table, "y", weight).ruleset_


COLUMNS = {
    "different, then repeating": (np.where(LATE, np.where(ROW % 2, "a", "b"), IDS), "category"),
    "a panel in order of time": (IDS[ROW % 2500], "category"),
    "empty, then an identifier": (pa.array(IDS, mask=ROW < 510), None),
    "an identifier": (IDS, None),
    "empty, then free text": (pa.array(WORDS, mask=ROW < 5700), None),
    "constant, then numbers": (LATE * (ROW % 7), "number"),
    "empty, then categories": (pa.array(np.where(ROW % 2, "a", "b"), mask=~LATE), "category"),
    "numbers, then words": (np.where(LATE, np.where(ROW % 2, "a", "b"), (ROW % 9).astype(str)), "category"),
}


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
@pytest.mark.parametrize("other", [ROW % 3, NOISE[0]], ids=["few values", "many values"])
@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_is_judged_on_all_its_rows(engine, scans, name, other):
    column, kind = COLUMNS[name]
    table = pa.table({"c": column, "other": other, "y": ROW % 2})
    assert [fit(given).model.columns[0].kind for given in (table, engine.lazy(table))] == [kind, kind]
    assert len(scans) <= 4


@pytest.mark.parametrize("engine", ["duckdb", "polars"], indirect=True)
def test_rows_that_repeat_only_after_the_first_are_all_searched(engine, scans):
    row = np.arange(30_000)
    table = pa.table({"id": np.char.add("id", row.astype(str)), "x": row % 700, "y": row % 700 > 99})
    rules = fit(engine.lazy(table), row_budget=900)
    assert (rules.searched, len(scans)) == ("rows", 3)
    assert rules.to_json() == fit(table, row_budget=900).to_json()


@pytest.mark.parametrize("engine", ["duckdb", "polars"], indirect=True)
def test_a_class_that_comes_only_at_the_end_is_learnt(engine, scans):
    table = pa.table({"x": LATE * NOISE[0], "z": ROW >= 5980, "y": np.where(ROW < 5980, "a", "b")})
    rules = fit(engine.lazy(table), min_support=0)
    assert (rules.predict(table)[5980:] == "b").all()
    assert len(scans) <= 4


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
def test_a_count_of_odd_cells_in_a_sample_is_not_given_as_the_tables(engine):
    table = pa.table(
        {"c": np.where(ROW % 30, (ROW % 7).astype(str), "oops"), "x": NOISE[0], "z": NOISE[1], "y": ROW % 2}
    )
    with pytest.warns(RulesWarning, match="In a sample of the rows: Column 'c' holds numbers but for"):
        fit(engine.lazy(table))


def with_rare_values():
    columns = {
        "shop": np.where(ROW == 4000, " Oslo", np.where(ROW % 2, "Rome", "Bern")),
        "code": np.where(ROW == 4001, 77, ROW % 3),
        "flag": ROW == 4002,
        "refund": np.where(ROW == 4003, 9.5, 0),
        "remark": pa.array(["late"] * 6000, mask=ROW != 4004),
        "day": pa.array(1 * (ROW == 4006), pa.int32()).cast(pa.date32()),
        "paid": pa.array([1.0] * 6000, mask=ROW == 4005),
    }
    return pa.table(columns | {"x": NOISE[0], "z": NOISE[1], "w": ROW % 4 + 1, "y": 1 * (NOISE[0] > 0.5)})


RARE = ["shop = 'Oslo'", "code in (77)", "flag = true", "refund > 5", "remark = 'late'", "paid is null"]
RARE += ["day > '1970-01-01'"]


def test_rules_to_keep_may_name_what_the_sample_missed(engine, scans, tmp_path):
    table = with_rare_values()
    for lazy in (engine.lazy(table), *[files_of(table, tmp_path, "csv")] * (engine.name == "duckdb")):
        scans.clear()
        rules = fit(lazy, "w", keep=[f"if {test} then 1" for test in RARE], categorical="code", max_rules=9)
        assert [rule.support for rule in rules.rules[:7]] == [1, 2, 3, 4, 1, 2, 3]
        assert (rules.searched, len(scans)) == ("sample", 4)


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
def test_written_rules_may_name_what_the_sample_missed(engine, monkeypatch):
    monkeypatch.setattr(reducing, "row_budget", lambda *_: BUDGET)
    text = "\n".join(f"if {test} then 1" for test in RARE)
    rules = RuleSet.from_text(text, engine.lazy(with_rare_values()), "y", "w", categorical="code")
    assert [rule.support for rule in rules.rules] == [1, 2, 3, 4, 1, 2, 3]


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
def test_a_value_that_no_row_has_is_still_a_mistake(engine, scans):
    lazy = engine.lazy(with_rare_values())
    with pytest.raises(RulesError, match=r"'Roma' is not a value of 'shop'\. Did you mean 'Rome'"):
        fit(lazy, keep="if shop = 'Roma' then 1")
    scans.clear()
    fit(lazy, keep="if shop = 'Rome' and x > 0.5 then 1")
    assert len(scans) == 3
