"""What training settles of a table that is written another way later."""

import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from rapidrules import DecisionSetClassifier, RulesError, RuleSet, RulesWarning

pytestmark = pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")

IDS = [120_210_000_000_000_400 + step for step in range(4)]


def fit(cells, labels, **settings):
    return DecisionSetClassifier(**settings).fit(pa.table({"x": cells * 20}), labels * 20).ruleset_


def applied(rules, relation):
    return [label for (label,) in rules.apply(relation).select("prediction").fetchall()]


@pytest.mark.parametrize(("tick", "no_tick"), [(True, False), (1, 0), ("x", "no")])
@pytest.mark.parametrize("labels", [[1, 0, 0], [0, 1, 1], [1, 1, 0]])
def test_a_box_that_was_ticked_or_blank_is_not_ticked_by_false(tick, no_tick, labels):
    rules = fit([tick if label == labels[0] else None for label in labels], labels)
    expected = [labels[0], 1 - labels[0], 1 - labels[0]]
    for model in (rules, RuleSet.from_json(rules.to_json())):
        assert model.predict(pa.table({"x": [tick, no_tick, None]})).tolist() == expected


def test_a_point_is_in_doubt_after_whole_thousands():
    rules, later = fit([900, 2500], [0, 1]), pa.table({"x": ["1.725", "912"]})
    for score in (rules.predict, lambda table: rules.apply(duckdb.from_arrow(table))):
        with pytest.raises(RulesError, match="may mark decimals or thousands"):
            score(later)
    assert rules.predict({"x": ["1.725", "2400.5"]}).tolist() == [0, 1]
    assert fit([1, 3], [0, 1]).predict({"x": ["1.125", "2.875"]}).tolist() == [0, 1]
    with pytest.raises(RulesError, match="may mark decimals or thousands"):
        fit(["75.221 €", "24.711 €"], [1, 0])


def test_scoring_says_how_it_read_a_year_of_two_digits():
    with pytest.warns(RulesWarning, match="'01-Jan-35' is 2035-01-01"):
        fit(["1935-01-01", "1985-01-01"], [1, 0]).predict({"x": ["01-Jan-35"]})


@pytest.mark.parametrize("written", [int, str, Decimal])
def test_long_ids_are_not_merged(written):
    cells = list(map(written, IDS))
    rules, table = fit(cells, [0, 1, 0, 0]), pa.table({"x": cells})
    assert rules.predict(table).tolist() == applied(rules, duckdb.from_arrow(table)) == [0, 1, 0, 0]


def test_times_in_nanoseconds_stay_numbers():
    times = (1_700_000_000 + np.arange(40)) * 10**9
    assert fit(times.tolist(), [0] * 20 + [1] * 20).model.columns[0].kind == "number"


def test_codes_that_differ_by_a_last_zero_stay_apart():
    assert fit(["3.1", "3.10"], [0, 1], categorical=["x"]).predict({"x": ["3.10", "3.1"]}).tolist() == [1, 0]


def test_duckdb_scores_infinite_dates_and_uuids_as_predict_does():
    ends = duckdb.sql("SELECT x::DATE AS x FROM (VALUES ('infinity'), ('-infinity'), (NULL)) t(x)")
    dated = RuleSet.from_text(
        "if x >= '2024-01-01' then 1 if x is null then 2 otherwise 0",
        {"x": ["2023-01-01", "2025-01-01", None]},
        [0, 1, 2],
    )
    assert applied(dated, ends) == dated.predict(ends).tolist() == [1, 0, 2]
    shops = [str(uuid.UUID(int=number)) for number in (1, 2)]
    typed = duckdb.from_arrow(pa.table({"x": shops})).project("x::UUID AS x")
    assert applied(fit(shops, [0, 1]), typed) == [0, 1]
