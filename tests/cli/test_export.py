import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import pyarrow as pa
import pytest

from rapidrules import RuleSet
from rapidrules.cli import main
from rapidrules.rules.conditions import Range
from rapidrules.rules.table import Column
from tests.formats.models import CHURN, ROWS, relabelled


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RuleSet(CHURN).save("churn.json")


@pytest.fixture
def run(capfd):
    return lambda line: (main(line.split()), *capfd.readouterr())


def save_with_column(column):
    rule = replace(CHURN.rules[0], conditions=(Range(column.name, above=1.0),))
    RuleSet(replace(CHURN, columns=(column,), rules=(rule,))).save("m.json")


def test_printed_sql_runs(run):
    code, out, err = run("export churn.json --to sql --output rule")
    assert (code, err) == (0, "")
    assert duckdb.from_arrow(pa.table(ROWS)).query("t", f"SELECT {out} FROM t").fetchall() == [
        (rule,) for rule in (1, 2, 3, 0, 0, 1)
    ]


def test_text_is_the_printed_model(run):
    assert run("export churn.json --to text") == (0, f"{RuleSet(CHURN)}\n", "")


def test_out_takes_the_export_in_place_of_standard_output(run):
    assert run("export churn.json --to sql --dialect sqlite --table s.t --out q.sql") == (0, "", "")
    assert Path("q.sql").read_text().endswith("END AS `rule`\nFROM `s`.`t`\n")


@pytest.mark.parametrize(("to", "warned"), [("sql", True), ("pmml", True), ("text", False)])
def test_cleaning_in_training_is_told_on_standard_error(run, to, warned):
    save_with_column(Column("price", "number", cleaned=("currency signs",)))
    code, _, err = run(f"export m.json --to {to}")
    assert (code, "clean column price of currency signs" in err) == (0, warned)


def test_a_control_character_in_a_name_goes_to_a_file_and_never_to_the_terminal(run):
    save_with_column(Column("a\x1b[2Jb", "number"))
    code, out, err = run("export m.json --to sql")
    assert (code, out, "--out" in err) == (1, "", True)
    assert run("export m.json --to sql --out q.sql")[0] == 0
    assert '"a\x1b[2Jb" > 1e0' in Path("q.sql").read_text()
    assert 'U&"a\\+00001b[2Jb"' in run("export m.json --to sql --dialect postgres")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--to onnx", "choose one of text, sql, pmml"),
        ("--to sql --dialect oracle", "no SQL dialect 'oracle'"),
        ("--to pmml --dialect sqlite", "--dialect does not apply"),
        ("--to sql --out churn.json", "is also an input"),
    ],
)
def test_a_mistake_is_one_line(run, arguments, message):
    code, out, err = run(f"export churn.json {arguments}")
    assert (code, out, err.count("\n"), message in err) == (1, "", 1, True)


@pytest.mark.parametrize("to", ["sql", "pmml"])
def test_output_is_utf8_in_any_locale_and_needs_no_heavy_library(to):
    RuleSet(relabelled("no", "é東")).save("m.json")
    script = (
        f"import sys; from rapidrules.cli import main; code = main('export m.json --to {to}'.split());"
        "sys.exit(code or sorted({'numba', 'sklearn', 'pandas', 'pyarrow'} & set(sys.modules)) or 0)"
    )
    environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
    out = subprocess.run(
        [sys.executable, "-c", script], env=environment, check=True, stdout=subprocess.PIPE
    ).stdout
    if to == "pmml":
        assert "é東" in {element.get("score") for element in ElementTree.fromstring(out).iter()}
    else:
        assert "THEN 'é東'" in out.decode()
