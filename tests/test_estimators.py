"""scikit-learn's own checks, with nothing excused."""

import pytest
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from rapidrules import DecisionSetRegressor


@pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")
def test_every_scikit_learn_check_runs_and_passes(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    not_passed = [
        f"{result['check_name']} {result['status']}: {result['exception']!r}"
        for result in results
        if result["status"] != "passed"
    ]
    assert not not_passed, "\n".join(not_passed)
    assert "check_sample_weight_equivalence_on_dense_data" in {result["check_name"] for result in results}


@pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")
def test_the_regressor_passes_them_too():
    test_every_scikit_learn_check_runs_and_passes(DecisionSetRegressor())
    test_no_tag_turns_a_check_off(DecisionSetRegressor())


def test_no_tag_turns_a_check_off(estimator):
    tags = get_tags(estimator)
    assert not (tags.classifier_tags or tags.regressor_tags).poor_score
    assert not tags.non_deterministic
    assert not tags.no_validation


def test_score_takes_the_target_by_name_as_fit_does(estimator):
    table = {"x": [0, 1] * 50, "y": ["no", "yes"] * 45 + ["yes", "no"] * 5}
    assert estimator.fit(table, "y").score(table, "y") == 0.9
