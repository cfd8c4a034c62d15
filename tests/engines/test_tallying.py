import numpy as np
import pyarrow as pa
import pytest

from rapidrules import RuleSet
from rapidrules.engines import adapters, tally_query
from rapidrules.engines.source import Source
from rapidrules.engines.tallying import Recounter
from rapidrules.rules.recounting import Whole
from rapidrules.rules.settling import Policy
from rapidrules.tallying import tally_of

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")

N_ROWS, N_RULES = 4000, 10


@pytest.mark.parametrize(("weight", "in_one_pass"), [(None, 50), ("w", 50), ("w", 1)])
def test_an_engine_counts_each_condition_on_the_labelled_rows(engine, monkeypatch, weight, in_one_pass):
    monkeypatch.setattr(tally_query, "MAX_CONDITIONS_BY_SET", in_one_pass)
    rng = np.random.default_rng(0)
    x, town = rng.choice([np.nan, 1, 2, 3], N_ROWS), rng.choice(["a", " a", "b", "?"], N_ROWS)
    y, w = rng.choice(["no", "yes", ""], N_ROWS), rng.random(N_ROWS)
    ranks = rng.integers(3, size=N_ROWS)
    size = pa.DictionaryArray.from_arrays(ranks, ["S", "M", "L"], ordered=True)
    table = pa.table({"x": x, "town": town, "size": size, "y": y, "w": w})
    model = RuleSet.from_text("if x > 1 and town != 'b' and size >= 'M' then 'yes'", table, "y").model
    weights = (y != "") * (w if weight else 1)
    expected = {"x": x > 1, "town": np.char.strip(town) == "a", "size": ranks >= 1}
    passing = tally_of(model, engine.lazy(table), "y", weight).passing
    assert {condition.column: passed for condition, passed in passing.items()} == pytest.approx(
        {name: weights[passed].sum() for name, passed in expected.items()}
    )


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_exact_count_keeps_to_the_budget_however_the_rules_overlap(engine, monkeypatch, task):
    rng = np.random.default_rng(1)
    X = rng.random((N_RULES, N_ROWS))
    y = (X.max(axis=0) - X[0] / 2 + rng.normal(0, 0.1, N_ROWS) > 0.5).astype(int)
    table = pa.table({f"x{n}": own for n, own in enumerate(X)} | {"y": y, "w": rng.random(N_ROWS)})
    text = "\n".join(["if x1 > 0.99 then 1", *(f"if x{n} > 0.6 then 1" for n in range(N_RULES))])
    model, lazy, sizes = RuleSet.from_text(text, table, "y", task=task).model, engine.lazy(table), []
    adapter = type(adapters.adapter_for(lazy))

    def collect(self, query, collect=adapter.collect):
        sizes.append(len(found := collect(self, query)))
        return found

    monkeypatch.setattr(adapter, "collect", collect)
    found, expected = (
        Whole("sample", N_ROWS, count).recounted(model, Policy(), 0.05, 0)
        for count in (Recounter(Source(lazy), "y", "w", 100), lambda own: tally_of(own, table, "y", "w"))
    )
    assert len(tally_of(model, table).weights) > 500
    assert (sizes[0], max(sizes[1:]) <= 2 * (N_RULES + 2), len(sizes) <= 5) == (100, True, True)
    assert len(found.rules) <= N_RULES
    for rule, due in zip((*found.rules, found.default), (*expected.rules, expected.default), strict=True):
        assert rule.conditions == due.conditions
        for name in ("outcome", "support", "precision", "decided", "probabilities", "spread", "passing"):
            assert getattr(rule, name) == pytest.approx(getattr(due, name))
