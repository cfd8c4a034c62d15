"""One column from NumPy, pandas or Arrow, as NumPy numbers or an Arrow array."""

import numbers
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rapidrules.errors import RulesError
from rapidrules.rules.arrays import Mask
from rapidrules.tables.buffers import Arrow, from_codes, from_numpy, from_strings, select
from rapidrules.tables.dates import is_date

Raw = NDArray[Any] | Arrow
"""A column before its kind is decided. A NumPy array holds only numbers or booleans."""


def rows_of(column: Raw, keep: Mask | None) -> Raw:
    if keep is None:
        return column
    return column[keep] if isinstance(column, np.ndarray) else select(column, keep)


def is_pandas(thing: Any, *types: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(thing, tuple(getattr(pandas, name) for name in types))


def raw_from_pandas(series: Any) -> Raw:
    if isinstance(series.dtype, np.dtype) or is_pandas(series.dtype, "SparseDtype"):
        return raw_from_numpy(series.to_numpy())
    array = getattr(series, "array", series)
    if not is_pandas(array, "Categorical"):
        return raw_from_arrow(pa.array(array))
    values = pa.array(raw_from_pandas(array.categories))
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if is_date(values):
        return values.take(from_codes(array.codes))
    if not is_plain(values.type):  # such as the intervals of pandas.cut
        values = from_strings([str(value) for value in array.categories])
    return pa.DictionaryArray.from_arrays(
        from_codes(array.codes), values, ordered=bool(array.ordered), safe=False
    )


def is_plain(of: pa.DataType) -> bool:
    """Whether values of this type are numbers, booleans or text."""
    types = pa.types
    tests = types.is_floating, types.is_integer, types.is_large_string, types.is_string, types.is_boolean
    return any(test(of) for test in tests)


def raw_from_arrow(array: Arrow) -> Arrow:
    if pa.types.is_dictionary(array.type):
        if pa.types.is_string_view(array.type.value_type):
            return array.cast(pa.dictionary(array.type.index_type, pa.large_string(), array.type.ordered))
    elif pa.types.is_string_view(array.type):
        return array.cast(pa.large_string())
    elif pa.types.is_decimal(array.type):
        if array.type.scale == 0:  # a warehouse's integers, which may be ids too long for a float
            with suppress(pa.ArrowInvalid):
                return array.cast(pa.int64())
        # Through text, since the direct cast can miss the nearest float.
        return array.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_null(array.type) or pa.types.is_float16(array.type):
        return array.cast(pa.float32())
    return array


def raw_from_numpy(array: NDArray[Any]) -> Raw:
    kind = array.dtype.kind
    if kind == "c":
        raise RulesError("Complex data not supported. Give the real and imaginary parts as two columns.")
    if isinstance(array, np.ma.MaskedArray):
        return _from_objects(np.array(array.tolist(), dtype=object))
    if kind == "f" and array.itemsize not in (4, 8):
        return array.astype(np.float64)
    if kind in "biuf":
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())
    if kind == "M":
        ticks = from_numpy(array.astype("datetime64[us]", copy=False).view(np.int64), ~np.isnat(array))
        return ticks.cast(pa.timestamp("us"))
    if kind == "m":
        return pa.nulls(len(array), pa.duration("s"))
    if kind in "SU":
        return pa.array(np.ascontiguousarray(array)).cast(pa.string())
    return _from_objects(array.astype(object, copy=False))


def _from_objects(array: NDArray[Any]) -> Arrow:
    try:
        return raw_from_arrow(pa.array(array, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError):
        return from_strings([_as_text(cell) for cell in array])


def _as_text(cell: object) -> str | None:
    """A cell of a column of mixed types, to be read as a file's would be."""
    if isinstance(cell, Mapping | list | set | tuple | np.ndarray):
        raise TypeError(f"Each cell of the argument must be a string or a number, not {type(cell).__name__}.")
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    return None if isinstance(cell, numbers.Real) and cell != cell else str(cell)
