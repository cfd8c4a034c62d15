"""The benchmark commands, on small tables."""

import shutil

import numpy as np
import pandas as pd
import pytest

from benchmarks import compare, paper_tasks, rapid
from benchmarks.peers import c50
from benchmarks.startup import EXAMPLE
from benchmarks.tables import folds


def test_compare_appends_rows_and_skips_a_missing_peer(tmp_path, monkeypatch, capsys):
    (tmp_path / "tables").mkdir()
    shutil.copy(EXAMPLE, tmp_path / "tables")
    monkeypatch.setattr(c50, "RSCRIPT", str(tmp_path / "absent"))
    out = str(tmp_path / "results.csv")
    for options in ["--learners", "c50,cart"], ["--learners", "rapid", "--memory"]:
        compare.main([str(tmp_path / "tables"), "--out", out, *options])
    assert "skipping c50" in capsys.readouterr().err
    results = pd.read_csv(out)
    assert results.learner.tolist() == ["cart", "rapid"]
    assert results.accuracy.between(70, 80).all()  # the majority is 67.7%, and the best possible 79.1%
    assert 0 <= results.extra_mb[1] < results.peak_mb[1]
    compare.main(["--summarise", out, "--reference", "cart"])
    assert "Against cart" in capsys.readouterr().out


def test_an_unknown_table_is_named(tmp_path):
    with pytest.raises(SystemExit, match="no table absent"):
        compare.main([str(tmp_path), "--tables", "absent"])


@pytest.mark.parametrize(("rows", "expected"), [(11_999, 5), (12_000, 1)])
def test_a_big_table_gets_one_fold(rows, expected):
    assert len(list(folds(pd.DataFrame({"x": range(rows)}), pd.Series(np.arange(rows) % 2)))) == expected


def test_the_census_task_is_seven_category_columns(shared_data):
    split = paper_tasks.census_split(shared_data, rows=5000)
    assert split.X_train.shape == (5000, 7)
    assert (split.X_train.dtypes == "category").all()
    assert split.X_train.age.nunique() == 7
    assert split.X_test.index.is_unique


def test_rapid_is_timed_beside_boosting(shared_data, capsys):
    rapid.main([str(shared_data), "--figures", "suite", "--tables", "iris"])
    assert "boosting_seconds" in capsys.readouterr().out
