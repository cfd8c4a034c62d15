"""Columns: their names, their values, and what the outputs make of them."""

import io
import re
from xml.etree import ElementTree

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rapidrules import RulesError, RuleSet, RulesWarning
from rapidrules.cli import main
from rapidrules.tables.training import training_table
from tests.cases.setups import FRAMES, NAMED_FRAMES, Setup, logic, used_columns

by_name = pytest.mark.only(frames=NAMED_FRAMES)


def on_duckdb(query, X):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("given", FRAMES["arrow"](X))
        return database.sql(query).df()


def assert_every_form_predicts(setup, model, X, y, folder):
    setup.assert_predicts(model, X, y)
    model.ruleset_.save(folder / "model.json")
    setup.assert_predicts(RuleSet.load(folder / "model.json"), X, y)
    setup.assert_predicts(RuleSet.from_text(str(model.ruleset_), setup.frame(X), y), X, y)
    assert on_duckdb(model.ruleset_.to_sql(table="given"), X).prediction.tolist() == y.tolist()


@pytest.mark.parametrize(
    ("start", "step", "dtype"), [(1e-6, 1e-13, "float64"), (1e15, 0.25, "float64"), (0.1, 1e-8, "float32")]
)
def test_printed_saved_and_exported_rules_select_the_rows_that_predict_does(
    setup, tmp_path, start, step, dtype
):
    steps = np.arange(400) % 4
    X, y = pd.DataFrame({"x0": (start + step * steps).astype(dtype)}), setup.target(steps >= 2)
    model = setup.fit(X, y)
    assert_every_form_predicts(setup, model, X, y, tmp_path)
    printed = re.findall(r"^(?:else )?if (.*?) +then", str(model.ruleset_), re.MULTILINE)
    for text, rule in zip(printed, model.ruleset_.rules, strict=True):
        assert sum(eval(text.replace(" = ", " == "), {"x0": float(x)}) for x in X.x0) == rule.support


@by_name
def test_columns_are_matched_by_name(setup):
    X, y = setup.customers()
    setup.assert_predicts(setup.fit(X, y), X.assign(extra=1)[["extra", "region", "age", "plan"]], y)


@by_name
def test_only_a_used_column_is_needed(setup):
    X, y = setup.customers()
    model = setup.fit(X, y)
    setup.assert_predicts(model, X.drop(columns="region"), y)
    with pytest.raises(RulesError, match="plan"):
        setup.predict(model, X.drop(columns="plan"))


@by_name
@pytest.mark.parametrize(
    "written",
    [
        {'my "plan"': '"my ""plan"""', "it's > 3": '"it\'s > 3"'},
        {"and": '"and"', "âge": '"âge"'},
        {"age2": "age2", "age": "age"},
    ],
    ids=" ".join,
)
def test_odd_column_names_stay_names(setup, tmp_path, written):
    X, y = setup.customers()
    X.columns = [*written, "region"]
    model = setup.fit(X, y)
    assert used_columns(model) == set(written)
    assert all(f"{name} " in str(model.ruleset_) for name in written.values())
    assert_every_form_predicts(setup, model, X, y, tmp_path)
    fields = ElementTree.fromstring(model.ruleset_.to_pmml()).findall(".//{*}DataField")
    assert set(written) <= {field.get("name") for field in fields}


def test_a_near_miss_of_a_category_is_counted_and_named(setup):
    X, y = setup.customers()
    model = setup.fit(X, y)
    for misspelt in "GOLD", "gold ":
        X.loc[:16, "plan"] = misspelt
        with pytest.warns(RulesWarning, match=r"(?=.*\b17\b)(?=.*Gold)"):
            setup.predict(model, X)


@pytest.mark.parametrize("categorical", [None, [1]], ids=["numbers", "codes"])
def test_numbers_are_the_same_however_written(setup, categorical):
    X, y = setup.customers()
    model = setup.fit(X, y, categorical=categorical)
    assert used_columns(model) & {"age", "x1"}
    for ages in X.age.astype(str), X.age.astype(float), X.age.astype(float).astype(str):
        assert_array_equal(setup.scores(model, X.assign(age=ages)), setup.scores(model, X))


@by_name
def test_columns_named_like_the_output_are_never_overwritten(setup, tmp_path, capfd):
    X, y = setup.customers()
    X = X.rename(columns={"plan": "prediction", "age": "rule"})
    rules, table = setup.fit(X, y).ruleset_, setup.frame(X)
    assert np.asarray(rules.explain(table)["prediction"]).tolist() == y.tolist()
    assert table.equals(setup.frame(X))

    rules.save(model := tmp_path / "model.json")
    X.to_csv(data := tmp_path / "data.csv", index=False)
    assert main(["predict", str(model), str(data), "--keep", "prediction,rule"]) == 0
    for scored in pd.read_csv(io.StringIO(capfd.readouterr().out)), on_duckdb(rules.to_sql(table="given"), X):
        assert scored[["prediction", "rule"]].to_dict() == X[["prediction", "rule"]].to_dict()
        assert scored.prediction_2.tolist() == y.tolist()


def test_an_identifier_is_left_out_with_a_warning(setup):
    X, y = setup.customers()
    with pytest.warns(RulesWarning, match="'(account|x3)' as an identifier"):
        model = setup.fit(X.assign(account=[f"c{row}" for row in X.index]), y)
    assert logic(model) == logic(setup.fit(X, y))


@pytest.mark.only(frames=["numpy"])
def test_every_kind_of_frame_gives_the_model_of_an_array(setup):
    X, y = setup.customers(flipped=0.1)
    X = X.assign(age=X.age.mask(X.index % 11 == 0), region=X.region.mask(X.index % 13 == 0))
    X = X.assign(member=X.index % 3 == 0, visits=X.index % 2).set_axis([f"x{n}" for n in range(5)], axis=1)
    expected = setup.fit(X, y)
    for kind in NAMED_FRAMES:
        other = Setup(setup.estimator, kind)
        model = other.fit(X, y)
        assert logic(model) == logic(expected)
        assert model.ruleset_.model.columns == expected.ruleset_.model.columns
        assert_array_equal(other.scores(model, X), setup.scores(expected, X))


@pytest.mark.parametrize("kind", FRAMES)
def test_every_kind_of_frame_gives_the_same_training_table(kind):
    X = {"x0": ["b", None, "a", "b"], "x1": [0.5, 2, np.nan, 2], "x2": [3, 1, 2, 3], "x3": [True, False] * 2}
    setup = Setup(None, kind)
    table = training_table(setup.frame(X), setup.series(list("qppq")), sample_weight=setup.series(X["x2"]))
    assert [column.kind for column in table.columns] == ["category", "number", "number", "boolean"]
    text, *numbers = table.cells.values()
    assert [(*text.values, None)[code] for code in text.codes] == X["x0"]
    assert_array_equal(numbers, [X["x1"], X["x2"], X["x3"]])
    assert (table.classes, table.labels.tolist()) == (("p", "q"), [1, 0, 0, 1])
    assert_array_equal(table.weights, X["x2"])
