"""Dates saved as counts of days, and percentages saved as fractions."""

import duckdb
import polars as pl
import pyarrow as pa
import pytest

from rapidrules import RuleSet, read_table
from rapidrules.errors import RulesError, RulesWarning
from rapidrules.files.file_sets import FileSet
from rapidrules.tables.training import training_table

pytestmark = pytest.mark.filterwarnings("error::rapidrules.errors.RulesWarning")


def notes(name, values):
    return training_table({name: values}, [0, 1, 0]).notes


def rules_on(values, condition):
    return RuleSet.from_text(f"if x {condition} then 1\notherwise 0", {"x": values * 10}, [0, 1] * 10)


@pytest.mark.parametrize("name", ["date", "OrderDate", "Date of birth", "startdate", "created_at", "signup"])
def test_a_fit_points_out_dates_saved_as_counts_of_days(name):
    (note,) = notes(name, [45292, None, 44000.5])
    assert "counts of days" in note


@pytest.mark.parametrize(
    "name",
    ["salary", "full_time_salary", "paid_to_date", "candidate", "update", "balance_due", "zip", "date_id"],
)
def test_amounts_in_the_same_range_pass_without_a_word(name):
    assert notes(name, [45292, 38000, 44000]) == ()


@pytest.mark.parametrize(("name", "values"), [("date", [45292, 3, 44000]), ("time", [45292, 12000, 70000])])
def test_numbers_that_are_not_all_plausible_days_pass_without_a_word(name, values):
    assert notes(name, values) == ()


def test_counts_of_days_and_dates_are_not_scored_for_each_other():
    dated = rules_on(["2023-01-01", "2024-06-01"], ">= '2024-01-01'")
    with pytest.raises(RulesError, match=r"such as '45292'.*counts of days"):
        dated.predict({"x": ["45292", "45300.5", None]})
    with pytest.raises(RulesError, match=r"dates such as '2024-01-01'.*held numbers"):
        rules_on([44000, 45500], "> 45000").predict({"x": ["2024-01-01", "2024-02-01"]})
    with pytest.warns(RulesWarning, match="not a date in 1 row"):
        assert dated.predict({"x": ["2024-02-01", "2023-02-01", "45292"]}).tolist() == [1, 0, 0]


def test_fractions_and_percentages_are_not_silently_scored_for_each_other():
    with pytest.warns(RulesWarning, match="seems to hold fractions"):
        rules_on(["5%", "40%"], "> 20").predict({"x": [0.05, 0.4, 0.0, None]})
    with pytest.raises(RulesError, match="in training it had plain numbers"):
        rules_on([0.05, 0.4], "> 0.2").predict({"x": ["5%", "40 %"]})


def test_percentages_on_the_scale_of_training_pass_without_a_word(tmp_path):
    assert rules_on(["5%", "40%"], "> 20").predict({"x": [0.5, 40]}).tolist() == [0, 1]
    (tmp_path / "t.csv").write_text("x,k\n0.1%,a\n0.4%,a\n")
    assert rules_on(["0.1%", "0.4%"], "> 0.2").predict(read_table(tmp_path / "t.csv")).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("trained", "condition", "scored"),
    [
        (["70%", "129%"], "> 100", [0.7, 1.1, 1.29]),
        (["5%", "90%"], "> 70", [0, 1, 1]),
        (["5%", "90%"], "> 70", 0.85),
    ],
)
def test_fractions_are_known_by_the_thresholds_even_in_one_row(trained, condition, scored):
    with pytest.warns(RulesWarning, match="seems to hold fractions"):
        rules_on(trained, condition).predict({"x": scored})


def test_values_near_the_thresholds_are_taken_as_they_are():
    assert rules_on(["0.1%", "0.9%"], "> 0.7").predict({"x": [0.1, 0.9]}).tolist() == [0, 1]
    assert rules_on([5, 90], "> 70").predict({"x": ["5%", "90%"]}).tolist() == [0, 1]


def test_a_target_of_a_few_percentages_holds_amounts():
    table = training_table({"x": [1, 2, 3], "y": ["5%", "65%", "5%"]}, "y", task=None)
    assert table.amounts.tolist() == [5, 65, 5]


@pytest.mark.parametrize("lazy", [duckdb.from_arrow, lambda table: pl.from_arrow(table).lazy()])
def test_an_engine_refuses_counts_of_days_and_dates_for_each_other(lazy):
    dated, numbered = rules_on(["2023-01-01", "2024-06-01"], ">= '2024-01-01'"), rules_on([4, 6], "> 5")
    with pytest.raises(RulesError, match="counts of days"):
        dated.apply(lazy(pa.table({"x": ["45292", "45300"]})))
    with pytest.raises(RulesError, match="held numbers"):
        numbered.apply(lazy(pa.table({"x": ["2024-01-01", "2024-01-01", "7"]})))
    with pytest.warns(RulesWarning, match="not a number in 1 row"):
        numbered.apply(lazy(pa.table({"x": ["2024-01-01", "7", "7"]})))


@pytest.mark.parametrize("use", ["apply", "evaluate"])
@pytest.mark.parametrize("lazy", [duckdb.from_arrow, lambda table: pl.from_arrow(table).lazy()])
def test_an_engine_tells_fractions_from_percentages(lazy, use):
    def score(rules, values):
        table = lazy(pa.table({"x": values, "y": [0, 1]}))
        return rules.apply(table) if use == "apply" else rules.evaluate(table, "y")

    percentages, fractions = rules_on(["5%", "40%"], "> 20"), rules_on([0.05, 0.4], "> 0.2")
    with pytest.warns(RulesWarning, match="seems to hold fractions"):
        score(percentages, [0.05, 0.4])
    with pytest.raises(RulesError, match="in training it had plain numbers"):
        score(fractions, ["5%", "40%"])
    for rules, values in (percentages, [5, 40]), (percentages, ["5%", "40%"]), (fractions, ["0.05", "0.4"]):
        score(rules, values)  # any warning is an error


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_files_on_disk_tell_fractions_from_percentages(tmp_path, ending):
    duckdb.sql(f"COPY (FROM (VALUES (0.05, 0), (0.4, 1)) t(x, y)) TO '{tmp_path}/t.{ending}'")
    with pytest.warns(RulesWarning, match="seems to hold fractions"):
        rules_on(["5%", "40%"], "> 20").evaluate(FileSet([f"{tmp_path}/t.{ending}"]), "y")


def test_an_engine_judges_percentages_past_empty_or_small_first_rows():
    rules = rules_on(["5%", "40%"], "> 20")
    with pytest.warns(RulesWarning, match="seems to hold fractions"):
        rules.apply(duckdb.from_arrow(pa.table({"x": [None] * 12_000 + [0.05, 0.4]})))
    rules.apply(
        duckdb.from_arrow(pa.table({"x": [0.5] * 12_000 + [40.0] * 12_000}))
    )  # any warning is an error
