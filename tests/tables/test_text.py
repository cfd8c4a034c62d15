import pyarrow as pa
import pytest

from rapidrules.errors import RulesError
from rapidrules.tables.text import read_text


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1", "2.5", "-1e3", "inf"], "number", [1, 2.5, -1000, float("inf")]),
        ([" 1 ", " ", "?", "NA", "#N/A", "-"], "number", [1, None, None, None, None, None]),
        (["1,5", "1,234", "1.000,25"], "number", [1.5, 1.234, 1000.25]),
        (["1,234", "1,234,567", "12"], "number", [1234, 1234567, 12]),
        (["1.234", "1.234.567"], "number", [1234, 1234567]),
        (["1.234", "0.500", "2"], "number", [1.234, 0.5, 2]),
        (["1 234", "1\u00a0000,5", "\u22122"], "number", [1234, 1000.5, -2]),
        (["$1,200.50", "-$3", "($4.00)"], "number", [1200.5, -3, -4]),
        (["12%", "0,5 %"], "number", [12, 0.5]),
        (["007", "12", "007"], "category", ["007", "12", "007"]),
        (["TRUE", "false", "NA"], "boolean", [1, 0, None]),
        (["yes", " yes", "no", "NULL"], "category", ["yes", "yes", "no", None]),
        (["None", "none", "unknown", "NA", "Nan"], "category", ["None", "none", "unknown", "NA", "Nan"]),
        (["1", "2", "3+", "3+", "1"], "category", ["1", "2", "3+", "3+", "1"]),
        (["$", "$$", "10-20", "2024-01-02"], "category", ["$", "$$", "10-20", "2024-01-02"]),
    ],
)
def test_all_of_a_columns_values_decide_its_meaning(cells, kind, expected, listed):
    reading = read_text(pa.array(cells), "x")
    assert (reading.kind, listed(reading.cells), reading.note) == (kind, expected, None)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,234", "950"], "'1,234' may mark decimals or thousands"),
        (["12.500", "950"], "'12.500' may mark decimals or thousands"),
        (["1,5", "2.5"], "different decimal marks"),
        (["12%", "0.3"], "percentage"),
        (["$1", "€2"], "one currency"),
    ],
)
def test_ambiguous_numbers_are_refused(cells, cause):
    with pytest.raises(RulesError, match=f"'price'.*{cause}"):
        read_text(pa.array(cells), "price")


def test_a_late_stray_cell_is_missing_and_reported(listed):
    reading = read_text(pa.array([*map(str, range(500)), "12O"]), "x")
    assert listed(reading.cells) == [*range(500), None]
    assert "1 cell, read as missing: '12O'" in reading.note


DAYS = [f"2024-01-{day:02}" for day in range(1, 13)]


@pytest.mark.parametrize(
    ("values", "word", "kind"),
    [
        (DAYS, "0000-00-00", "date"),
        (DAYS, "never", "date"),
        (list(map(str, range(300, 330))), "no hit", "number"),
    ],
)
@pytest.mark.parametrize("n_words", [5, 100])
def test_a_word_for_missing_may_fill_any_share_of_the_rows(values, word, kind, n_words, listed):
    read = read_text(pa.array([word] * n_words + values), "x")
    assert (read.kind, listed(read.cells).count(None)) == (kind, n_words)
    assert f"{n_words} cells, read as missing: {word!r}" in read.note


@pytest.mark.parametrize("cells", [[f"{day} 10:00 Europe/Paris" for day in DAYS], [*DAYS, *"abcd"]])
def test_dates_are_not_silently_taken_for_categories(cells):
    read = read_text(pa.array(cells), "x")
    assert read.kind == "category"
    assert "looks like dates" in read.note


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (
            [" $(141.40)", "$ (1,141.40)", "($2.50)", " $-   ", "$ -", "$900.00"],
            [-141.4, -1141.4, -2.5, 0, 0, 900],
        ),
        (["(141,40) €", "-   €", "9,50 €"], [-141.4, 0, 9.5]),
        (["CHF -", "-   kr", "7.50"], [0, 0, 7.5]),
        (["(12)%", "(3%)", "5%"], [-12, -3, 5]),
    ],
)
def test_the_accounting_format_is_read(cells, numbers):
    assert read_text(pa.array(cells), "x").cells.tolist() == numbers


def test_an_area_code_is_no_negative_number():
    assert read_text(pa.array(["(555) 123", "(556) 124"]), "x").kind == "category"


def test_a_few_words_that_fill_most_rows_are_categories():
    assert (
        read_text(pa.array(["ONLINE", "PHONE"] * 50 + list(map(str, range(100, 130)))), "x").kind
        == "category"
    )


@pytest.mark.parametrize("form", ["{} kg", "Rs. {}.50"])
def test_amounts_with_units_are_pointed_out(form):
    assert "looks like amounts" in read_text(pa.array(list(map(form.format, range(30)))), "x").note
