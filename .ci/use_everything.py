"""Use each part of an install that has no extras, by command and in Python. Writes in the current folder."""

import json
import sqlite3
import subprocess
import sys
import warnings
import zipfile
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet

import rapidrules
from rapidrules.formats.dialects import DIALECTS

BASELINE = 0.7  # always saying 'no' is right for 68% of the Titanic
QUICK = {"auto": {}, "rapid": {"n_trials": 5}, "ids": {"n_trials": 5}, "imli": {}}
ESTIMATORS = {"auto": "DecisionSet", "rapid": "RAPID", "ids": "IDS", "imli": "IMLI"}
OFFICE = "http://schemas.openxmlformats.org"


def command(*arguments):
    """Its standard output. Standard error may hold only our own messages, and no library's."""
    done = subprocess.run(
        [Path(sys.executable).with_name("rapidrules"), *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert not any(noise in done.stderr.lower() for noise in ("warning", "matplotlib", "numba")), done.stderr
    return done.stdout


def write_excel(table, path):
    """By hand, as nothing that writes Excel files is installed."""
    rows = [table.column_names, *(row.values() for row in table.to_pylist())]
    cells = ("".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) for row in rows)
    data = "".join(f"<row>{row}</row>" for row in cells)
    main, links = f'xmlns="{OFFICE}/spreadsheetml/2006/main"', f"{OFFICE}/officeDocument/2006/relationships"

    def link(kind, target):
        one = f'<Relationship Id="r1" Type="{links}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{one}</Relationships>'

    sheets = '<sheets><sheet name="people" sheetId="1" r:id="r1"/></sheets>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml"))
        book.writestr("xl/workbook.xml", f'<workbook {main} xmlns:r="{links}">{sheets}</workbook>')
        book.writestr(
            "xl/worksheets/sheet1.xml", f"<worksheet {main}><sheetData>{data}</sheetData></worksheet>"
        )


def check_learners(csv, table):
    for learner, settings in QUICK.items():
        estimator = getattr(rapidrules, f"{ESTIMATORS[learner]}Classifier")(**settings)
        rules = estimator.fit(table, "survived").ruleset_
        assert rules.evaluate(table).accuracy > BASELINE, rules
        options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        command("fit", csv, "--target=survived", f"--learner={learner}", *options, f"--out={learner}.json")
        assert rapidrules.RuleSet.load(f"{learner}.json").rules == rules.rules


def check_regression(table):
    is_first = np.array(table["class"].to_pylist()) == "1st"
    fare = np.random.default_rng(0).normal(20 + 60 * is_first, 20)  # class explains about half the variance
    fares = table.append_column("fare", pa.array(fare))
    pyarrow.parquet.write_table(fares, "fares.parquet")
    rules = rapidrules.DecisionSetRegressor().fit(fares, "fare").ruleset_
    assert rules.evaluate(fares).r2 > 0.4, rules
    assert command("fit", "fares.parquet", "--target=fare").strip() == str(rules).strip()


def check_files(csv, table, rules):
    write_excel(table, "people.xlsx")
    Path("parts").mkdir()
    pyarrow.parquet.write_table(table[:1000], "parts/1.parquet")
    pyarrow.parquet.write_table(table[1000:], "parts/2.parquet")
    assert rapidrules.read_table("people.xlsx").equals(table)
    assert command("fit", "parts", "--target=survived").strip() == str(rules).strip()
    for data in ("people.xlsx", "parts"):
        figures = json.loads(command("evaluate", "auto.json", data, "--json"))
        assert figures["accuracy"] == rules.evaluate(table).accuracy
    command("predict", "auto.json", csv, "--reasons", "--out=scores.parquet")
    assert pyarrow.parquet.read_table("scores.parquet")["reason"].to_pylist() == (
        rules.explain(table)["reason"].to_pylist()
    )


def check_exports(csv, table, rules):
    for form, document in {"text": str(rules), "sql": rules.to_sql(), "pmml": rules.to_pmml()}.items():
        assert command("export", "auto.json", f"--to={form}").strip() == document.strip()
    assert all("CASE" in rules.to_sql(dialect) for dialect in DIALECTS)
    assert ElementTree.fromstring(rules.to_pmml()).tag.endswith("PMML")
    first = "SELECT '1st' AS class, 'female' AS sex, 'adult' AS age"
    answer = sqlite3.connect(":memory:").execute(f"SELECT {rules.to_sql('sqlite')} FROM ({first})")
    assert answer.fetchone() == ("yes",)
    command("report", "auto.json", csv, "--out=report.html")
    assert "female" in Path("report.html").read_text("utf-8")
    assert "female" in rules.report(table)
    rules.plot("rules.png")
    assert Path("rules.png").read_bytes().startswith(b"\x89PNG")


def main(csv):
    warnings.simplefilter("error", UserWarning)
    assert not any(map(find_spec, ("pandas", "polars", "pyspark"))), "this install has extras"
    table = rapidrules.read_table(csv)
    check_learners(csv, table)
    check_regression(table)
    rules = rapidrules.RuleSet.load("auto.json")
    check_files(csv, table, rules)
    check_exports(csv, table, rules)
    print(f"All is well in {Path(rapidrules.__file__).parent}")


if __name__ == "__main__":
    main(sys.argv[1])
