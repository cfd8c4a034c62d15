import numpy as np
import pytest

from rapidrules import DecisionSetClassifier, RulesError
from rapidrules.fitting import fit_and_estimate
from rapidrules.preparing import Prepared
from rapidrules.run import Run
from rapidrules.settings import DecisionSetSettings
from rapidrules.tables.training import training_table

X = np.random.default_rng(0).random((600, 3))


def test_stopping_the_fit_on_all_rows_keeps_the_model_that_was_measured():
    run, stages = Run(), []

    def interrupt_the_second_fit(stage, *_):
        if stage.startswith("Searching") and any(earlier.startswith("Fitting") for earlier in stages):
            run.interrupted.set()
        stages.append(stage)

    run.progress = interrupt_the_second_fit
    fitted, estimate = fit_and_estimate(
        Prepared(training_table(X, X[:, 0] > 0.6), 0), DecisionSetSettings(), run
    )
    assert fitted.model.cut_short
    assert fitted.model.n_conditions == 1
    assert estimate.accuracy > 0.95


def test_a_fit_stopped_at_once_says_that_this_is_why_it_has_no_rules():
    assert "stopped" in DecisionSetClassifier(time_limit=0).fit(X, X[:, 0] > 0.6).ruleset_.notes[0]


def test_a_single_group_is_refused():
    with pytest.raises(RulesError, match="one group"):
        DecisionSetClassifier().fit(X, X[:, 0] > 0.6, groups=np.zeros(600))
