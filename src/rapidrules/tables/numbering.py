"""A kernel that numbers a column's few different texts, several times sooner than Arrow. Only for fits."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from rapidrules.compiling import kernel, read_only
from rapidrules.rules.arrays import Mask

MOST_TEXTS = 4096  # the tables for this many stay in the cache
SLOT_BITS = 14
MAX_PROBES = 32  # texts that differ only in the middle share a slot, and Arrow suits them better

_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_MIX, _SCATTER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
HEAD, TAIL, SIZE, ROW = range(4)


def number_texts(
    data: NDArray[np.uint8], bounds: NDArray[Any], present: Mask, codes: NDArray[np.int32]
) -> NDArray[np.uint64] | None:
    """Fill `codes` in order of first appearance, and give the row of each. None if there are too many.

    Row `i` is `data[bounds[i]:bounds[i + 1]]`. `present` is empty if no row is missing.
    """
    slots, texts = np.zeros(1 << SLOT_BITS, np.int16), np.empty((MOST_TEXTS, 4), np.uint64)
    bounds = read_only(bounds.astype(np.int64, copy=False))
    n_texts = _number(read_only(data), bounds, read_only(present), codes, slots, texts)
    return None if n_texts < 0 else texts[:n_texts, ROW]


def _word_at(_: Any, data: Any, start: Any) -> Any:
    """The eight bytes from `start`, however they are aligned."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return numba.uint64(data, numba.int64), generate


word_at: Any = intrinsic(_word_at)


@kernel
def _number(data: Any, bounds: Any, present: Any, codes: Any, slots: Any, texts: Any) -> int:
    """An open hash table: a slot holds a code plus one. Up to 16 bytes, a text is its size and two words."""
    n_texts = 0
    for row in range(len(codes)):
        if len(present) and not present[row]:
            codes[row] = -1
            continue
        start = bounds[row]
        size = bounds[row + 1] - start
        if start + 8 <= len(data):
            mask = _MASKS[np.uint64(min(size, 8))]
            head, tail = word_at(data, start) & mask, word_at(data, start + max(size - 8, 0)) & mask
        else:  # a whole word would reach past the buffer
            head = np.uint64(0)
            for place in range(size):
                head |= np.uint64(data[start + place]) << np.uint64(8 * place)
            tail = head
        slot = (head * _MIX + (tail + np.uint64(size)) * _SCATTER) >> np.uint64(64 - SLOT_BITS)
        for _ in range(MAX_PROBES):
            if slots[slot] == 0:
                if n_texts == MOST_TEXTS:
                    return -1
                texts[n_texts, HEAD], texts[n_texts, TAIL] = head, tail
                texts[n_texts, SIZE], texts[n_texts, ROW] = size, row
                n_texts += 1
                slots[slot] = n_texts
            code = np.uint64(slots[slot] - 1)
            differs = (texts[code, HEAD] ^ head) | (texts[code, TAIL] ^ tail)
            differs |= texts[code, SIZE] ^ np.uint64(size)
            if size > 16 and not differs:
                first, place = bounds[texts[code, ROW]], 8
                while place < size - 8 and not differs:
                    differs = word_at(data, start + place) ^ word_at(data, first + place)
                    place += 8
            if not differs:
                codes[row] = code
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        else:
            return -1
    return n_texts
