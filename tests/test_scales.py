"""Dates and ordered categories, from a fit to every form of the model."""

import pickle
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from benchmarks.pmml_engine import run_pmml
from rapidrules import DecisionSetClassifier, DecisionSetRegressor, RuleSet, RulesWarning
from tests.formats.test_sql import assert_agrees, database  # noqa: F401

SIZES = ["XS", "S", "M", "L", "XL", "XXL"]


@pytest.fixture(scope="module")
def orders():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "day": pd.Timestamp("2024-02-20") + pd.to_timedelta(rng.integers(0, 20, 600), "D"),
            "size": pd.Categorical.from_codes(rng.integers(-1, 6, 600), SIZES, ordered=True),
        }
    ).astype({"day": "datetime64[us]"})
    frame.loc[:20, "day"] = None
    return frame, (frame["day"] >= "2024-03-01") & (frame["size"] >= "L")


@pytest.fixture(scope="module")
def rules(orders):
    return RuleSet.from_text(
        """if day >= '2024-03-01' and size >= 'L' then true
        if day < '2024-02-22 12:00' and (size <= 'S' or size is null) then true
        if day is null and size != 'M' then true
        if day = '2024-02-25' then true""",
        *orders,
    )


def test_every_learner_finds_ranges_of_dates_and_levels(estimator, orders):
    rules = estimator.fit(*orders).ruleset_
    assert {column.kind for column in rules.model.used_columns} == {"date", "ordered"}
    assert rules.evaluate(*orders).accuracy > 0.9
    assert "'2024-0" in str(rules)
    for again in (RuleSet.from_json(rules.to_json()), pickle.loads(pickle.dumps(rules))):
        assert (again, str(again)) == (rules, str(rules))
    assert (RuleSet.from_text(str(rules), *orders).predict(orders[0]) == rules.predict(orders[0])).all()


def test_rules_print_dates_and_levels_from_any_frame(orders):
    X, y = orders
    as_text = X.assign(day=X["day"].dt.strftime("%d/%m/%Y"))
    enum = pl.from_pandas(X.astype({"size": object})).cast({"size": pl.Enum(SIZES), "day": pl.Date})
    for frame in (X, as_text, pa.Table.from_pandas(X), enum):
        (rule,) = DecisionSetClassifier().fit(frame, y).ruleset_.to_frame()["conditions"][:-1]
        assert sorted(rule.split(" and ")) == ["day >= '2024-03-01'", "size >= 'L'"]
    assert "2024-03-01" in str(DecisionSetRegressor().fit(X, y * 5.5).ruleset_)


def test_scoring_reads_dates_as_training_did(orders):
    X, y = orders
    rules = DecisionSetClassifier().fit(X.assign(day=X["day"].dt.strftime("%d/%m/%Y")), y).ruleset_
    rules = RuleSet.from_json(rules.to_json())
    explained = rules.explain({"day": ["02/03/2024", "03/02/2024"], "size": ["XL", "XL"]})
    assert explained["prediction"].tolist() == [True, False]
    assert "day >= '2024-03-01' (is '2024-03-02')" in explained["reason"][0]
    assert "size >= 'L' (is 'XL')" in explained["reason"][0]
    with pytest.warns(RulesWarning, match="not one of its levels in 1 row.*Did you mean 'XL'"):
        assert not rules.predict({"day": "2024-03-02", "size": "xl"})


def test_dicts_agree_with_the_table(rules, orders):
    rows = pa.Table.from_pandas(orders[0]).to_pylist()
    assert [rules.deciding_rules(row)[0] for row in rows] == rules.deciding_rules(orders[0]).tolist()


@pytest.mark.parametrize("dates", [pa.date32(), pa.timestamp("us")])
def test_sql_agrees(database, rules, orders, dates):  # noqa: F811
    table = pa.Table.from_pandas(orders[0]).cast(pa.schema({"day": dates, "size": pa.string()}))
    assert_agrees(database, rules.model, table)


def test_sql_for_zoned_times_ignores_the_sessions_zone(database, orders):  # noqa: F811
    table = pa.table({"day": pa.array(orders[0]["day"]).cast(pa.timestamp("us", "UTC"))})
    rules = RuleSet.from_text("if day >= '2024-03-01' then true", table, orders[1])
    if database.dialect != "sqlite":
        database.connection.execute("SET TimeZone = 'America/New_York'")
    assert_agrees(database, rules.model, table)


@pytest.mark.skipif(shutil.which("java") is None, reason="needs Java")
def test_pmml_agrees_on_text_and_on_pandas_dates(rules, orders):
    from pypmml import Model

    X, expected = orders[0], rules.explain(orders[0])["rule"].tolist()
    assert set(expected) == {0, 1, 2, 3, 4}
    for form in ("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S"):
        assert (
            run_pmml(rules.to_pmml(), X.assign(day=X["day"].dt.strftime(form)))["rule"].tolist() == expected
        )
    assert Model.fromString(rules.to_pmml()).predict(X)["rule"].tolist() == expected
