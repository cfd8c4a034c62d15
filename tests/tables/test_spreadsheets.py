"""Dates saved as counts of days, and percentages saved as fractions."""

import pytest

from rapidrules import RuleSet, read_table
from rapidrules.errors import RulesError, RulesWarning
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
    with pytest.warns(RulesWarning, match="in training it had plain numbers"):
        rules_on([0.05, 0.4], "> 0.2").predict({"x": ["5%", "40 %"]})


def test_percentages_on_the_scale_of_training_pass_without_a_word(tmp_path):
    assert rules_on(["5%", "40%"], "> 20").predict({"x": [0.5, 40]}).tolist() == [0, 1]
    (tmp_path / "t.csv").write_text("x,k\n0.1%,a\n0.4%,a\n")
    assert rules_on(["0.1%", "0.4%"], "> 0.2").predict(read_table(tmp_path / "t.csv")).tolist() == [0, 1]
