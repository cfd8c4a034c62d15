import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rapidrules.rules.table import Categories

BUILDERS = {
    "pandas": pd.DataFrame,
    "pandas-object": lambda data: pd.DataFrame(data, dtype=object),
    "pandas-nullable": lambda data: pd.DataFrame({name: pd.array(cells) for name, cells in data.items()}),
    "pandas-arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow-chunks": lambda data: pa.concat_tables([pa.table(data)[:1], pa.table(data)[1:]]),
    "dict": dict,
}


@pytest.fixture(params=BUILDERS)
def frame_of(request):
    return BUILDERS[request.param]


@pytest.fixture
def listed():
    """Cells as a list, with None for missing."""

    def listed(cells):
        if isinstance(cells, Categories):
            return [None if code < 0 else cells.values[code] for code in cells.codes]
        return [None if np.isnan(cell) else cell for cell in cells.tolist()]

    return listed
