"""Public files, as their makers distribute them."""

from collections import Counter
from typing import NamedTuple

import pyarrow as pa
import pytest

from rapidrules import RuleSet, read_table
from rapidrules.cli import main


class Expected(NamedTuple):
    shape: tuple[int, int]
    n_numeric: int
    n_missing: int
    target: str
    classes: dict[str, int]


FILES = {
    "bank.csv": Expected((300, 17), 7, 0, "y", {"no": 262, "yes": 38}),
    "adult.data": Expected((300, 15), 6, 40, "x14", {"<=50K": 230, ">50K": 70}),
    "Telco-Customer-Churn.csv": Expected((300, 21), 4, 2, "Churn", {"No": 227, "Yes": 73}),
    "heart_disease.tab": Expected((300, 14), 6, 5, "diameter narrowing", {"0": 163, "1": 137}),
    "labor.arff": Expected((57, 17), 8, 326, "class", {"good": 37, "bad": 20}),
    "Cryotherapy.xlsx": Expected((90, 7), 7, 0, "Result_of_Treatment", {"1": 48, "0": 42}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_reads_as_described(shared_data, name):
    table = read_table(shared_data / "raw" / name, header=name != "adult.data")
    target = FILES[name].target
    assert FILES[name] == (
        table.shape,
        sum(pa.types.is_integer(of) or pa.types.is_floating(of) for of in table.schema.types),
        sum(column.null_count for column in table.columns),
        target,
        Counter(map(str, table[target].to_pylist())),
    )


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_is_fitted_with_only_its_target_named(shared_data, name, tmp_path, capfd):
    expected, path, model = FILES[name], shared_data / "raw" / name, tmp_path / "model.json"
    reading = ["--no-header"] * (name == "adult.data")
    assert main(["fit", str(path), "--target", expected.target, "--out", str(model), *reading]) == 0
    assert f"Read {expected.shape[0]} rows, in 2 classes" in capfd.readouterr().err
    accuracy = RuleSet.load(model).evaluate(read_table(path, header=not reading), expected.target).accuracy
    assert accuracy >= max(expected.classes.values()) / expected.shape[0]
