"""Reading only the columns that a model needs gives what reading all of them gives."""

import warnings
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rapidrules import RuleSet
from rapidrules.cli import main
from rapidrules.errors import RulesError
from rapidrules.files import splitting
from rapidrules.files.delimited import read_delimited
from rapidrules.files.options import FileOptions

ODD_CELLS = [
    *(
        "",
        " ",
        '""',
        "-",
        "=",
        "NA",
        "kg",
        "(kg)",
        "Total",
        "Source: the shop",
        "a",
        "b",
        "d",
        "é",
        '5" nail',
    ),
    *('"x,y"', '"x\ny"', '"x\ry"', '"open', 'shut"', '"a \\" b"', "x,y", "\udcff", " 1"),
]
ODD_ROWS = [
    *("", " ", ",,,", '"",,"", ', "a,b,c,d", ",b,c,d", 'a,"b", c,d ', "a,b,c,9", "-,-,-,-", "-,-,-,1", "1,2"),
    *(",,,7", ",(kg),,(m)", "id,kg,,3", "Total,,,", "Total,all,all,9", "Source: x,,,", "Source: x,,,1"),
]
HEADERS = ["a,b,c,d"] * 4 + [",b,c,d", "a,b,,d", "a,b,c,c", "Title\n\na,b,c,d"]


@st.composite
def files(draw):
    n_rows = draw(st.sampled_from([1, 3, 12, 40]))
    quote = draw(st.sampled_from(["", '"']))
    rows = [[f"r{at}", str(at % 5), quote + "xy"[at % 2] + quote, f"{at}.5"] for at in range(n_rows)]
    places = st.sampled_from([0, n_rows - 1, n_rows]) | st.integers(0, n_rows)
    for at, column, cell in draw(
        st.lists(st.tuples(places, st.integers(0, 3), st.sampled_from(ODD_CELLS)), max_size=2)
    ):
        rows[at % n_rows][column] = cell
    lines = list(map(",".join, rows))
    for at, line in draw(st.lists(st.tuples(places, st.sampled_from(ODD_ROWS)), max_size=2)):
        lines.insert(at, line)
    end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    text = end.join([draw(st.sampled_from(HEADERS)), *lines]) + end * draw(st.integers(0, 2))
    return text.encode(errors="surrogateescape")


def outcome(data, chosen, quick):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            table = read_delimited(data, FileOptions(), (lambda names: chosen) if quick else None)
        except RulesError as error:
            return str(error)
    cells = {name: own for name, own in table.to_pydict().items() if name in chosen}
    return table.column_names, table.num_rows, cells, [str(warning.message) for warning in caught]


@given(files(), st.sets(st.sampled_from("abcd"), max_size=2), st.sampled_from([1 << 20, 80, 97]))
@example(b",b,c,d\n7,-,-,-\n8,0,x,0.5\n", set(), 1 << 20)
@example(b",b,c,d\n0,1,x,2\n1,1,y,2\n2,Total,,4\n", {"d"}, 1 << 20)
@example(b"a,b,c,d\n" + b"r0,0,x,0.5\n" * 6 + b'r1,1,y,"open\nr2,2,x,2.5\n', {"c"}, 80)
@settings(max_examples=400)
def test_some_columns_have_the_cells_warnings_and_errors_of_the_full_read(data, chosen, block):
    with patch.multiple(splitting, BLOCK_BYTES=block, BLOCK_BYTES_PER_COLUMN=0, COUNTED_BYTES=50):
        assert outcome(data, chosen, quick=True) == outcome(data, chosen, quick=False)


def test_a_stray_quote_is_noticed_wherever_a_block_ends():
    lines = [f"r{at},{at},x" for at in range(30)]
    lines[12], lines[13] = 'r12,12,"x', 'r13,13,x"'
    data = "\n".join(["a,b,c", *lines]).encode()
    for block in range(40, 140):
        with patch.multiple(splitting, BLOCK_BYTES=block, BLOCK_BYTES_PER_COLUMN=0):
            assert outcome(data, {"b"}, quick=True)[1] == 29


def test_bad_bytes_late_in_a_column_that_is_not_needed_are_refused():
    data = b"a,b,c\n" + b"1,2,%b\n" % (b"x" * 500) * 3000 + b"1,2,\xff\n" + b"1,2,x\n" * 3000
    assert "--encoding" in outcome(data, {"b"}, quick=True)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_other_columns_of_a_plain_file_are_not_converted(end):
    data = end.join(["a,b,c", '1,"é",3', '4,"y",6', ""]).encode()
    table = read_delimited(data, FileOptions(), lambda names: {"c"})
    assert (table["b"].type, table["c"].to_pylist()) == (pa.null(), ["3", "6"])


@pytest.mark.parametrize(
    ("text", "rule", "values"),
    [
        ("id,x0,x1,z\n1,1,9,1\n2,9,1,1\n", "x1 > 5", [9, 1]),
        ("p,q,r\n1,1,9\n2,9,1\n", "x2 > 5", [9, 1]),
        (
            "id,x1,z,w\n1,01/06/2024,31/01/2024,1\n2,06/01/2024,31/01/2024,1\n",
            "x1 >= '2024-03-01'",
            ["2024-06-01", "2024-01-06"],
        ),
    ],
    ids=["by name", "by position", "another column shows the order of dates"],
)
def test_predict_reads_the_columns_that_it_needs(text, rule, values, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = dict.fromkeys(["x0", "x1", "x2"], values * 10)
    RuleSet.from_text(f"if {rule} then 'yes'\notherwise 'no'", table, ["yes", "no"] * 10).save("model.json")
    Path("t.csv").write_text(text)
    assert main(["predict", "model.json", "t.csv"]) == 0
    assert [line.split(",")[0] for line in capsys.readouterr().out.split()] == ["prediction", "yes", "no"]


def test_a_first_row_with_only_its_row_number_is_kept():
    assert outcome(b",b,c\n0,,\n1,2,x\n", {"b"}, quick=False)[2] == {"b": [None, "2"]}
