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
