"""Between Arrow and NumPy by their buffers: pyarrow's own conversions import pandas, which is slow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapidrules.rules.arrays import Mask
from rapidrules.rules.table import Categories

Arrow = Any
"""A `pa.Array` or a `pa.ChunkedArray`."""


def is_text(column: Arrow | NDArray[Any]) -> bool:
    if isinstance(column, np.ndarray):
        return False
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def chunks(array: Arrow) -> list[pa.Array]:
    """At least one, even of an empty array."""
    if isinstance(array, pa.ChunkedArray):
        return array.chunks or [pa.nulls(0, array.type)]
    return [array]


def to_numpy(array: Arrow, missing: float = np.nan) -> NDArray[Any]:
    """Numbers or booleans in their own type, widened only if it can't hold `missing`."""
    parts = [_chunk_to_numpy(chunk, missing) for chunk in chunks(array)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _chunk_to_numpy(chunk: pa.Array, missing: float) -> NDArray[Any]:
    validity, data = chunk.buffers()[:2]
    if pa.types.is_boolean(chunk.type):
        values = _bits(data, chunk)
    else:
        letter = "f" if pa.types.is_floating(chunk.type) else str(chunk.type)[0]
        dtype = np.dtype(f"{letter}{chunk.type.bit_width // 8}")
        values = np.frombuffer(data or b"", dtype, chunk.offset + len(chunk))[chunk.offset :]
    if not chunk.null_count:
        return values
    if values.dtype.kind == "u" and missing < 0:
        values = values.astype(np.int64)
    return np.where(_bits(validity, chunk), values, missing)


def _bits(buffer: pa.Buffer | None, chunk: pa.Array) -> Mask:
    skipped, start = divmod(chunk.offset, 8)
    packed = np.frombuffer(buffer or b"", np.uint8)[skipped:]
    return np.unpackbits(packed, count=start + len(chunk), bitorder="little")[start:].view(np.bool_)


def from_numpy(values: NDArray[Any], present: Mask | None = None) -> pa.Array:
    """Numbers or booleans, null where not `present`."""
    data = _packed(values) if values.dtype.kind == "b" else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if present is None else _packed(present)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def _packed(flags: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_strings(strings: Sequence[str | None]) -> pa.Array:
    encoded = [(string or "").encode() for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    validity = _packed(np.array([string is not None for string in strings], dtype=np.bool_))
    buffers = [validity, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(strings), buffers)


def from_codes(codes: NDArray[Any]) -> pa.Array:
    """Indices that are null where the code is -1."""
    return from_numpy(codes, codes >= 0 if codes.min(initial=0) < 0 else None)


def from_categories(cells: Categories) -> pa.Array:
    """Plain text, not a dictionary."""
    return from_strings(cells.values).take(from_codes(cells.codes))


def matches(text: Arrow, pattern: str) -> Mask:
    """False where the text is null."""
    return to_numpy(pc.match_substring_regex(text, pattern), False)


def is_ascii(text: Arrow) -> bool:
    return bool(to_numpy(pc.string_is_ascii(text), True).all())


def select(array: Arrow, keep: Mask) -> Arrow:
    return array.filter(from_numpy(keep))


def count_byte(text: Arrow, character: str) -> int:
    """Over all cells at once, which is many times quicker than a search of each."""
    total = 0
    for chunk in filter(len, chunks(text)):
        data, bounds = text_buffers(chunk)
        total += int(np.count_nonzero(data[bounds[0] : bounds[-1]] == ord(character)))
    return total


def text_buffers(chunk: pa.Array) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """The bytes, and where in them each cell starts and the last one ends."""
    _, offsets, data = chunk.buffers()
    width = np.int64 if pa.types.is_large_string(chunk.type) else np.int32
    bounds = np.frombuffer(offsets, width, len(chunk) + chunk.offset + 1)
    return np.frombuffer(data or b"", np.uint8), bounds[chunk.offset :]


def repeated(value: pa.Array, n_rows: int) -> pa.Array:
    return value.take(from_numpy(np.zeros(n_rows, np.int8)))
