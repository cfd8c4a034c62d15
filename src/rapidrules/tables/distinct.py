"""A column as its distinct values and a code for each row, so that work is done once for each value."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.rules.arrays import Mask
from rapidrules.rules.table import Categories
from rapidrules.tables.buffers import Arrow, chunks, from_numpy, is_text, select, text_buffers, to_numpy

HEAD_ROWS = 4096  # enough to meet most values, and too few to cost anything
BLOCK_ROWS = 1 << 14  # `take` first widens its indices, which for this many stay in the cache
KERNEL_ROWS = 2000  # in a shorter chunk, the kernel saves less than calling it costs
FEW_VALUES = 16  # up to here, a scan for each value is quicker than one tally of them all


@dataclass(frozen=True)
class Distinct:
    codes: NDArray[Any]
    """Indices into `values`, of any width. -1 is missing."""
    values: pa.Array
    """Each occurs in some row."""

    def counts(self, copies: NDArray[Any] | None = None) -> NDArray[np.int64]:
        """`copies` says how many rows each row stands for."""
        present = self.codes >= 0
        weights = None if copies is None else copies[present]
        return np.bincount(self.codes[present], weights, len(self.values)).astype(np.int64, copy=False)

    def spread(self, by_value: NDArray[Any], missing: float = np.nan) -> NDArray[Any]:
        """One entry for each row, from one for each value."""
        choices = np.append(by_value, np.array(missing, by_value.dtype))
        by_row = np.empty(len(self.codes), choices.dtype)
        for start in range(0, len(by_row), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            choices.take(self.codes[rows], out=by_row[rows], mode="wrap")  # -1 takes the last
        return by_row

    def without(self, unwanted: Mask) -> "Distinct":
        """Rows with the `unwanted` values become missing."""
        if not unwanted.any():
            return self
        renumbered = np.where(unwanted, -1, np.cumsum(~unwanted) - 1).astype(np.int32)
        return Distinct(self.spread(renumbered, -1), select(self.values, ~unwanted))

    def renamed(self, values: pa.Array) -> "Distinct":
        """Values that now have the same name become one."""
        merged = values.dictionary_encode()
        if len(merged.dictionary) == len(values):
            return Distinct(self.codes, values)
        return Distinct(self.spread(to_numpy(merged.indices, -1), -1), merged.dictionary)

    def sorted(self) -> "Distinct":
        order = pc.sort_indices(self.values)
        ranks = np.argsort(to_numpy(order)).astype(np.int32)
        return Distinct(self.spread(ranks, -1), self.values.take(order))

    def categories(self) -> Categories:
        return Categories(self.codes.astype(np.int32, copy=False), tuple(self.values.to_pylist()))


def is_declared(column: Arrow | NDArray[Any]) -> bool:
    """Whether the column's own type says that it holds categories."""
    return not isinstance(column, np.ndarray) and pa.types.is_dictionary(column.type)


def declared(column: Arrow) -> Distinct:
    """With every value of a dictionary, in its order, even if no row has it."""
    return _unpack(column.unify_dictionaries() if len(chunks(column)) > 1 else column)


Distinguish = Callable[[Arrow], Distinct]
"""`distinct` or `distinct_for_fit`."""


def distinct(column: Arrow | NDArray[Any]) -> Distinct:
    if isinstance(column, np.ndarray):
        column = from_numpy(column)
    if is_declared(column):
        found = declared(column)
        found = found.without(_unused(found))
        found = found.renamed(found.values)  # Arrow lets a dictionary hold repeats and nulls
    else:
        found = _unpack(column.dictionary_encode())
    if pa.types.is_floating(found.values.type):
        found = found.without(to_numpy(pc.is_nan(found.values)))
        return found.renamed(from_numpy(to_numpy(found.values) + 0.0))  # -0.0 is 0.0
    return found


def distinct_for_fit(column: Arrow | NDArray[Any]) -> Distinct:
    """The same, and sooner for text if Numba is loaded: that takes longer than the kernel could save."""
    if not (is_text(column) and "numba" in sys.modules and len(column) >= KERNEL_ROWS * len(chunks(column))):
        return distinct(column)
    from rapidrules.tables.numbering import number_texts

    codes, start = np.empty(len(column), np.int32), 0
    values: list[pa.Array] = []
    for chunk in filter(len, chunks(column)):
        own = codes[start : start + len(chunk)]
        present = to_numpy(chunk.is_valid()) if chunk.null_count else np.empty(0, np.bool_)
        firsts = number_texts(*text_buffers(chunk), present, own)
        if firsts is None:
            return distinct(column)
        if start:
            np.add(own, sum(map(len, values)), own, where=present if len(present) else True)
        values.append(chunk.take(from_numpy(firsts)))
        start += len(chunk)
    if len(values) == 1:
        return Distinct(codes, values[0])
    joined = pa.concat_arrays(values)
    return Distinct(codes, joined).renamed(joined)


def _unpack(encoded: Arrow) -> Distinct:
    parts = chunks(encoded)
    codes = to_numpy(pa.chunked_array([part.indices for part in parts]), -1)
    if codes.dtype.kind == "u":
        codes = codes.astype(np.int32)
    return Distinct(codes, parts[-1].dictionary)


def _unused(found: Distinct) -> Mask:
    unused = np.ones(len(found.values) + 1, dtype=np.bool_)
    unused[found.codes[:HEAD_ROWS]] = False
    doubtful = np.flatnonzero(unused[:-1]).tolist()
    if len(doubtful) > FEW_VALUES:
        unused[found.codes] = False
    else:
        unused[doubtful] = [not (found.codes == code).any() for code in doubtful]
    return unused[:-1]
