from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from rapidrules import DecisionSetClassifier
from rapidrules.fitting import fit_rules
from rapidrules.preparing import Prepared
from rapidrules.rules.recounting import Whole
from rapidrules.rules.tally import tally_training_rows
from rapidrules.run import Run
from rapidrules.settings import DecisionSetSettings
from rapidrules.tables.training import training_table

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")

X, Z, NOISE = np.random.default_rng(0).random((3, 6000))


@pytest.mark.parametrize("held", [pa.table, duckdb.from_arrow])
@pytest.mark.parametrize("goal", [{"at_alert_rate": 0.1}, {"at_precision": 0.8}])
def test_an_operating_point_found_on_a_sample_holds_on_all_the_rows(goal, held):
    y = 1 * (X * Z + NOISE / 3 > 0.65)
    table = pa.table({"x": X, "z": Z, "y": y})
    for seed in range(8):
        model = DecisionSetClassifier(objective="recall", row_budget=500, random_state=seed, **goal)
        alerts = model.fit(held(table), "y").predict(table) == 1
        assert 0.07 < alerts.mean() <= goal.get("at_alert_rate", 1)
        assert y[alerts].mean() >= goal.get("at_precision", 0)


@pytest.mark.parametrize(
    ("keep", "columns", "note"),
    [(None, ["x"], "Rules were dropped"), ("if z > 0.9 then 1", ["z"], "kept rules alone")],
)
def test_what_a_sample_cannot_show_is_settled_by_the_exact_counts(keep, columns, note):
    sample, whole = (training_table({"x": X, "z": Z}, 1 * y) for y in ((X > 0.8) | (Z > 0.9), X > 0.8))
    settings = DecisionSetSettings(objective="recall", at_precision=0.9, keep=keep)
    prepared = Prepared(sample, 0, Whole("sample", len(X), partial(tally_training_rows, whole)))
    model = fit_rules(prepared, settings, Run()).model
    assert [condition.column for rule in model.rules for condition in rule.conditions] == columns
    assert any(note in own for own in model.notes)


def test_few_cases_do_not_give_many_rules_that_are_precise_by_luck():
    rng = np.random.default_rng(1)
    table = rng.random((60_000, 8))
    odds = np.exp(6 * table[:, 0] * table[:, 1] + 3 * (table[:, 2] > 0.7) + 1.5 * table[:, 3] - 7.8)
    y = rng.random(len(table)) < odds / (1 + odds)
    model = DecisionSetClassifier(objective="recall", at_precision=0.6)
    parts = np.arange(30_000).reshape(10, -1)
    alerts = [model.fit(table[part], y[part]).predict(table) for part in parts]
    assert np.concatenate([y[own] for own in alerts]).mean() > 0.55
