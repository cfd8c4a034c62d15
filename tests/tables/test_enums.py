import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rapidrules import read_table
from rapidrules.files.file_sets import FileSet
from rapidrules.preparing import prepare
from rapidrules.run import Run
from rapidrules.settings import Settings
from rapidrules.tables.training import training_table

SIZES, CITIES = ["S", "M", "L"], ["Bern", "Oslo", "Rome"]
NAMES = [f"name {at}" for at in range(40, 0, -1)]
ENUMS = {
    "polars": lambda levels: pl.DataFrame({"x": pl.Series(levels * 5, dtype=pl.Enum(levels))}),
    "duckdb": lambda levels: duckdb.from_df(pd.DataFrame({"x": pd.Categorical(levels * 5, levels)})),
}


def column_of(frame, levels):
    return training_table(frame, [at % 2 for at in range(5 * len(levels))]).columns[0]


@pytest.mark.parametrize("enum_of", ENUMS.values(), ids=ENUMS)
@pytest.mark.parametrize(("levels", "kind"), [(SIZES, "ordered"), (CITIES, "category"), (NAMES, "category")])
def test_an_enum_is_a_scale_only_if_it_is_short_and_not_alphabetical(enum_of, levels, kind):
    column = column_of(enum_of(levels), levels)
    assert (column.kind, list(column.known)) == (kind, levels if kind == "ordered" else [])


def test_an_order_that_is_declared_holds_even_if_alphabetical():
    grades = list("ABC")
    assert column_of(pd.DataFrame({"x": pd.Categorical(grades * 5, ordered=True)}), grades).kind == "ordered"


@pytest.mark.parametrize(("levels", "kind"), [(SIZES, "ordered"), (NAMES, "category")])
def test_an_enum_is_judged_the_same_in_arrow_and_parquet(levels, kind, tmp_path):
    frame, path = ENUMS["polars"](levels), tmp_path / "t.parquet"
    frame.with_columns(y=pl.col("x") == levels[0]).write_parquet(path)
    files = FileSet([str(path)])
    assert column_of(frame.to_arrow(), levels).kind == kind
    for table in (read_table(path), pa.concat_tables(files.batches()), files):
        assert prepare(table, "y", Settings(), Run(), task=None).table.columns[0].kind == kind
