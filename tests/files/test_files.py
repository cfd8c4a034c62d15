import gzip
import io
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rapidrules import read_table
from rapidrules.errors import RulesError, RulesWarning
from rapidrules.files.formats import read_raw
from rapidrules.tables.frames import MAX_COLUMNS

CLEAN = 'name,age,paid\n"Lé, A",31,true\nBo,,false\n'
EXPECTED = {"name": ["Lé, A", "Bo"], "age": [31, None], "paid": [True, False]}
RAW = Path(__file__).parents[3] / "shared" / "data" / "raw"


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n  \n\n"),
        "Customers, 2024\n\n" + CLEAN,
        "Customers,,\n,,\n" + CLEAN,
        "'name','age','paid'\n'Lé, A',31,true\n'Bo',,false\n",
        "name   age  paid\nLé, A   31  true\nBo      NA  false\n",
        'name  age paid\n"Lé, A"  31 true\nBo  NA false\n',
        CLEAN + "\x1a",
        "sep=;\nname;age;paid\nLé, A;31,0;true\nBo;;false",
        "name\tage\tpaid\nLé, A\t31\ttrue\nBo\t\tfalse\n",
        ' name | age | paid\n "Lé, A"| 31 | true\n Bo | | false\n',
        'name, age, paid\n"Lé, A", "31", "true"\nBo, ?, false\n',
    ],
)
@pytest.mark.filterwarnings("error")
def test_an_everyday_file_reads_as_the_clean_one(saved, content):
    assert read_table(saved(content)).to_pydict() == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "empty"),
        (CLEAN + "Cy,4\n", "line 4 has 2 cells where 3"),
        (CLEAN + 'Cy,4,"true\nDi,5,true\n', "never closed"),
        ("a,a \n1,2\n", "named 'a'"),
        ("a,,c\n1,2,3\n", "column 2 has values but no name"),
        (CLEAN + "Cy\n", "line 4 has 1 cell where 3"),
        ("Title\n\n" + CLEAN + "Cy,4,true,5\n", "line 6 has 4 cells where 3"),
        (CLEAN + '"Cy,4,true\nDi,5,true\n', "never closed"),
        ("a   b   c\n1   2   3\n4       6\n7   8   9\n", "line 3 .* write NA"),
        ('a,b\n1,"x ""q""\n2,y\n', "never closed"),
        ("39,x\n50,y\n", "--no-header"),
        ("1,2\n5,3\n", "--no-header"),
        ("p,x,p\ne,x,s\np,b,p\n", "--no-header"),
        ("Al,red\nBo,blue\nCy,red\n", "--no-header"),
        ("red,yes\n" * 400 + "blue,no\n", "--no-header"),
        (CLEAN.encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        (b"PAR1 not really PAR1", "damaged"),
    ],
)
def test_a_faulty_file_gets_one_line_that_names_the_cause(saved, content, cause):
    with pytest.raises(RulesError, match=rf"^Can't read .*table\.csv: .*{cause}.*$"):
        read_raw(saved(content))


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(RulesError, match=r"absent\.csv: no such file"):
        read_raw(tmp_path / "absent.csv")


def test_an_unnamed_index_column_is_left_out(saved):
    with pytest.warns(RulesWarning, match="row numbers"):
        assert read_raw(saved(",a\n0,x\n1,y\n")).to_pydict() == {"a": ["x", "y"]}


def test_standard_input_in_a_named_encoding(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    assert read_table("-", encoding="utf-16").to_pydict() == EXPECTED


def test_parquet_keeps_its_types(tmp_path):
    pq.write_table(pa.table(EXPECTED), tmp_path / "table.parquet")
    assert read_raw(tmp_path / "table.parquet").to_pydict() == EXPECTED


@pytest.mark.skipif(not RAW.is_dir(), reason="needs the raw files in ../shared")
@pytest.mark.parametrize(
    ("name", "expected"), [("bank.csv", (300, 17, 7, 0)), ("Telco-Customer-Churn.csv", (300, 21, 4, 2))]
)
def test_distributed_files_have_their_published_shape(name, expected):
    table = read_table(RAW / name)
    numeric = sum(column.type in (pa.int64(), pa.float64()) for column in table.columns)
    assert (*table.shape, numeric, sum(column.null_count for column in table.columns)) == expected


def test_scoring_a_file_imports_no_frame_library(saved):
    script = """
import sys
from types import SimpleNamespace
from rapidrules.rules.table import Column
from rapidrules.files.formats import read_raw
from rapidrules.files.output import write_batches
from rapidrules.tables.scoring import scoring_table
columns = Column("name", "category", ("Bo",)), Column("age", "code", (3.0,)), Column("paid", "boolean")
table = scoring_table(read_raw(sys.argv[1]), SimpleNamespace(columns=columns, used_columns=columns))
write_batches([{**table.cells, "list": ["a", None]}], None)
assert not {"pandas", "narwhals"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script, saved(CLEAN + ",,\n")], capture_output=True)
    assert done.returncode == 0, done.stderr


def test_a_last_row_of_totals_is_left_out(saved):
    with pytest.warns(RulesWarning, match="row of totals"):
        assert read_table(saved(CLEAN + "Total,31,\n")).to_pydict() == EXPECTED


@pytest.mark.parametrize("units", [",years,m2", "text,(years),[m2]", "-,years,", "[name],,%"])
def test_a_row_of_units_is_left_out(saved, units):
    with pytest.warns(RulesWarning, match="taken for units"):
        table = read_table(saved(f"name,age,area\n{units}\nAl,31,1.5\nBo,NA,2\n"))
    assert table.to_pydict() == {"name": ["Al", "Bo"], "age": [31, None], "area": [1.5, 2]}


@pytest.mark.parametrize("first", ["Cy,NA,?", "Cy,unknown,", "Al,unknown,refused", ",unknown,3", "Cy,$5,7%"])
def test_a_first_row_with_gaps_is_no_row_of_units(saved, first):
    assert read_raw(saved(f"name,age,area\n{first}\nAl,31,1.5\nBo,40,2\n")).num_rows == 3


@pytest.mark.parametrize(("n_before", "rest"), [(1, "3,\0\n"), (300_000, "3,\0\n"), (1, "\0" * 512)])
def test_a_nul_byte_is_named_with_its_line(saved, n_before, rest):
    with pytest.raises(RulesError, match=f"line {n_before + 2:,} holds a NUL byte"):
        read_raw(saved("a,b\n" + "1,2\n" * n_before + rest))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_text_without_a_mark_is_an_encoding_problem(saved, encoding):
    with pytest.raises(RulesError, match="--encoding"):
        read_raw(saved("a,b\n1,2\n".encode(encoding)))


@pytest.mark.parametrize(
    ("content", "left_out"),
    [
        (CLEAN.replace("Bo", ",,\nBo"), "data row 2, with no values"),
        (CLEAN + ',,\n"", ,\n', "data rows 3, 4, with no values"),
        (CLEAN.replace("Bo", "name,age,paid\nBo"), "data row 2, where the header is repeated"),
        (CLEAN + "Source: our shop, 2024\n", "Source: our shop"),
        (CLEAN + "\n(2 rows affected)\n\n", "2 rows affected"),
        (CLEAN + "\nFor internal use\n", "For internal use"),
        (CLEAN + "Exported on Monday,,\n", "Exported on Monday"),
        (CLEAN.replace("paid\n", "paid\n----,---,----\n"), "only dashes"),
        (CLEAN.replace("paid\n", "paid\n,-,\n"), "only dashes"),
    ],
)
def test_what_is_left_out_is_named(saved, content, left_out):
    with pytest.warns(RulesWarning, match=left_out):
        assert read_table(saved(content)).to_pydict() == EXPECTED


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "last", ["N/A,NA,?", "name,,", "Cy Young,,", "Total,,true", "Total,5,maybe", '"Cy\n\nNote: late",5,true']
)
def test_a_real_last_row_is_kept(saved, last):
    assert read_raw(saved(f"{CLEAN}{last}\n")).num_rows == 3


def test_one_column_with_bare_commas_is_not_split_in_silence(saved):
    with pytest.warns(RulesWarning, match="Took 'name' for a title"):
        read_raw(saved("name\nSmith, A\nJones, B\nLee, C\n"))


def test_a_full_row_of_sums_is_left_out(saved):
    with pytest.warns(RulesWarning, match="row of totals"):
        assert read_raw(saved("shop,sales\nA,3\nB,4\nTotal,7\n")).num_rows == 2


def test_in_one_column_a_quoted_empty_cell_is_a_row_and_an_empty_line_is_named(saved):
    with pytest.warns(RulesWarning, match="data row 4, with no values"):
        assert read_table(saved('a\n1\n""\n2\n\n3\n\n\n')).to_pydict() == {"a": [1, None, 2, 3]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('5" nail', '5" nail'),
        (r'"say \"hi\", Al"', 'say "hi", Al'),
        (r'"5\""', '5"'),
        (r'"C:\temp\"', "C:\\temp\\"),
        ("'t Hooft", "'t Hooft"),
        ('"two\nlines"', "two\nlines"),
    ],
)
def test_quotes_in_a_cell_are_read_as_meant(saved, written, meant):
    table = read_raw(saved(f'a,b\n{written},"x"\ny,{written}\n'))
    assert table.to_pydict() == {"a": [meant, "y"], "b": ["x", meant]}


def test_single_quoted_cells_may_hold_apostrophes(saved):
    table = read_raw(saved("a,b\n'O''Neil',1\n'O\\'Neil',2\n'O'Neil',3\n'5\" nail',4\n"))
    assert table["a"].to_pylist() == ["O'Neil", "O'Neil", "O'Neil", '5" nail']


def test_rows_swallowed_between_stray_quotes_are_named(saved):
    with pytest.warns(RulesWarning, match="look like 3 rows"):
        read_raw(saved('a,b,c\n0,w,x\n1,",x\n2,y,x\n3,",x\n'))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("price\n1,5\n2,25\n", {"price": [1.5, 2.25]}),
        ("full name\nAl Bo\nCy Di\n", {"full name": ["Al Bo", "Cy Di"]}),
        ("sep=,\na\n1\n2\n", {"a": [1, 2]}),
        ('a,b\n1,x\n2, "y"\n', {"a": [1, 2], "b": ["x", "y"]}),
        ("a b\n1 2\n3 4\n", {"a": [1, 3], "b": [2, 4]}),
        ("a    b\nx    1,200\ny    2,500\nz    950\n", {"a": ["x", "y", "z"], "b": [1200, 2500, 950]}),
        ("land,2000,2010\nx,1,2\n", {"land": ["x"], "2000": [1], "2010": [2]}),
        ("smoker,age\nsmoker,3\nno,4\n", {"smoker": ["smoker", "no"], "age": [3, 4]}),
        ("milk,tea\nmilk,\nmilk,tea\n,tea\n", {"milk": ["milk", "milk", None], "tea": [None, "tea", "tea"]}),
    ],
)
def test_a_layout_that_resembles_another_is_told_apart(saved, content, expected):
    assert read_table(saved(content)).to_pydict() == expected


@pytest.mark.filterwarnings("error")
def test_without_a_header_a_sparse_first_row_is_data(saved):
    table = read_table(saved("Al,,\nBo,4,x\nCy,5,y\n"), header=False)
    assert table.to_pydict() == {"x0": ["Al", "Bo", "Cy"], "x1": [None, 4, 5], "x2": [None, "x", "y"]}


def test_without_a_header_a_title_is_named(saved):
    with pytest.warns(RulesWarning, match="title: 'Sales'"):
        assert read_table(saved("Sales\n1,2\n3,4\n"), header=False).to_pydict() == {
            "x0": [1, 3],
            "x1": [2, 4],
        }


def test_a_header_read_as_data_is_noticed(saved):
    with pytest.raises(RulesError, match=r"'age' over numbers.*--no-header"):
        read_table(saved(CLEAN), header=False)
    with pytest.warns(RulesWarning, match="'colour', 'paid'.*--no-header"):
        read_table(saved("colour,paid\n" + "red,yes\nblue,no\n" * 10), header=False)


@pytest.mark.skipif(not RAW.is_dir(), reason="needs the raw files in ../shared")
def test_the_adult_file_has_no_header():
    table = read_table(RAW / "adult.data", header=False)
    assert table.shape == (300, 15)
    assert sum(column.type == pa.int64() for column in table.columns) == 6
    assert [table[name].null_count for name in ("x1", "x6", "x13")] == [16, 16, 8]
    assert table["x14"].to_pylist().count(">50K") == 70
    with pytest.raises(RulesError, match="--no-header"):
        read_table(RAW / "adult.data")


@pytest.mark.parametrize("header", [True, False])
def test_too_many_columns_are_refused(saved, header):
    line = ",".join(f"a rather long name for column {at}" for at in range(MAX_COLUMNS + 1))
    with pytest.raises(RulesError, match=f"{MAX_COLUMNS + 1:,} columns"):
        read_table(saved(f"{line}\n{line}\n"), header=header)
