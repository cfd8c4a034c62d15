import csv
import sys

import pytest

from benchmarks.grid.__main__ import main
from benchmarks.grid.cells import AXES, Cell, choose_cells
from benchmarks.grid.inputs import INPUTS, make_table
from benchmarks.grid.interfaces import IN_MEMORY
from benchmarks.grid.measuring import Bench, Result, cpu_seconds
from benchmarks.grid.summary import gaps, ratios, summarise

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")


def result(seconds, conversion=0.0, **changes):
    return Result(Cell("tall", 1, "arrow", "predict", 1)._replace(**changes), 1000, seconds, conversion, 7.0)


def test_the_default_run_has_every_value_of_every_axis_and_something_to_compare_it_with():
    cells = choose_cells({}, full=False)
    for axis, values in AXES.items():
        assert {getattr(cell, axis) for cell in cells} == set(values)
    for cell in cells:
        assert cell._replace(interface="arrow", threads=1) in cells
        assert cell._replace(interface="arrow", scale=1, threads=1) in cells
    assert set(cells) < set(choose_cells({}, full=True))


def test_filters_narrow_each_axis():
    filters = {"input": ["wide"], "operation": ["fit_ids"], "interface": ["csv"], "scale": [10]}
    assert choose_cells(filters, full=True) == [Cell("wide", 10, "csv", "fit_ids", n) for n in (1, 2)]
    with pytest.raises(SystemExit):
        main([f"--{axis}={values[0]}" for axis, values in filters.items()])


def test_inputs_are_seeded_and_have_their_shapes():
    table = make_table(INPUTS["many_class"], 2000)
    assert table.equals(make_table(INPUTS["many_class"], 2000))
    assert (table.shape, len(table["label"].unique())) == ((2000, 12), 20)


def test_a_gap_leaves_out_conversion_noise_and_other_work():
    results = [
        result(0.1),
        result(0.5, 0.2, interface="numpy"),
        result(0.9, 0.85, interface="pandas_object"),
        result(2.3, 2.0, interface="csv"),
        result(0.01, operation="evaluate"),
    ]
    assert [(gap, own.cell.interface) for gap, own, _ in gaps(results)] == [(pytest.approx(3), "numpy")]


def test_growth_and_the_second_thread_compare_cells_that_differ_in_nothing_else():
    results = [
        result(0.2),
        result(3.0, scale=10),
        result(2.0, scale=10, threads=2),
        result(9, input="wide", scale=10),
    ]
    assert [ratio for ratio, *_ in ratios(results, "scale", 10)] == [pytest.approx(15)]
    lines = summarise(results).splitlines()
    assert {"| predict | 0.20 / 7 |", "| predict | 1.50 | 1.50 |"} <= set(lines)
    assert "| predict | tall | arrow | 0.20 | 3.00 | 15.0 |" in lines


def test_every_interface_does_the_same_work(tmp_path):
    bench = Bench(tmp_path, cpu_seconds)
    tasks = [bench.task(Cell("weighted", 1, interface, "fit", 1), 400) for interface in IN_MEMORY]
    (text,) = {repr(task.call()().ruleset_) for task in tasks}
    assert "x1 = 'kind 1'" in text


@on_linux
def test_a_run_writes_a_line_for_each_cell_and_a_summary(tmp_path, capsys):
    options = "--input weighted --operation explain --interface arrow numpy parquet --scale 1 --threads 1"
    main([*options.split(), "--full", "--shrink=10", "--cpu-time", f"--out={tmp_path / 'grid.csv'}"])
    rows = list(csv.DictReader((tmp_path / "grid.csv").read_text().splitlines()))
    assert [(row["interface"], row["rows"]) for row in rows] == [
        (name, "500") for name in ("arrow", "numpy", "parquet")
    ]
    assert all(float(row["seconds"]) > 0 and float(row["conversion_seconds"]) > 0 for row in rows)
    assert float(rows[2]["mb"]) > 20  # a whole process
    assert "| operation | weighted (500 rows) |" in capsys.readouterr().out
