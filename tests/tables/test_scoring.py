import numpy as np
import pytest

from rapidrules.errors import RulesError, RulesWarning
from rapidrules.rules.conditions import IsNull
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.table import Column
from rapidrules.tables.scoring import labelled_table, scoring_table

pytestmark = pytest.mark.filterwarnings("error::rapidrules.errors.RulesWarning")


def model_of(*columns, classes=(0, 1)):
    def rule(conditions):
        return Rule(conditions, classes[0], 1, 1, 1, 1, (1, 0))

    used = tuple(IsNull(column.name) for column in columns if column.kind)
    return Model(columns, "y", classes, None, (rule(used),), rule(()), "set", "rapid")


@pytest.mark.parametrize(
    ("column", "given", "expected"),
    [
        (Column("x", "number"), ["007", " 1,5", "NA"], [7, 1.5, None]),
        (Column("x", "code", (1.0, 2.0)), ["1", "2.0", None], [1, 2, None]),
        (Column("x", "category", ("007", "1", "a")), [7.0, 1.0, None], ["007", "1", None]),
        (Column("x", "category", ("TRUE", "maybe")), [True, None], ["TRUE", None]),
        (Column("x", "category", ("a",)), [None, None], [None, None]),
        (Column("x", "boolean"), ["True", "0", ""], [1, 0, None]),
    ],
)
def test_a_column_is_read_as_the_models_kind(frame_of, listed, column, given, expected):
    table = scoring_table(frame_of({"extra": given, "x": given}), model_of(Column("unused", None), column))
    assert {name: listed(cells) for name, cells in table.cells.items()} == {"x": expected}


@pytest.mark.parametrize(
    ("column", "given", "message"),
    [
        (Column("x", "category", ("Gold",)), ["GOLD", "GOLD", "Gold "], "2 rows.*did you mean 'Gold'"),
        (Column("x", "code", (1.0,), None), [1, 4], r"too rare there to be stored: 4 \(1 row\)"),
        (Column("x", "number"), ["1", "ten", "ten"], "not a number in 2 rows.*'ten'"),
        (Column("x", "boolean"), [1, 2], "not true or false in 1 row"),
    ],
)
def test_surprises_are_counted(frame_of, column, given, message):
    with pytest.warns(RulesWarning, match=message):
        scoring_table(frame_of({"x": given}), model_of(column))


def test_a_table_without_rows_is_scored(frame_of):
    model = model_of(Column("a", "number"), Column("b", "category", ("x",)), Column("c", "code", (1.0,)))
    assert scoring_table(frame_of({"a": [], "b": [], "c": []}), model).n_rows == 0


def test_an_absent_column_is_named_with_its_near_match():
    with pytest.raises(RulesError, match=r"no column 'age'.*'Age'"):
        scoring_table({"Age": [1]}, model_of(Column("age", "number")))


def test_arrays_go_by_position():
    model = model_of(Column("x0", None), Column("x1", "number"))
    for given in np.array([[1, 2]]), {"a": [1], "b": [2]}, {"x1": [2], "x0": [1]}:
        assert scoring_table(given, model).cells["x1"].tolist() == [2]
    with pytest.raises(RulesError, match="X has 3 features, but Rules is expecting 2 features as input"):
        scoring_table(np.ones((1, 3)), model, name="Rules")


@pytest.mark.parametrize("classes", [(0, 1), (False, True), ("0", "1"), ("false", "true")])
def test_labels_match_across_spellings(frame_of, classes):
    frame = frame_of({"x": [1, 2, 3, 4], "y": ["1.0", "?", "FALSE", "7"]})
    model = model_of(Column("x", "number"), classes=classes)
    with pytest.warns(RulesWarning) as caught:
        table, labels, weights, _ = labelled_table(frame, None, model, sample_weight=[5, 6, 7, 8])
    assert (table.cells["x"].tolist(), labels.tolist(), weights.tolist()) == ([1, 3, 4], [1, 0, 2], [5, 7, 8])
    assert len(caught) == 2
