import json
import signal
import sys
import time
from functools import partial
from subprocess import PIPE, Popen

import pyarrow.csv
import pyarrow.parquet
import pytest

from rapidrules import RuleSet
from rapidrules.cli import main
from rapidrules.files import file_sets
from tests.engines.test_fitting import few_values, many_values


@pytest.fixture(
    params=[("csv", pyarrow.csv.write_csv), ("parquet", pyarrow.parquet.write_table)], ids=lambda p: p[0]
)
def folder_of(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()

    def write(table):
        for part, start in enumerate(range(0, len(table), len(table) // 3)):
            request.param[1](table.slice(start, len(table) // 3), f"data/{part}.{request.param[0]}")

    return write


@pytest.fixture
def run(capfd, monkeypatch):
    def run(line, large):
        monkeypatch.setattr(file_sets.FileSet, "is_small", lambda _: not large)
        assert main(line.split()) == 0
        return capfd.readouterr()

    return run


def test_files_too_large_for_memory_give_the_same_rules(folder_of, run):
    folder_of(few_values())
    large, small = (run("fit data --target y --weight w --row-budget 1500", own) for own in (True, False))
    assert large.out == small.out
    assert set(large.err.splitlines()) >= set(small.err.splitlines())
    assert large.err.count("over the data") == 3  # the first two show that `id` never repeats


def test_a_sample_of_files_is_counted_on_all_of_them(folder_of, run):
    folder_of(many_values())
    assert "Pass 3 " in run("fit data --target y --row-budget 3000 --out m.json", True).err
    large, small = (json.loads(run("evaluate m.json data --json", own).out) for own in (True, False))
    assert large["by_rule"] == small["by_rule"]
    assert [rule.support for rule in RuleSet.load("m.json").rules] == [
        own["support"] for own in small["by_rule"][:-1]
    ]
    run("report m.json data --by x1 --out r.html", True)


def test_ctrl_c_stops_a_long_query_at_once():
    script = """
from rapidrules.files.database import connected, interruptibly
with connected() as database:
    endless = database.sql("SELECT max(hash(a.range * b.range)) FROM range(10000000) a, range(10000000) b")
    interruptibly(lambda: print(flush=True) or endless.to_arrow_table())
"""
    restore = partial(signal.signal, signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with Popen([sys.executable, "-c", script], stdout=PIPE, stderr=PIPE, preexec_fn=restore) as child:
        child.stdout.readline()
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        try:
            assert child.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            child.kill()
