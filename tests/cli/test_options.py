from dataclasses import dataclass

import pytest
from cyclopts import App

from rapidrules.cli.options import settings_from, with_settings_options
from rapidrules.errors import RulesError
from rapidrules.settings import LEARNERS, Settings, setting


@dataclass(kw_only=True, eq=False, repr=False)
class OtherSettings(Settings):
    batch_size: int | None = setting(100, "Rows in a batch.", low=1)


def parse(line):
    @with_settings_options
    def command(**options):
        return settings_from(options)

    return App(default_command=command, result_action="return_value")(line, exit_on_error=False)


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("--learner rapid --n-trials 5", "n_trials", 5),
        ("--learner rapid --no-polish", "polish", False),
        ("--learner rapid --lambdas 1,1,1,1,1,1,0.5", "lambdas", [1, 1, 1, 1, 1, 1, 0.5]),
        ("--learner rapid --lambdas tune", "lambdas", "tune"),
        ("--ignore a,b --ignore 3", "ignore", ["a", "b", "3"]),
        ("""--ignore '"a,b", c'""", "ignore", ["a,b", "c"]),
        ("--pos-label -1", "pos_label", "-1"),
        ("--pos-label none", "pos_label", "none"),
        ("--n-jobs -1", "n_jobs", -1),
        ("--time-limit 1.5", "time_limit", 1.5),
    ],
)
def test_an_option_is_read_by_the_type_of_its_setting(line, name, value):
    assert getattr(parse(line), name) == value


def test_a_new_learner_brings_its_options_and_only_it_takes_them(monkeypatch):
    monkeypatch.setitem(LEARNERS, "other", OtherSettings)
    assert parse("--learner other --batch-size none").batch_size is None
    with pytest.raises(RulesError, match=r"rapid has no option --batch-size.*--learner imli or other"):
        parse("--learner rapid --batch-size 5")
