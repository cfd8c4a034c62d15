import numpy as np

from tests.made_up import random_columns, random_labels


def test_the_order_of_the_columns_changes_no_rule(estimator):
    rng = np.random.default_rng(1)
    columns = random_columns(rng, 400) | {"other": rng.normal(size=400)}
    labels = random_labels(rng, columns)
    rules = estimator.fit(columns, labels).ruleset_.rules
    assert rules
    assert estimator.fit(dict(reversed(columns.items())), labels).ruleset_.rules == rules
