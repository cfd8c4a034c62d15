import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from rapidrules.errors import RulesError
from rapidrules.tables.training import training_table

X = np.arange(8.0).reshape(4, 2)
Y = [0, 1, 0, 1]


def kinds(table):
    return {column.name: column.kind for column in table.columns}


def test_every_frame_type_reads_alike(frame_of, listed):
    data = {"n": [1, None, 3], "c": ["a ", "a", None], "b": [True, None, False], "k": [7, 8, 7]}
    frame = frame_of(data | {"same": [1, 1, 1], "void": [None] * 3, "y": ["no", "yes", "no"]})
    table = training_table(frame, "y", categorical="k")
    assert kinds(table) == dict(n="number", c="category", b="boolean", k="code", same=None, void=None)  # noqa: C408
    assert {name: listed(cells) for name, cells in table.cells.items()} == data | {"c": ["a", "a", None]}
    assert (table.target, table.classes, table.labels.tolist()) == ("y", ("no", "yes"), [0, 1, 0])


def test_rows_without_weight_or_label_go_before_kinds_are_decided(frame_of, listed):
    frame = frame_of(
        {"x": ["word", "1", "other", "2"], "w": [0, 2, 1, 3], "g": list("abca"), "y": [9, 5, None, 4]}
    )
    table = training_table(frame, "y", sample_weight="w", groups="g")
    assert (kinds(table), listed(table.cells["x"]), table.classes) == ({"x": "number"}, [1, 2], (4, 5))
    assert (table.weights.tolist(), table.groups.tolist()) == ([2, 3], [1, 0])
    assert table.notes == ("Left out 1 row with no label.",)


def test_identifiers_and_times_are_left_out_with_a_note(frame_of):
    days = [datetime.time(hour) for hour in range(1, 13)]
    table = training_table(frame_of({"id": list("abcdefghijkl"), "day": days}), Y * 3)
    assert not table.cells
    assert "'id' as an identifier" in table.notes[0]
    assert "'day'" in table.notes[1]


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["b", " b", None, "a"], categories=["z", "a", "b", " b"]),
        pl.Series(["b", " b", None, "a"], dtype=pl.Categorical),
        pd.Categorical(["b", " b", "?", "a"], categories=["z", "?", "a", "b", " b"]),
        pa.chunked_array([pa.array(part).dictionary_encode() for part in (["b", " b"], [None, "a"])]),
    ],
)
def test_category_columns_keep_only_their_distinct_used_values(column, listed):
    cells = training_table({"c": column}, Y).cells["c"]
    assert (listed(cells), sorted(cells.values)) == (["b", "b", None, "a"], ["a", "b"])
    assert cells.codes.dtype == np.int32


def test_categories_of_numbers_are_codes_and_intervals_are_text(listed):
    frame = pd.DataFrame({0: pd.Categorical([10, None, 30, 10]), 1: pd.cut([1, 1, 3, 3], [0, 2, 4])})
    table = training_table(frame, Y)
    assert kinds(table) == {"0": "code", "1": "category"}
    assert (listed(table.cells["0"]), table.cells["1"].values) == ([10, None, 30, 10], ("(0, 2]", "(2, 4]"))


def test_numbers_are_not_copied():
    matrix = X.astype(np.float32)
    for given in matrix, pd.DataFrame(matrix, columns=["x0", "x1"], copy=False):
        assert np.shares_memory(training_table(given, Y).cells["x1"], matrix)


@pytest.mark.parametrize("convert", [list, np.array, lambda rows: np.array(rows, dtype=object)])
def test_rows_of_mixed_types_go_by_position(convert, listed):
    table = training_table(convert([[1, "a", 5], ["2.5", "b", 6]]), [[0], [1]], ignore=[-1])
    assert kinds(table) == {"x0": "number", "x1": "category", "x2": None}
    assert listed(table.cells["x0"]) == [1, 2.5]


@pytest.mark.parametrize("pair", [("1", "2"), (False, True), (-1, 1), (1.0, 2.0), ("?", "NA")])
@pytest.mark.parametrize("convert", [list, np.array, pd.Series, pl.Series, pa.array, pd.Categorical])
def test_labels_are_returned_as_given(pair, convert):
    table = training_table(X, convert([pair[1], pair[0]] * 2))
    assert (repr(table.classes), table.labels.tolist()) == (repr(pair), [1, 0, 1, 0])


@pytest.mark.parametrize(
    ("cells", "classes"), [(["10", " 2", "NA"], (2, 10)), (["01", "2", "?"], ("01", "2"))]
)
def test_a_files_whole_number_labels_are_ints(cells, classes):
    assert repr(training_table(pa.table({"x": list("abc"), "y": cells}), "y").classes) == repr(classes)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"X": sparse.csr_array(X)}, "sparse"),
        ({"X": X + 1j}, "Complex data not supported"),
        ({"X": X[:, 0]}, "Reshape your data"),
        ({"X": X[:, :0]}, r"0 feature\(s\) \(shape=\(4, 0\)\) while a minimum of 1 is required"),
        ({"X": X[:0], "y": []}, "no rows"),
        ({"X": pd.DataFrame(X, columns=[1, "1"])}, "More than one column is named '1'"),
        ({"X": {"Churn": Y, "a": Y}, "y": "churn"}, "Did you mean 'Churn'"),
        ({"y": None}, "requires y to be passed"),
        ({"y": [0.5, 1, 2, 3]}, "Unknown label type: continuous"),
        ({"y": [np.inf] * 4}, "infinity"),
        ({"y": [np.nan] * 4}, "No row has a label"),
        ({"y": [0, 1]}, "inconsistent numbers of samples"),
        ({"X": np.ones((200, 1)), "y": range(200)}, "200 different numbers"),
        ({"X": np.ones((1001, 1)), "y": [f"c{i}" for i in range(1001)]}, "limit is 1,000"),
        ({"sample_weight": [0] * 4}, "weight is zero"),
        ({"sample_weight": [1, -1, 1, 1]}, "negative in 1 row, first in row 2"),
        ({"sample_weight": [1, np.nan, 1, 1]}, "missing or infinite"),
        ({"sample_weight": X}, "1d array"),
        ({"groups": [1, None, 2, 2]}, "group is missing"),
        ({"ignore": 2}, "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(given, cause):
    with pytest.raises(RulesError, match=cause):
        training_table(**{"X": X, "y": Y} | given)


def test_a_dict_among_numbers_is_a_type_error():
    cells = X.astype(object)
    cells[0, 0] = {"a": 1}
    with pytest.raises(TypeError, match="string or a number"):
        training_table(cells, Y)


def test_one_numpy_number_weighs_every_row():
    assert training_table(np.eye(2), [0, 1], sample_weight=np.float32(2)).weights.tolist() == [2, 2]


def test_weights_whose_sum_overflows_are_refused():
    with pytest.raises(RulesError, match="too large to add up"):
        training_table(np.eye(2), [0, 1], sample_weight=[1e308, 1e308])
