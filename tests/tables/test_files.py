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
from rapidrules.tables.files import read_raw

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
        CLEAN.replace("\n", "\n  \n,,\n\n"),
        "Customers, 2024\n\n" + CLEAN,
        "Customers,,\n,,\n" + CLEAN,
        CLEAN.replace("Bo", "name,age,paid\nBo"),
        "sep=;\nname;age;paid\nLé, A;31,0;true\nBo;;false",
        "name\tage\tpaid\nLé, A\t31\ttrue\nBo\t\tfalse\n",
        ' name | age | paid\n "Lé, A"| 31 | true\n Bo | | false\n',
        'name, age, paid\n"Lé, A", "31", "true"\nBo, ?, false\n',
    ],
)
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
        ("39,x\n50,y\n", "where the header should be"),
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
from rapidrules.tables.files import read_raw
from rapidrules.tables.output import write_table
from rapidrules.tables.scoring import scoring_table
columns = Column("name", "category", ("Bo",)), Column("age", "code", (3.0,)), Column("paid", "boolean")
table = scoring_table(read_raw(sys.argv[1]), SimpleNamespace(columns=columns, used_columns=columns))
write_table({**table.cells, "list": ["a", None]}, None)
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
