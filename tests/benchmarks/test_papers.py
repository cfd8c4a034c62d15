"""The command that reproduces the papers' tables, at a tiny size."""

import pandas as pd

from benchmarks.papers import markdown
from benchmarks.papers.__main__ import main
from benchmarks.papers.models import Peer
from benchmarks.papers.study import Study
from benchmarks.papers.tasks import CENSUS, TITANIC, Splits


def test_ours_is_printed_beside_the_published_figure(shared_data, capsys):
    main([str(shared_data), "--figures", "table4,figure3", "--seeds", "2"])
    printed = capsys.readouterr().out
    assert "| ratio | support 10% | support 20% |" in printed
    assert "<br>*1.51 ± 0.08*" in printed


def test_a_spent_budget_runs_one_seed_and_no_larger_census(shared_data):
    study = Study(Splits(shared_data, census_rows=20_000), seeds=10, budget=1e-9, threads=1)
    runs = study.runs(Peer("DT"), TITANIC)
    assert len(runs) == 1
    assert study.runs(Peer("DT"), TITANIC) is runs
    assert markdown.shown(study.runs_if_quick(Peer("DT"), CENSUS), "seconds").startswith("not run: predicted")


def test_a_ratio_counts_only_the_seeds_that_both_sides_ran():
    assert markdown.spread(pd.Series([2.0, 6.0, 9.0]) / pd.Series([1.0, 2.0]), 1) == "2.5 ± 0.7 (2)"
