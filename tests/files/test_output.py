import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rapidrules import read_table
from rapidrules.errors import RulesError
from rapidrules.files.output import write_batches
from rapidrules.rules.table import Categories
from rapidrules.tables.results import to_frame

COLUMNS = {
    "c": Categories(np.array([1, -1], np.int32), ("a", 'b,"')),
    "p": np.array([0.5, 1]),
    "n": [3, None],
}
EXPECTED = {"c": ['b,"', None], "p": [0.5, 1], "n": [3, None]}


def test_a_frame_is_of_the_callers_library():
    assert to_frame(COLUMNS, pl.DataFrame()).to_dict(as_series=False) == EXPECTED
    assert to_frame(COLUMNS, pa.table({})).to_pydict() == EXPECTED
    assert to_frame(COLUMNS, pd.DataFrame(index=[7, 7])).index.tolist() == [7, 7]
    assert isinstance(to_frame(COLUMNS, np.ones((2, 1))), pd.DataFrame)


@pytest.mark.parametrize("ending", [".csv", ".csv.gz", ".parquet"])
def test_a_written_file_reads_back(tmp_path, ending):
    write_batches([COLUMNS], tmp_path / f"out{ending}")
    assert read_table(tmp_path / f"out{ending}").to_pydict() == EXPECTED


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(RulesError, match=r"\.parquet"):
        write_batches([COLUMNS], tmp_path / "out.xlsx")


def test_formulas_are_neutralised_and_numbers_are_not(capsys):
    write_batches([{"=a": ["=1+1", "-1", "@x", "-"], "b": np.array([-1, 0, 1, 2])}], None)
    assert capsys.readouterr().out == "'=a,b\n'=1+1,-1\n-1,0\n'@x,1\n-,2\n"


def test_a_terminal_gets_no_control_characters(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_batches([{"a": ["\x1b[2J"]}], None)
    assert capsys.readouterr().out == "a\n\\x1b[2J\n"
