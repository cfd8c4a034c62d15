import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from rapidrules import RuleSet
from rapidrules.cli import main
from rapidrules.files import blocks, delimited, file_sets, parquet, tidying
from rapidrules.tables import oddities

SMALL = [
    (file_sets, "SMALL_BYTES", 0),
    (file_sets, "SMALL_CELLS", 0),
    (blocks, "BLOCK_BYTES", 4000),
    (delimited, "TAIL_BYTES", 100),
    (tidying, "OPENING_ROWS", 20),
    (parquet, "BATCH_ROWS", 300),
]
N_ROWS = 1000
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def _folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for module, name, value in SMALL:
        monkeypatch.setattr(module, name, value)
    for name in ("in", "out"):
        os.mkdir(name)
    save_model("if n > 5 and c = 'a' then 'yes'", n=["1", "9"], c=["b", "a"])


def save_model(rule, **columns):
    table = {name: cells * 10 for name, cells in columns.items()}
    RuleSet.from_text(f"{rule}\notherwise 'no'", table, ["no", "yes"] * 10).save("model.json")


def write_parts(ending, n_rows=N_ROWS):
    for part in range(3):
        ids = range(part * n_rows, (part + 1) * n_rows)
        table = pa.table({"id": ids, "n": [at % 10 for at in ids], "c": ["ab"[at % 2] for at in ids]})
        path = f"in/part-{part + 9}{ending}"
        if ending == ".parquet":
            pq.write_table(table, path)
        else:
            with pa.output_stream(path) as file:
                pyarrow.csv.write_csv(table, file)


@pytest.mark.parametrize("source", [".csv", ".parquet"])
@pytest.mark.parametrize("out", ["-", "out/a.csv", "out/a.csv.gz", "out/a.parquet"])
def test_each_row_of_a_folder_is_scored_in_order(source, out, capsysbinary):
    write_parts(source)
    assert main(["predict", "model.json", "in", "--out", out, "--keep", "id", "--reasons"]) == 0
    read = pq.read_table if out.endswith(".parquet") else pyarrow.csv.read_csv
    found = read(pa.BufferReader(capsysbinary.readouterr().out) if out == "-" else out).to_pydict()
    assert list(map(int, found["id"])) == list(range(3 * N_ROWS))
    assert found["prediction"] == ["yes" if at % 10 in (6, 8) else "no" for at in range(3 * N_ROWS)]
    assert found["reason"][-2] == "n > 5 (is 8) and c = 'a'"


def test_warnings_come_once_with_counts_over_all_batches(capsys):
    for name in "ab":
        Path(f"in/{name}.csv").write_text("n,c\n" + "1,a\nlots,z\n7,z\n7,q\n" * 500)
    assert main(["predict", "model.json", "in/a.csv", "in/b.csv"]) == 0
    assert [line for line in capsys.readouterr().err.splitlines() if line.startswith("warning")] == [
        "warning: Column 'n' is not a number in 1,000 rows, read as missing: 'lots'.",
        "warning: Column 'c' has 3,000 rows with a category never seen in training: "
        "'z' (2,000 rows), 'q' (1,000 rows).",
    ]


def test_rows_are_still_counted_when_there_are_too_many_values_to_remember(capsys, monkeypatch):
    monkeypatch.setattr(oddities, "MOST_VALUES", 10)
    Path("in/a.csv").write_text("n,c\n" + "".join(f"1,z\n1,id{at}\n" for at in range(2000)))
    assert main(["predict", "model.json", "in"]) == 0
    said = capsys.readouterr().err
    assert "4,000 rows with a category never seen in training: 'z' (2,000 rows)" in said
    assert " and at least " in said


DATES = "if v >= '2024-02-01' then 'yes'"


@pytest.mark.parametrize(
    ("rule", "trained", "cells", "expected"),
    [
        (DATES, ["2024-01-01", "2024-03-01"], ["25/01/2024", "01/03/2024"], ["no", "yes"]),
        (DATES, ["01/13/2024", "03/13/2024"], ["01/03/2024", "03/01/2024"], ["no", "yes"]),
        (DATES, ["01/13/2024", "03/13/2024"], ["01/03/2024", "25/01/2024"], "read as month first"),
        (DATES, ["2024-01-01", "2024-03-01"], ["25/01/2024", "01/25/2024"], "read as day first"),
        ("if v > 5 then 'yes'", ["1", "9"], ["7,5", "1,200"], ["yes", "no"]),
        ("if v > 5 then 'yes'", ["1", "9"], ["1,000.5", "1,200"], ["yes", "yes"]),
        ("if v > 5 then 'yes'", ["1", "9"], ["1.200", "7,5"], "read as decimal point"),
        ("if v > 5 then 'yes'", ["1", "9"], ["1.200", "1,200"], "may mark decimals or thousands"),
    ],
)
def test_a_column_is_read_by_one_convention_in_every_batch(rule, trained, cells, expected, capsys):
    save_model(rule, v=trained)
    for at, cell in enumerate(cells):
        Path(f"in/{at}.csv").write_text(f"id;v\n1;{cell}\n")
    code = main(["predict", "model.json", "in"])
    out, err = capsys.readouterr()
    if isinstance(expected, str):
        assert (code, expected in err) == (1, True)
    else:
        assert [line.split(",")[0] for line in out.splitlines()[1:]] == expected


@pytest.mark.parametrize("data", ["in", "in/*.csv"])
@pytest.mark.parametrize("out", ["in/part-9.csv", "in/new.csv"])
def test_the_output_is_never_among_the_inputs(data, out, capsys):
    write_parts(".csv", 5)
    before = {path: path.read_bytes() for path in Path("in").iterdir()}
    assert main(["predict", "model.json", data, "--out", out]) == 1
    assert "input" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path("in").iterdir()} == before


def start(out, first="", stdout=None):
    lines = ["import sys", "from rapidrules.cli import main"]
    for module, name, value in SMALL:
        lines.append(f"import {module.__name__} as module; module.{name} = {value}")
    script = "\n".join([*lines, first, "sys.exit(main())"])
    command = [sys.executable, "-c", script, "predict", "model.json", "in", "--keep", "id", "--out", out]
    environment = os.environ | {"TMPDIR": os.path.abspath("out")}
    return subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment)


def assert_fails_cleanly(process, code, words):
    said = process.communicate(timeout=60)[1].splitlines()
    assert len(said) == 1, said
    assert words in said[0]
    assert (process.returncode, os.listdir("out")) == (code, [])


@pytest.mark.parametrize(
    ("ending", "damage", "words"),
    [
        (".parquet", lambda data: data[:-20], "it is damaged"),
        (".parquet", lambda data: data[:4] + b"\xff" * 200 + data[204:], "it is damaged"),
        (".csv.gz", lambda data: data[:-200], "it is damaged"),
        (".csv.gz", lambda data: gzip.compress(gzip.decompress(data))[:-8] + bytes(8), "it is damaged"),
        (".csv", lambda data: data + b"1,2,3,4\n", "line 1,002 has 4 cells"),
    ],
    ids=["footer", "page", "gzip cut short", "gzip checksum", "csv"],
)
def test_a_damaged_file_among_many_is_named_and_nothing_is_written(ending, damage, words):
    write_parts(ending)
    path = Path(f"in/part-10{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert_fails_cleanly(start("out/a.parquet"), 1, f"{path}: {words}")


@posix
@pytest.mark.parametrize("out", ["out/a.csv", "out/a.csv.gz", "out/a.parquet"])
def test_a_full_disk_leaves_nothing(out):
    write_parts(".csv")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    assert_fails_cleanly(start(out, limit), 1, f"cannot write {out!r}: file too large")


# It says when, since buffers may keep the output's first bytes off the disk until the end.
SLOW_AND_ANNOUNCED = """
import itertools, signal
from rapidrules import RuleSet
from rapidrules.files import blocks, parquet
signal.signal(signal.SIGINT, signal.default_int_handler)
blocks.BLOCK_BYTES, parquet.BATCH_ROWS = 100, 5

def decisions(rules, deciding, usual=RuleSet.decisions, batches=itertools.count()):
    if next(batches) == 50:
        print("in mid-stream", flush=True)
    return usual(rules, deciding)

RuleSet.decisions = decisions
"""


@posix
@pytest.mark.parametrize(
    ("name", "source", "out", "words"),
    [
        ("SIGINT", ".csv", "out/a.parquet", "interrupted"),
        ("SIGTERM", ".csv", "out/a.csv.gz", "stopped by SIGTERM"),
        ("SIGTERM", ".parquet", "out/a.csv", "stopped by SIGTERM"),
    ],
)
def test_a_signal_in_mid_stream_leaves_nothing(name, source, out, words):
    write_parts(source, 20_000)
    process = start(out, SLOW_AND_ANNOUNCED, subprocess.PIPE)
    assert process.stdout.readline() == "in mid-stream\n"
    assert os.listdir("out")
    process.send_signal(getattr(signal, name))
    assert_fails_cleanly(process, 128 + getattr(signal, name), words)


@pytest.mark.parametrize("source", [".csv", ".parquet"])
def test_streaming_imports_no_heavy_library(source):
    write_parts(source)
    heavy = "{'numba', 'sklearn', 'pandas', 'duckdb'}"
    check = f"import atexit; atexit.register(lambda: print({heavy} & sys.modules.keys()))"
    process = start("out/a.parquet", check, subprocess.PIPE)
    assert (process.communicate()[0], process.returncode) == ("set()\n", 0)
