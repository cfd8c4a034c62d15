from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rapidrules import DecisionSetClassifier, DecisionSetRegressor, RulesError, RuleSet
from rapidrules.engines import adapters
from rapidrules.rules import sampling
from rapidrules.rules.conditions import Range
from rapidrules.rules.recounting import Whole
from rapidrules.rules.sampling import class_rates
from rapidrules.rules.settling import Policy
from rapidrules.tallying import tally_of
from tests.formats.models import CHURN

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")


def few_values(n_rows=6000):
    rng = np.random.default_rng(0)
    colour = rng.choice(
        ["red", " red", "green", "blue", "?", "rare"], n_rows, p=[0.2, 0.1, 0.3, 0.3, 0.0995, 0.0005]
    )
    level = rng.choice([0.5, 1.5, 2.5, np.nan], n_rows)
    y = ((np.char.strip(colour) == "red") & (level > 1)) ^ (rng.random(n_rows) < 0.1)
    columns = {
        "id": [f"row {n}" for n in range(n_rows)],
        "a.b": colour,
        'le"vel*': pa.array(level, mask=rng.random(n_rows) < 0.1),
        "kids": rng.choice(["0", "1", "2", "unknown"], n_rows, p=[0.4, 0.3, 0.29, 0.01]),
        "w": rng.integers(0, 4, n_rows),
        "y": pa.array(np.where(y, "yes", "no"), mask=rng.random(n_rows) < 0.01),
    }
    return pa.table(columns)


def many_values(n_rows=30_000, width=4):
    rng = np.random.default_rng(1)
    X = rng.random((n_rows, width))
    y = np.where((X[:, 0] > 0.6) ^ (rng.random(n_rows) < 0.05), "high", "low")
    y[X[:, -1] > 0.998] = "rare"
    return pa.table({f"x{n}": X[:, n] for n in range(width)} | {"y": y})


def assert_counted_exactly(rules, table, weight=None):
    counted = rules.evaluate(table, "y", weight).by_rule
    for rule, own in zip((*rules.rules, rules.default), counted, strict=True):
        assert (rule.support, rule.decided) == pytest.approx((own.support, own.decided), rel=1e-12)
        if own.decided and rules.classes:
            assert rule.precision == pytest.approx(own.precision, rel=1e-12)
        elif own.decided:
            assert rule.outcome == pytest.approx(own.mean, abs=1e-3)


@pytest.mark.parametrize("weight", [None, "w"])
def test_an_engine_that_groups_the_rows_gives_the_model_of_a_frame(engine, weight):
    table, model = few_values(), DecisionSetClassifier(row_budget=1500)
    expected = model.fit(table.to_pandas(), "y", weight).ruleset_
    assert expected.rules
    assert model.fit(engine.lazy(table), "y", weight).ruleset_.to_json() == expected.to_json()


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
def test_every_learner_fits_grouped_and_sampled_rows(engine, estimator):
    table = few_values()
    estimator.set_params(row_budget=1500)
    assert estimator.fit(engine.lazy(table), "y").ruleset_ == estimator.fit(table, "y").ruleset_
    for given in (table := many_values(), engine.lazy(table)):
        rules = estimator.fit(given, "y").ruleset_
        assert (rules.searched, rules.evaluate(table).accuracy > 0.85) == ("sample", True)
        assert_counted_exactly(rules, table)


def test_a_sample_keeps_the_rare_class_and_the_driver_gets_no_more_than_the_budget(engine, monkeypatch):
    table, sizes = many_values(), []
    lazy = engine.lazy(table)
    adapter = type(adapters.adapter_for(lazy))

    def collect(self, query, collect=adapter.collect):
        if engine.spark:
            assert "Python" not in query._jdf.queryExecution().executedPlan().toString()
        sizes.append(len(found := collect(self, query)))
        return found

    monkeypatch.setattr(adapter, "collect", collect)
    rules = DecisionSetClassifier(row_budget=3000, class_weight="balanced").fit(lazy, "y").ruleset_
    assert (len(sizes), max(sizes)) == (4, 3000)
    assert "sample of the 30,000 rows" in str(RuleSet.from_json(rules.to_json()))
    predicted, is_rare = rules.predict(table) == "rare", table["y"].to_numpy() == "rare"
    assert predicted[is_rare].all()
    assert predicted.sum() < 1.5 * is_rare.sum()
    assert_counted_exactly(rules, table)


def test_few_columns_of_many_numbers_are_binned_by_the_engine(engine):
    table = many_values(width=1)
    rules = DecisionSetClassifier(row_budget=5000).fit(engine.lazy(table), "y").ruleset_
    assert rules.searched == "bins"
    assert 0.6 in {
        bound for rule in rules.rules for test in rule.conditions for bound in test.bounds.values()
    }
    assert_counted_exactly(rules, table)


def test_a_weighted_regression_on_a_sample_has_exact_means(engine):
    rng, table = np.random.default_rng(2), many_values().drop_columns("y")
    amounts = 1e6 + 10 * (table["x1"].to_numpy() > 0.3) + rng.normal(size=len(table))
    table = table.append_column("y", pa.array(amounts, mask=rng.random(len(table)) < 0.01))
    table = table.append_column("w", pa.array(rng.exponential(size=len(table))))
    for given in (table, engine.lazy(table)):
        rules = DecisionSetRegressor(row_budget=2000).fit(given, "y", "w").ruleset_
        assert (rules.searched, rules.evaluate(table).r2 > 0.9) == ("sample", True)
        assert_counted_exactly(rules, table, "w")


def test_a_faulty_weight_is_refused(engine):
    table = few_values().append_column("v", pa.array([1.0] * 5998 + [-1, np.nan]))
    with pytest.raises(RulesError, match="negative in 2 rows"):
        DecisionSetClassifier(row_budget=1500).fit(engine.lazy(table), "y", "v")


def test_a_rule_that_fails_on_all_the_rows_is_dropped():
    table = pd.DataFrame({"tenure": np.arange(100.0), "churn": ["yes"] * 20 + ["no"] * 80})
    tests = Range("tenure", above=90.0), Range("tenure", at_most=29.0), Range("tenure", at_most=1.0)
    model = replace(CHURN, rules=tuple(replace(CHURN.rules[0], conditions=(test,)) for test in tests))
    whole = Whole("sample", 100, lambda model: tally_of(model, table))
    assert [rule.support for rule in whole.recounted(model, Policy(), 0, 0).rules] == [2, 30]
    assert [rule.support for rule in whole.recounted(model, Policy(), 0.05, 0).rules] == [30]
    assert [rule.support for rule in whole.recounted(model, Policy(), 0, 0.9).rules] == [2]


def test_rare_classes_are_kept_whole_within_the_budget():
    sizes = np.array([1e9, 3e8, 1e5, 50, 0])
    rates = class_rates(sizes, 10_000)
    assert (rates * sizes).tolist() == pytest.approx([9450 / 1.3, 9450 * 0.3 / 1.3, 500, 50, 0])


def test_written_rules_are_counted_on_all_of_a_lazy_table(engine, monkeypatch):
    monkeypatch.setattr(sampling, "FEWEST_ROWS", 1500)
    monkeypatch.setattr(sampling, "MOST_ROWS", 1500)
    for table, text in ((many_values(), "if x0 > 0.5 then 'high'"), (few_values(), "if kids > 0 then 'no'")):
        assert str(RuleSet.from_text(text, engine.lazy(table), "y")) == str(
            RuleSet.from_text(text, table, "y")
        )
