import math
import sqlite3
from contextlib import closing
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlglot
from sqlglot import exp

from benchmarks.databases import DATABASES, find_postgresql, open_duckdb, open_sqlite
from benchmarks.exports import ARROW_TYPES, as_float32, expected_rows, hard_cells, hard_table
from rapidrules import DecisionSetRegressor, RulesError, RuleSet
from rapidrules.formats.dialects import DIALECTS
from rapidrules.formats.sql import to_sql
from rapidrules.rules.conditions import IsNull, OneOf, Range
from rapidrules.rules.table import Column
from tests.formats.models import CHURN, EVERY_FEATURE, ROWS, relabelled
from tests.made_up import random_columns, random_labels

PRINTABLE = [
    *("o'brien", 'a"b', "back\\slash", "end\\", "select", "<script>", "=1+1", "a`b", "a*/b/*/c", "%s"),
    *("why?", "a;--b", "a.b", "région 東京 😀", "$1 :name"),
]
UNPRINTABLE = ["line\nbreak\r\\x", "\x1b[31m'red", "a\u202eb\U000e0001"]
NUMBERS = [0.0, 0.1, -2.5, 6.0, 1e-6, 4.91e-06, 1e15, 0.1 + 0.2, 920.081331802487, 2.0**24 + 1, 2.0**53]
KINDS = {
    "number": NUMBERS,
    "code": [1.0, -7.0, 2.0**24 + 1],
    "category": ["a", "A", "b"],
    "boolean": [True, False],
}


@pytest.fixture(scope="module", params=DATABASES)
def database(request):
    if request.param == "postgresql" and find_postgresql() is None:
        pytest.skip("needs PostgreSQL's server programs")
    with DATABASES[request.param]() as opened:
        yield opened


def model_of(columns, *premises, base=CHURN):
    rules = tuple(replace(base.rules[0], conditions=tuple(premise)) for premise in premises)
    return replace(base, columns=tuple(columns), rules=rules)


def about_text(text, name=None):
    """Rule 1 fires on `text` and predicts it."""
    column = Column(name or text, "category", (text,), cleaned=(text,))
    return model_of([column], [OneOf(column.name, (text,))], base=relabelled("no", text))


def assert_agrees(database, model, table):
    outputs, expected = expected_rows(model, table)
    database.load(table)
    assert database.evaluate(*(to_sql(model, database.dialect, output=name) for name in outputs)) == expected


def random_condition(rng, kind):
    def some(values):
        return tuple(rng.choice(values, rng.integers(3), replace=False).tolist())

    negated, or_null = (rng.random(2) < 0.5).tolist()
    if rng.random() < 0.15:
        return IsNull(kind, negated)
    if kind != "number" or rng.random() < 0.2:
        return OneOf(kind, some(KINDS[kind]), negated, or_null)
    low, high = sorted(rng.choice(NUMBERS, 2, replace=False).tolist())
    sides = [(str(rng.choice([">", ">="])), low), (str(rng.choice(["<", "<="])), high)]
    bounds = dict([sides, sides[:1], sides[1:]][rng.integers(3)])
    return replace(Range.of(kind, bounds, or_null), excluding=some(NUMBERS))


def random_model(rng):
    premises = [
        [random_condition(rng, kind) for kind in rng.choice([*KINDS, "number"], rng.integers(1, 3)).tolist()]
        for _ in range(rng.integers(1, 4))
    ]
    return model_of([Column(kind, kind) for kind in KINDS], *premises)


def random_table(rng, model, n_rows=120):
    cells = {c: np.array([*hard_cells(model, c), *KINDS[c.kind]], dtype=object) for c in model.columns}
    return pa.table(
        {c.name: pa.array(list(rng.choice(cells[c], n_rows)), ARROW_TYPES[c.kind]) for c in cells}
    )


def test_the_first_rule_that_fires_gives_all_three_outputs(database):
    database.load(pa.table(ROWS))
    found = database.query(to_sql(CHURN, database.dialect, table="t") + " ORDER BY row_")
    default = ("no", 0.2, 0)
    expected = [("yes", 0.75, 1), ("yes", 0.6, 2), ("no", 0.3, 3), default, default, ("yes", 0.75, 1)]
    assert [row[-3:] for row in found] == expected
    assert {type(row[-2]) for row in found} == {float}


def test_every_estimator_agrees_with_predict(database, estimator):
    rng = np.random.default_rng(0)
    columns = random_columns(rng, 300)
    model = estimator.fit(pa.table(columns), random_labels(rng, columns)).ruleset_.model
    assert model.rules
    table = hard_table(model, pa.table(columns), rng, 200)
    assert_agrees(database, model, table)
    assert_agrees(database, model, as_float32(table))


def test_the_regressor_agrees_with_predict_and_gives_its_spread(database):
    rng = np.random.default_rng(0)
    columns = random_columns(rng, 300)
    amounts = 10 * random_labels(rng, columns) + rng.normal(size=300)
    model = DecisionSetRegressor().fit(pa.table(columns), amounts).ruleset_.model
    assert model.rules
    assert_agrees(database, model, hard_table(model, pa.table(columns), rng, 200))
    with pytest.raises(RulesError, match="choose one of prediction, spread, rule"):
        to_sql(model, output="probability")


def test_random_models_agree_with_predict(database):
    rng = np.random.default_rng(0)
    for number in range(120):
        model = random_model(rng)
        table = random_table(rng, model)
        assert_agrees(database, model, as_float32(table) if number % 3 == 0 else table)


def test_duckdb_sees_the_nan_that_a_parquet_files_statistics_omit(tmp_path):
    rng = np.random.default_rng(0)
    with open_duckdb() as database:
        for number, cells in enumerate([[0.1, math.nan, 6.0], [6.0, math.nan], [0.1, math.nan, None]]):
            table, path = pa.table({"number": cells}), tmp_path / f"{number}.parquet"
            pq.write_table(table, path)
            for _ in range(40):
                model = model_of([Column("number", "number")], [random_condition(rng, "number")])
                found = database.query(to_sql(model, table=f'"{path}"'))
                assert [row[1:] for row in found] == expected_rows(model, table)[1]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([0, 6, 7, -3, 10**15, 2**24, 2**24 + 1, 2**53, 2**53 + 1, None]),
        pa.array(
            [*map(Decimal, ["0.1", "0.3", "-2.5", "6", "0.000001", "0.00000491"])], pa.decimal128(18, 8)
        ),
        pa.array([*map(Decimal, ["0.1", "6", "6.00000000000000000001", "-2.5"])], pa.decimal128(38, 20)),
    ],
    ids=["integer", "decimal", "wide decimal"],
)
def test_integers_and_decimals_compare_as_float64(database, cells):
    for bound in NUMBERS:
        model = model_of([Column("x", "number")], [Range("x", above=bound)], [Range("x", below=bound)])
        assert_agrees(database, model, pa.table({"x": cells}))


def test_every_float64_reads_back_exactly(database):
    rng = np.random.default_rng(0)
    drawn = zip(
        rng.normal(size=3000) * 10.0 ** rng.integers(-12, 12, 3000), rng.integers(1, 18, 3000), strict=True
    )
    numbers = [float(f"{number:.{digits}g}") for number, digits in drawn]
    numbers += [*NUMBERS, 5e-324, 1.7976931348623157e308, -1.4e-260, 3.1e203, 9.82e-06, 0.00040501]
    for start in range(0, len(numbers), 500):
        batch = numbers[start : start + 500]
        [found] = database.query(f"SELECT {', '.join(map(DIALECTS[database.dialect].double, batch))}")
        assert list(found) == batch
        assert set(map(type, found)) == {float}


@pytest.mark.parametrize("labels", [("0", "1"), (-1, 1), (0.1, 2.0), (False, True)], ids=str)
def test_labels_keep_their_type(database, labels):
    database.load(pa.table(ROWS))
    found = [label for (label,) in database.evaluate(to_sql(relabelled(*labels), database.dialect))]
    assert found == [labels[index] for index in (1, 1, 0, 0, 0, 1)]
    no_booleans = database.dialect == "sqlite" and labels[1] is True
    assert set(map(type, found)) == {int if no_booleans else type(labels[0])}


def test_no_rules_or_no_conditions_is_still_one_case(database):
    database.load(pa.table({"x": [1.0]}))
    expressions = [to_sql(model, database.dialect) for model in (model_of([]), model_of([], []))]
    assert all(sql.startswith("CASE") and sql.endswith("END") for sql in expressions)
    assert database.evaluate(*expressions) == [("no", "yes")]


@pytest.mark.parametrize("text", [*PRINTABLE, *UNPRINTABLE, "${env:HOME}"], ids=ascii)
def test_hard_names_values_and_labels_match_exactly(database, text):
    database.load(pa.table({text: [text, text[:-1], text + "x"]}))
    assert database.evaluate(to_sql(about_text(text), database.dialect)) == [(text,), ("no",), ("no",)]


def test_nul_matches_or_is_refused(database):
    model = about_text("a\0b", "x")
    if database.dialect == "postgresql":
        with pytest.raises(RulesError, match="PostgreSQL cannot hold the NUL"):
            to_sql(model, "postgres")
    else:
        database.load(pa.table({"x": ["a\0b", "a", "a\0c"]}))
        assert database.evaluate(to_sql(model, database.dialect)) == [("a\0b",), ("no",), ("no",)]


def test_joining_the_lines_does_no_harm(database):
    database.load(pa.table(ROWS))
    assert database.evaluate(to_sql(CHURN, database.dialect, output="rule").replace("\n", " ")) == [
        (rule,) for rule in (1, 2, 3, 0, 0, 1)
    ]


def test_a_missing_column_is_an_error_in_sqlite():
    with open_sqlite() as database:
        database.load(pa.table(ROWS).drop_columns("contract"))
        with pytest.raises(sqlite3.OperationalError, match="no such column: contract"):
            database.evaluate(to_sql(CHURN, "sqlite"))


@pytest.mark.parametrize("dialect", ["spark", "bigquery", "snowflake"])
def test_other_dialects_parse_with_their_names_and_values_whole(dialect):
    for text in PRINTABLE:
        case = sqlglot.parse_one(to_sql(about_text(text), dialect), read=dialect)
        assert [literal.this for literal in case.find_all(exp.Literal, bfs=False)] == [text, text, "no"]
        assert ".".join(part.name for part in case.find(exp.Column).parts) == text
    rng = np.random.default_rng(0)
    for model in [EVERY_FEATURE, *(random_model(rng) for _ in range(20))]:
        query = sqlglot.parse_one(to_sql(model, dialect, table="s.t"), read=dialect)
        assert query.named_selects == ["*", "prediction", "probability", "rule"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_values_and_comments_hold_no_raw_control_character(dialect):
    for text in UNPRINTABLE:
        lines = to_sql(about_text(text, "x"), dialect, output="prediction").split("\n")
        assert all(line.isprintable() for line in lines)
        assert len(lines) == to_sql(about_text("plain", "x"), dialect).count("\n") + 1


def test_spark_is_given_no_variable_to_substitute():
    assert "${" not in to_sql(about_text("${env:HOME}", "x"), "spark", table="t")


def test_nan_is_guarded_only_where_it_would_pass():
    model = model_of([Column("x", "number")], [Range("x", above=5.0)], [Range("x", 1.0, 2.0)])
    assert "WHEN `x` > 5D AND NOT isnan(`x`) THEN" in to_sql(model, "spark")
    assert "WHEN `x` > 1D AND `x` <= 2D THEN" in to_sql(model, "spark")
    assert "NAN" not in to_sql(model, "bigquery")
    assert "NOT IS_NAN(`x`)" in to_sql(model_of(model.columns, [OneOf("x", (1.0,), True)]), "bigquery")


def test_comments_state_types_cleaning_and_whose_probability():
    columns = (*CHURN.columns[:3], Column("charges", "number", cleaned=("currency signs",)))
    sql = to_sql(replace(CHURN, columns=columns), output="probability")
    assert "/* Column tenure must hold numbers. */" in sql
    assert "/* Column contract must hold text" in sql
    assert sql.count("had to clean") == sql.count("clean column charges of currency signs") == 1
    assert "/* The probability is that of 'yes'. */" in sql


def test_added_columns_avoid_the_known_names():
    model = replace(CHURN, columns=(*CHURN.columns, Column("Rule", None)), target="prediction")
    query = sqlglot.parse_one(to_sql(model, table='my schema."a.b"'), read="duckdb")
    assert query.named_selects == ["*", "prediction_2", "probability", "rule_2"]
    assert [part.name for part in query.find(exp.Table).parts] == ["my schema", "a.b"]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (CHURN, {"dialect": "oracle"}, "no SQL dialect 'oracle': choose one of duckdb, sqlite"),
        (CHURN, {"output": "spread"}, "choose one of prediction, probability, rule"),
        (CHURN, {"output": "rule", "table": "t"}, "gives every output"),
        (CHURN, {"table": "a..b"}, "not a table's name"),
        (about_text("x", "a\0b"), {}, "DuckDB cannot express the name"),
        (about_text("x", "${x}"), {"dialect": "spark"}, "Spark cannot express the name"),
        (replace(CHURN, columns=(*CHURN.columns, Column("Tenure", None))), {}, "'tenure' from 'Tenure'"),
        (relabelled(0, "yes"), {}, "mix text and numbers"),
        (relabelled(0, 2**63), {}, "too large"),
    ],
)
def test_what_cannot_be_written_is_refused(model, options, message):
    with pytest.raises(RulesError, match=message):
        to_sql(model, **options)


def test_sqlite_agrees_on_a_table_that_is_all_text():
    """As `.import` makes of a CSV file."""
    table = {
        "x": ["80", "900", "1000", "1e4", ""] * 6,
        "code": ["7", "7.0", "8"] * 10,
        "ok": ["True", "false"] * 15,
    }
    table["ok"][:2] = "", "TRUE"
    text = "if x <= 900 and ok = true then 1 if code = 7 and x > 900 then 2 if x is null then 3 otherwise 0"
    rules = RuleSet.from_text(text, table, [0, 1, 2, 3, 0] * 6)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (x TEXT, code TEXT, ok TEXT)")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?)", zip(*table.values(), strict=True))
        found = [label for (label,) in connection.execute(f"SELECT {rules.to_sql('sqlite')} FROM t")]
    assert found == rules.predict(table).tolist()
    assert set(found) == {0, 1, 2, 3}


@pytest.mark.parametrize(("zone", "words"), [("", "with no time zone"), ("Z", "with a time zone")])
def test_comments_say_whether_times_must_have_a_zone(zone, words):
    table = {"t": [f"2024-01-0{day}T10:00{zone}" for day in (1, 5)]}
    assert words in RuleSet.from_text("if t > '2024-01-03' then 1 otherwise 0", table, [0, 1]).to_sql()
