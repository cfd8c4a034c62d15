import re
from dataclasses import astuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from benchmarks.exports import as_float32
from rapidrules import DecisionSetRegressor, RuleSet, RulesWarning
from tests.formats.models import CHURN, ROWS
from tests.formats.test_sql import PRINTABLE, UNPRINTABLE, about_text, random_model, random_table
from tests.test_scales import orders, rules  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")


def assert_applies(engine, rules, table):  # noqa: F811
    table = table.append_column("row", pa.array(range(len(table))))
    applied = engine.collect(rules.apply(engine.lazy(table))).sort_by("row")
    expected = rules.apply(table)
    assert applied.column_names == expected.column_names
    assert [own.to_pylist() for own in applied.columns[-3:]] == [
        own.to_pylist() for own in expected.columns[-3:]
    ]


def test_apply_agrees_with_predict_on_nan_null_and_thresholds(engine):
    rng = np.random.default_rng(0)
    for number in range(4 if engine.spark else 25):
        table = random_table(rng, model := random_model(rng), 200)
        assert_applies(engine, RuleSet(model), as_float32(table) if number % 2 else table)


@pytest.mark.xdist_group("spark")
@pytest.mark.parametrize("engine", ["spark"], indirect=True)
def test_sparks_sql_agrees_with_predict(engine, rules, orders):  # noqa: F811
    rng = np.random.default_rng(1)
    models = [random_model(rng) for _ in range(20)]
    table, texts = (
        pa.concat_tables([random_table(rng, model, 10) for model in models]),
        PRINTABLE + UNPRINTABLE,
    )
    for own, rows in (
        (models, table),
        (models, as_float32(table)),
        ([about_text(text, "x") for text in texts], pa.table({"x": texts})),
        ([rules.model], pa.Table.from_pandas(orders[0].astype({"size": object}))),
    ):
        rows = rows.append_column("row", pa.array(range(len(rows))))
        engine.lazy(rows).createOrReplaceTempView("t")
        cases = (RuleSet(model).to_sql("spark", output="rule") for model in own)
        found = engine.spark.sql(f"SELECT {', '.join(cases)} FROM t ORDER BY row").collect()
        expected = [RuleSet(model).apply(rows)["rule"].to_pylist() for model in own]
        assert list(map(list, zip(*found, strict=True))) == expected


@pytest.mark.parametrize(
    "changed",
    [
        {"contract": [" monthly\xa0", "?", "", None, "MONTHLY", "monthly"], "Rule": [7] * 6},
        {"tenure": ["4", " 20", "5e0", "N/A", "soon", None], "a.b": list("abcdef")},
        {"charges": ["$1,200.50", "?", "$95", "$96", "(100)", None]},
        {"charges": [Decimal("95.00"), Decimal("95.01"), None] * 2, "contract": [1, 2, 3, 4, 5, None]},
    ],
)
def test_apply_reads_a_column_of_another_type_as_predict_does(engine, changed):
    assert_applies(engine, RuleSet(CHURN), pa.table(ROWS | changed))


def test_apply_matches_decimals_with_codes_that_were_text(engine):
    coded = RuleSet.from_text(
        "if x = '20' then 1 otherwise 0", {"x": ["20", "35", "X7", "X8"] * 9}, [1, 0, 0, 0] * 9
    )
    assert_applies(engine, coded, pa.table({"x": [Decimal("20.00"), Decimal("35.00")]}))


def test_apply_compares_dates_and_levels(engine, rules, orders):  # noqa: F811
    for dates in (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.string()):
        table = pa.Table.from_pandas(orders[0]).cast(pa.schema({"day": dates, "size": pa.string()}))
        assert_applies(engine, rules, table)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_apply_adds_to_a_frame_and_overwrites_nothing(make):
    table = make(ROWS | {"rule": ["mine"] * 6})
    applied = RuleSet(CHURN).apply(table)
    assert (type(applied), table.shape, applied.shape) == (type(table), (6, 5), (6, 8))
    assert np.asarray(applied["rule"]).tolist() == ["mine"] * 6
    assert np.asarray(applied["rule_2"]).tolist() == [1, 2, 3, 0, 0, 1]


def labelled(n_rows=3000):
    rng = np.random.default_rng(0)
    return pa.table(
        {
            "contract": rng.choice(["monthly", "yearly", "weekly"], n_rows),
            "tenure": rng.integers(0, 12, n_rows),
            "charges": np.where(rng.random(n_rows) < 0.1, np.nan, rng.uniform(0, 120, n_rows)),
            "day": np.datetime64("2024-01-01") + rng.integers(0, 90, n_rows),
            "w": rng.integers(0, 5, n_rows) / 2,
            "churn": rng.choice(["yes", "no", "no", None], n_rows),
        }
    )


def figures(evaluation):
    numbers = [evaluation[key] for key in evaluation.keys() if key != "by_rule"]  # noqa: SIM118
    return numbers + [
        part for rule in evaluation.by_rule for part in astuple(rule) if not isinstance(part, str)
    ]


def test_evaluate_agrees_with_a_frame(engine):
    table = labelled()
    amounts = DecisionSetRegressor(max_rules=3).fit(table, "tenure", "w").ruleset_
    written = RuleSet.from_text("if charges > 50 then 5.5 otherwise 2.5", table, "tenure")
    many = RuleSet.from_text(
        "".join(f"if charges > {n} and tenure = {n % 12} then 'no' " for n in range(70)), table, "churn"
    )
    for own, weight in (
        (RuleSet(CHURN), None),
        (RuleSet(CHURN), "w"),
        (amounts, "w"),
        (written, None),
        (many, None),
    ):
        expected = figures(own.evaluate(table, None, weight))
        assert figures(own.evaluate(engine.lazy(table), None, weight)) == pytest.approx(expected, nan_ok=True)
    with pytest.warns(RulesWarning, match=re.escape("'contract' has") + r" [\d,]+ rows with a category"):
        RuleSet(CHURN).evaluate(engine.lazy(table))


def test_the_report_agrees_with_a_frames(engine):
    table = labelled().drop_null()
    for by in ("contract", "charges", "day"):
        assert RuleSet(CHURN).report(engine.lazy(table), by=by) == RuleSet(CHURN).report(table, by=by)
