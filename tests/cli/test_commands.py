import csv
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from rapidrules import RuleSet
from rapidrules.cli import main
from rapidrules.cli.signals import stopping_gently
from rapidrules.cli.terminal import showing_progress
from tests.formats.models import CHURN, ROWS

FIT = "fit train.csv --target y --learner rapid --n-trials 5"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RuleSet(CHURN).save("churn.json")
    with open("churn.csv", "w", newline="") as file:
        csv.writer(file).writerows([ROWS, *zip(*ROWS.values(), strict=True)])
    rows = [f"{'abcd'[row % 4]},{row // 4},{int(row % 4 == 0)}" for row in range(400)]
    Path("train.csv").write_text("\n".join(["colour,size,y", *rows]))


@pytest.fixture
def run(capfd):
    return lambda line: (main(line.split()), *capfd.readouterr())


@pytest.fixture
def ctrl_c():
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, inherited)


def test_fit_prints_only_the_rules_and_saves_the_same(run):
    code, out, err = run(f"{FIT} --out m.json --pos-label 0")
    rules = RuleSet.load("m.json")
    assert (code, out, rules.pos_label) == (0, f"{rules}\n", 0)
    assert "Read 400 rows, in 2 classes" in err
    assert "Held-back accuracy: 100.0%" in err
    assert "baseline" in err


def test_ctrl_c_during_a_fit_still_prints_and_saves_a_model(run, ctrl_c, monkeypatch):
    from rapidrules import fitting

    def interrupted_fit(*arguments, fit=fitting.fit_and_estimate):
        ctrl_c()
        return fit(*arguments)

    monkeypatch.setattr(fitting, "fit_and_estimate", interrupted_fit)
    code, out, _ = run(f"{FIT} --out m.json")
    assert (code, out[:12], RuleSet.load("m.json").cut_short) == (0, "-- Cut short", True)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "--target is missing. The column to predict."),
        ("--target y --at-alert-rate 0.1", "--at-alert-rate is for --objective 'recall'"),
        ("--target y --objective recall", "one of --at-precision and --at-alert-rate"),
        ("--target y --size max_rules", "--size must be one of 'small', 'medium', 'large', not 'max_rules'"),
    ],
)
def test_a_mistake_is_named_as_it_is_typed(run, options, said):
    code, out, err = run(f"fit train.csv {options}")
    assert (code > 0, out, said in err) == (True, "", True)


def test_fit_warns_of_rules_that_do_not_beat_the_baseline(run):
    Path("wrong.txt").write_text("if colour = 'b' then 1")
    assert "no better than the baseline" not in run("fit train.csv --target y")[2]
    assert "no better than the baseline" in run("fit train.csv --target y --keep wrong.txt --max-rules 1")[2]


def test_a_second_ctrl_c_aborts(ctrl_c):
    with stopping_gently(interrupted := threading.Event()):
        ctrl_c()
        assert interrupted.is_set()
        with pytest.raises(KeyboardInterrupt):
            ctrl_c()


@pytest.mark.parametrize("terminal", [False, True])
def test_off_a_terminal_progress_shows_only_compiling(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with showing_progress() as progress:
        for stage in ("Compiling", "Compiling", "Tuning [/b]"):
            progress(stage, 1, 2)
    err = capsys.readouterr().err
    assert "Tuning [/b]" in err if terminal else err == "Compiling\n"


def test_predict_writes_csv_and_says_whose_probability_it_is(run):
    code, out, err = run("predict churn.json churn.csv")
    rows = list(csv.reader(out.splitlines()))
    assert rows[:2] == [["prediction", "probability", "rule"], ["yes", "0.75", "1"]]
    assert [row[2] for row in rows[1:]] == list("123001")
    assert (code, err) == (0, "The probability is that of 'yes'.\n")
    assert run("predict churn.json churn.csv --out p.csv")[1] == ""
    assert Path("p.csv").read_text() == out


def test_a_warning_is_one_plain_line(run):
    Path("new.csv").write_text("contract,tenure,charges\nMONTHLY,1,1\n")
    warning, _ = run("predict churn.json new.csv")[2].splitlines()
    assert warning.startswith("warning: ")
    assert "MONTHLY" in warning


def test_evaluate_prints_figures_as_text_or_json(run):
    assert "0.6667" in run("evaluate churn.json churn.csv")[1]
    figures = json.loads(run("evaluate churn.json churn.csv --json")[1])
    assert (figures["accuracy"], figures["by_rule"][0]["decided"]) == (4 / 6, 2)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("fitt", "fitt"),
        ("fit train.csv", "--target"),
        ("fit absent.csv --target y", "absent.csv"),
        ("fit train.csv --target \x1b[31m", r"\x1b[31m"),
        ("fit absent.csv --target y --max-length many", "--max-length must be a whole number"),
        ("fit absent.csv --target y --learner best", "no learner 'best'"),
        ("fit absent.csv --target y --out no/m.json", "folder does not exist"),
        (f"{FIT} --out ./train.csv", "also an input"),
        ("predict churn.json churn.csv --out churn.json", "also an input"),
        ("predict churn.csv churn.json", "not a model"),
        ("predict churn.json train.csv", "contract"),
        ("evaluate churn.json churn.csv --target absent", "absent"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(run, line, complaint):
    code, out, err = run(line)
    assert (code != 0, out, err.count("\n")) == (True, "", 1)
    assert complaint in err


def test_a_closed_pipe_is_one_line():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "rapidrules", "predict", "churn.json", "-"]
    rows = Path("churn.csv").read_text()
    done = subprocess.run(command, input=rows, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (done.returncode, done.stderr.count("\n")) == (141, 1)


@pytest.mark.parametrize(
    ("line", "slow"),
    [
        ("--help", {"numpy", "pyarrow", "markdown_it"}),
        ("fit --help", {"numpy", "pyarrow", "markdown_it"}),
        ("predict churn.json churn.csv", {"numba", "sklearn", "pandas", "rich"}),
    ],
)
def test_quick_commands_leave_slow_imports_alone(line, slow):
    script = "import sys; from rapidrules.cli import main; assert main() == 0; print(*sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", script, *line.split()], text=True)
    assert not slow & set(out.splitlines()[-1].split())


def test_predict_keeps_columns_beside_the_reasons_and_overwrites_none(run):
    Path("new.csv").write_text("rule,contract,tenure,charges\n=1+1,monthly,4,1\n-1,yearly,9,1\n")
    assert list(
        csv.reader(run("predict churn.json new.csv --reasons --keep rule,tenure")[1].splitlines())
    ) == [
        ["rule", "tenure", "prediction", "probability", "rule_2", "reason", "also_fired"],
        ["'=1+1", "4", "yes", "0.75", "1", "contract = 'monthly' and tenure <= 6 (is 4)", "3"],
        ["-1", "9", "no", "0.2", "0", "no rule fired", ""],
    ]
    assert "Did you mean 'tenure'" in run("predict churn.json new.csv --keep tenur")[2]


def test_report_writes_a_page_but_never_over_its_input(run):
    assert run("report churn.json churn.csv --out report.html --by contract")[0] == 0
    assert "tenure &lt;= 6" in Path("report.html").read_text()
    assert "also an input" in run("report churn.json churn.csv --out churn.csv")[2]


def test_fit_advises_only_what_it_accepts_and_says_that_no_rule_uses_the_weights(tmp_path, capsys):
    rows = (f"{at % 100},{1 + at % 7},{'c' if at % 37 == 0 else 'ab'[at % 100 > 50]}" for at in range(2000))
    (tmp_path / "t.csv").write_text("\n".join(["x,amount,y", *rows]))
    assert main(["fit", str(tmp_path / "t.csv"), "--target", "y", "--weight", "amount"]) == 0
    said = capsys.readouterr().err
    assert "No rule will use 'amount'" in said
    assert "try --objective balanced. To rank" in said
