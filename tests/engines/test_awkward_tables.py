import re
import warnings

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from rapidrules import DecisionSetClassifier, DecisionSetRegressor, RulesError, RuleSet, RulesWarning
from rapidrules.engines import breakdown
from rapidrules.files.file_sets import FileSet
from tests.formats.models import CHURN, ROWS

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")

ROW = np.arange(1500)
NOISE = np.random.default_rng(0).random(1500)


def fit(table, weight=None, row_budget=300, **given):
    return DecisionSetClassifier(row_budget=row_budget, max_rules=2).fit(table, "y", weight, **given).ruleset_


def files_of(table, folder, ending="parquet"):
    paths = [str(folder / f"{part}.{ending}") for part in range(2)]
    for path, rows in zip(paths, (table.slice(0, 700), table.slice(700)), strict=True):
        (pq.write_table if ending == "parquet" else pyarrow.csv.write_csv)(rows, path)
    return FileSet(paths)


def test_rows_of_no_weight_do_not_push_others_out_of_the_budget(engine):
    rules = fit(engine.lazy(pa.table({"x": NOISE, "w": 1 * (ROW % 6 == 0), "y": ROW > 999})), "w")
    assert (rules.searched, sum(rule.decided for rule in (*rules.rules, rules.default))) == ("rows", 250)


def test_weights_that_are_all_zero_are_named_as_the_cause(engine):
    with pytest.raises(RulesError, match="Every weight is zero"):
        fit(engine.lazy(pa.table({"x": ROW % 2, "w": 0 * ROW, "y": ROW % 2})), "w")


def test_categories_that_are_sparse_in_the_first_rows_are_not_taken_for_free_text(engine):
    early = [f"a few words on {row}" if row < 12 else None for row in range(400)]
    table = pa.table(
        {
            "plan": early + ["p", "q"] * 550,
            "comment": [f"some other words on {row}" if row % 10 == 0 else None for row in ROW],
            "y": (ROW >= 400) & (ROW % 2 == 0),
        }
    )
    rules = fit(engine.lazy(table))
    assert [column.kind for column in rules.model.columns] == ["category", None]
    assert rules.evaluate(table).accuracy == 1


@pytest.mark.parametrize(("y", "groups"), [("lists", None), ("x", "lists")])
def test_lists_are_refused_as_labels_and_groups(engine, y, groups):
    lazy = engine.lazy(pa.table({"x": ROW % 2, "z": ROW % 3, "lists": [[row % 2] for row in range(1500)]}))
    with pytest.raises(RulesError, match="nested values"):
        DecisionSetClassifier(row_budget=300).fit(lazy, y, groups=groups)


@pytest.mark.parametrize(
    ("labels", "missing", "learner"),
    [
        (ROW % 2 * 1.0, np.nan, DecisionSetClassifier),
        (np.where(ROW % 2, "a", "b"), "?", DecisionSetClassifier),
        (NOISE, np.nan, DecisionSetRegressor),
    ],
)
def test_a_sample_tells_of_all_the_rows_with_no_label_once(engine, labels, missing, learner):
    lazy = engine.lazy(pa.table({"x": NOISE, "y": np.where(ROW < 1000, labels, missing)}))
    with warnings.catch_warnings(record=True, action="always") as caught:
        rules = learner(row_budget=300, max_rules=1).fit(lazy, "y").ruleset_
    told = [str(own.message) for own in caught if "no label" in str(own.message)]
    assert told == ["Left out 500 rows with no label."]
    assert "sample of the 1,000 rows" in str(rules)


def test_words_among_amounts_are_refused_and_not_left_out(engine, tmp_path):
    rules = RuleSet.from_text("if x > 5 then 1.5 otherwise 0.5", pa.table({"x": ROW, "y": NOISE}), "y")
    table = pa.table({"x": ROW, "y": ["1.5"] * 1499 + ["oops"]})
    for lazy in (engine.lazy(table), files_of(table, tmp_path, "csv")):
        with pytest.raises(RulesError, match="should hold numbers, but has 'oops'"):
            rules.evaluate(lazy)


def test_cells_that_an_engine_reads_as_missing_are_warned_of(engine):
    lazy = engine.lazy(
        pa.table(ROWS | {"tenure": ["4", "soon", " soon", "?", None, "7"], "churn": ["no"] * 6})
    )
    for use in (RuleSet(CHURN).evaluate, RuleSet(CHURN).apply):
        with pytest.warns(RulesWarning, match="'tenure' is not a number in 2 rows, read as missing: 'soon'"):
            use(lazy)


def test_text_labels_stay_text_when_the_only_numbers_are_not_fetched(engine):
    table = pa.table({"x": np.where(ROW % 2, "p", "q"), "w": ROW % 3 + 1, "y": (ROW % 2).astype(str)})
    assert fit(engine.lazy(table), "w").classes == ("0", "1")


def test_a_files_0_and_1_stay_numbers_beside_binned_columns(tmp_path):
    x = np.random.default_rng(0).random(20_000)
    rules = fit(files_of(pa.table({"x": x, "y": 1 * (x > 0.7)}), tmp_path, "csv"), row_budget=3000)
    assert (rules.searched, rules.classes) == ("bins", (0, 1))


def test_large_parquet_files_keep_their_declared_types(tmp_path):
    sizes = pa.DictionaryArray.from_arrays(
        pa.array(3 - ROW % 4, pa.int8()), ["S", "M", "L", "XL"], ordered=True
    )
    columns = {"size": sizes, "shop": pa.array((ROW % 3).astype(str)).dictionary_encode()}
    table = pa.table(columns | {"wait": (ROW % 5).astype("timedelta64[s]"), "y": ROW % 4 < 2})
    rules = fit(files_of(table, tmp_path))
    assert [column.kind for column in rules.model.columns] == ["ordered", "code", None]
    assert rules.to_json() == fit(table).to_json()


@pytest.mark.parametrize(("levels", "kind"), [(["S", "M", "L", "XL"], "ordered"), ([*"abcd"], "category")])
def test_an_enum_keeps_an_order_that_was_chosen(levels, kind):
    sizes = f"{levels}[1 + range % 4]::ENUM{tuple(levels)}"
    table = duckdb.connect().sql(f"SELECT {sizes} AS size, range % 4 > 1 AS y FROM range(1500)")
    frame = table.pl().cast({"size": pl.Enum(levels)})
    rules = fit(table)
    assert (rules.model.columns[0].kind, list(rules.model.columns[0].known)) == (kind, levels)
    assert rules == fit(frame) == fit(frame.lazy())


@pytest.mark.parametrize("n_empty", [0, 600])
def test_the_bands_of_a_sorted_column_are_near_its_deciles(engine, monkeypatch, tmp_path, n_empty):
    monkeypatch.setattr(breakdown, "GLANCED_ROWS", 500)
    table = pa.table({"x": pa.array(ROW, mask=n_empty > ROW), "y": ROW % 2})
    rules = RuleSet.from_text("if x > 5 then 1", table, "y")
    for lazy in (engine.lazy(table), files_of(table, tmp_path, "csv")):
        edges = sorted({int(own) for own in re.findall(r"over (\d+)", rules.report(lazy, by="x"))})
        assert edges == pytest.approx(np.linspace(n_empty, 1500, 11)[1:-1].tolist(), abs=150)
