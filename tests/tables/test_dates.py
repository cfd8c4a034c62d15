from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from rapidrules import RulesError, RulesWarning, read_table
from rapidrules.rules.scales import moment_of, roundest_instant
from rapidrules.tables.kinds import infer

FORMS = [
    *(
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%m-%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
    ),
    *("%Y-%m-%dT%H:%M:%S.%f", "%m/%d/%Y %I:%M %p", "%a, %d %b %Y %H:%M:%S", " %Y-%m-%d %H:%M "),
    *("%d%b%Y:%H:%M:%S", "%d-%b-%Y %I.%M.%S.%f %p", "%d.%m.%Y %H.%M"),
]


def read(cells):
    reading = infer(pa.array(cells), "when")
    assert reading.kind == "date"
    return [None if np.isnan(cell) else moment_of(cell) for cell in reading.cells]


def written(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    return tmp_path / "t.csv"


@pytest.mark.parametrize("form", FORMS)
def test_dates_read_as_strptime_reads_them(form):
    steps = np.random.default_rng(0).uniform(0, 25_000, 200)
    texts = [f"{datetime(1970, 1, 1) + timedelta(days):{form}}" for days in steps]
    assert read([*texts, "N/A", None]) == [*(datetime.strptime(text, form) for text in texts), None, None]


def test_a_day_may_be_padded_with_a_space():
    assert read(["Sep  2 2024 12:00AM", "Sep 12 2024  1:30PM"]) == [
        datetime(2024, 9, 2),
        datetime(2024, 9, 12, 13, 30),
    ]


def test_a_slot_of_time_is_no_zone():
    assert infer(pa.array(["2024-06-30 14:00-15:00", "2024-06-30 15:00-16:00"]), "when").kind == "category"


def test_a_time_with_a_zone_counts_in_utc():
    texts = ["2024-03-01T00:30:00+01:00", "2024-03-01 00:30Z", "2024-03-01 00:00-0330"]
    assert read(texts) == [
        datetime(2024, 2, 29, 23, 30),
        datetime(2024, 3, 1, 0, 30),
        datetime(2024, 3, 1, 3, 30),
    ]


@pytest.mark.parametrize("cells", [["1.2.10", "1.3.11"], ["1-2-34", "55-66-77", "88-99-00"], ["may", "june"]])
def test_versions_and_codes_are_no_dates(cells):
    assert infer(pa.array(cells), "x").kind == "category"


def test_the_order_of_day_and_month_is_asked_for_unless_the_file_settles_it(tmp_path):
    path = written(tmp_path, "a,n\n01/02/2024,1\n03/04/2024,2\n")
    with pytest.raises(RulesError, match=r"'01/02/2024' may have.*--date-order"):
        read_table(path)
    assert [read_table(path, date_order=order)["a"][0].as_py().month for order in ("dmy", "mdy")] == [2, 1]
    path = written(tmp_path, "a,b\n01/02/2024,01/02/2024\n03/04/2024,12/25/2024\n")
    assert read_table(path)["a"][0].as_py().month == 1
    with pytest.raises(RulesError, match="'12/25/2024' is month first, against"):
        read_table(path, date_order="dmy")
    with pytest.raises(RulesError, match="Write all the dates one way"):
        read(["13/01/2024", "01/13/2024"])


def test_an_impossible_date_is_missing_with_a_warning(tmp_path):
    with pytest.warns(RulesWarning, match="1 cell, read as missing: '2023-02-29'"):
        table = read_table(written(tmp_path, "a,n\n2023-02-28,1\n2023-02-29,2\n2024-02-29,3\n"))
    assert table["a"].null_count == 1


@pytest.mark.parametrize(
    ("low", "high", "roundest"),
    [
        ("2023-12-30", "2024-02-03", "2024-01-01"),
        ("2024-01-01", "2024-02-01", "2024-02-01"),
        ("1960-03-04T10", "1960-03-07", "1960-03-06"),
        ("2024-03-04T10:10", "2024-03-04T11:40", "2024-03-04T11"),
    ],
)
def test_a_threshold_is_the_roundest_instant_between_two_rows(low, high, roundest):
    low, high, roundest = np.array([low, high, roundest], "datetime64[us]").astype(np.int64).tolist()
    assert roundest_instant(low, high) == roundest
