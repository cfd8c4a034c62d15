import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rapidrules import DecisionSetClassifier, RulesError, RuleSet, RulesWarning, read_table
from rapidrules.rules.one_row import RowScorer
from tests.formats.models import CHURN, EVERY_FEATURE, ROWS
from tests.made_up import random_columns, random_labels


def test_reasons_spell_categories_as_the_rules_do():
    rows = {
        "région": ["d'or", None, "north"],
        "amount": [0.25, 3, 1.5],
        "branch": [1, 1, 7],
        "member": [True] * 3,
    }
    with pytest.warns(RulesWarning):
        first, second, third = RuleSet(EVERY_FEATURE).explain(pa.table(rows))["reason"].to_pylist()
    assert "(is 'd''or') and" in first
    assert first.endswith("(is 0.25)")
    assert "(is missing) and" in second
    assert third == "branch = 7 and member = true and amount is not null (is 1.5)"


@pytest.mark.parametrize("model", [CHURN, replace(CHURN, rules=())])
def test_no_rows_have_no_reasons(model):
    assert len(RuleSet(model).explain(pa.table(ROWS).slice(0, 0))) == 0


def test_a_dict_is_scored_as_a_table_of_one_row(estimator):
    rng = np.random.default_rng(0)
    columns = random_columns(rng, 300)
    rules = estimator.fit(pa.table(columns), random_labels(rng, columns)).ruleset_
    edges = [b for rule in rules.rules for c in rule.conditions for b in getattr(c, "bounds", {}).values()]
    edges += [math.inf, -math.inf, math.nan, *np.nextafter(edges, np.inf).tolist()]
    columns["amount"][: len(edges)] = edges
    table, scorer = pa.table(columns), RowScorer(rules.model)
    assert [scorer.deciding_rule(row) for row in table.to_pylist()] == rules.deciding_rules(table).tolist()
    assert estimator.predict(table.to_pylist()[0]).tolist() == rules.predict(table)[:1].tolist()


def test_a_dict_that_needs_reading_gets_what_a_table_would():
    rules, row = RuleSet(CHURN), {"contract": " monthly", "tenure": "4", "charges": 1}
    assert rules.predict(row).tolist() == ["yes"]
    assert rules.predict_proba(row).tolist() == [[0.25, 0.75]]
    with pytest.warns(RulesWarning, match="did you mean 'monthly'"):
        assert rules.predict(row | {"contract": "MONTHLY", "tenure": 4}).tolist() == ["no"]
    with pytest.raises(RulesError, match="no column 'charges'"):
        rules.predict({"contract": "monthly", "tenure": 4})


@pytest.mark.parametrize("read", [read_table, lambda path: pd.read_csv(path, dtype=str)])
def test_a_saved_model_remembers_what_training_cleaned(tmp_path, read):
    rows = [f'"${1000 + n:,}.50",{"ab?"[n % 3]},{n},{n > 20}' for n in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["pay,kind,plain,y", *rows]))
    rules = DecisionSetClassifier().fit(read(tmp_path / "t.csv"), "y").ruleset_
    assert [column.cleaned for column in RuleSet.from_json(rules.to_json()).model.columns] == [
        ("currency signs", "thousands separators or decimal commas"),
        ("'?' for missing",),
        (),
    ]


def test_a_list_of_dicts_is_a_table_and_a_warning_names_the_callers_line():
    rows = [{"contract": "monthly", "tenure": 4, "charges": 1}, {"charges": 1, "contract": "weekly"}]
    with pytest.warns(RulesWarning, match="'weekly'") as caught:
        assert RuleSet(CHURN).predict(rows).tolist() == ["yes", "no"]
    assert caught[0].filename == __file__
