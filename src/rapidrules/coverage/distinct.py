"""Merge equal rows, and put them in an order that depends on their values and the seed alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel, read_only
from rapidrules.coverage.hashing import Hashes, bits_of, hash_texts, mix
from rapidrules.rules.sampling import class_rates, rates_by_weight
from rapidrules.rules.table import Categories, TrainingTable
from rapidrules.run import Run

REFILLS = 3
CHUNK_ROWS = 1 << 16  # a chunk's hashes stay in cache while each column is mixed in


@dataclass(frozen=True)
class DistinctRows:
    """Sorted by label, and shuffled within a label."""

    sources: NDArray[np.intp]
    """A row of the table that has these values."""
    weights: NDArray[np.float64]
    copies: NDArray[np.intp]
    """How many rows of the table were merged."""
    families: NDArray[np.int32]
    """Rows of one family stay in one fold. It is their group, or else their values without the label."""


def find_distinct_rows(table: TrainingTable, seed: int, run: Run) -> DistinctRows:
    """Rows are equal if their 64-bit hashes are: at ten million rows, one fit in 400,000 merges a pair."""
    hashes = _hash_rows(table, seed, run)
    labels = read_only(table.labels)
    keys = hashes.copy()
    _mix_codes(keys, labels, hash_texts(tuple(map(str, range(len(table.classes))))))
    if table.amounts is not None:
        _mix_numbers(keys, read_only(np.ascontiguousarray(table.amounts)))
    if table.groups is not None:
        _mix_numbers(keys, read_only(table.groups.astype(np.float64)))
    numbers, sources = number_distinct(keys)
    copies = np.bincount(numbers, table.copies).astype(np.intp, copy=False)
    weights = (copies if table.weights is None else np.bincount(numbers, table.weights)).astype(np.float64)
    if table.amounts is None:
        order = np.argsort(
            labels[sources].astype(np.uint64) << np.uint64(52) | keys[sources] >> np.uint64(12)
        )
    else:  # by no hash of the amounts, so that scaling them changes nothing
        groups = labels if table.groups is None else table.groups
        order = np.lexsort((groups[sources], table.amounts[sources], hashes[sources]))
    sources = sources[order]
    if table.groups is None:
        family_keys = hashes[sources]
    else:
        family_keys = np.zeros(len(sources), np.uint64)
        _mix_numbers(family_keys, read_only(table.groups[sources].astype(np.float64)))
    return DistinctRows(sources, weights[order], copies[order], number_distinct(family_keys)[0])


def thinned(distinct: DistinctRows, labels: NDArray[np.int32], budget: int) -> DistinctRows:
    """A sample in which a row's chance goes by its class and weight. Its new weight makes up for that."""
    sizes = np.bincount(labels).astype(np.float64)
    rates = class_rates(sizes, budget - 1)
    by_weight = rates_by_weight(rates, sizes, np.bincount(labels, distinct.weights))
    chances = np.minimum(by_weight[labels] * distinct.weights, 1.0)
    for _ in range(REFILLS):  # a heavy row can be kept only once, so the others get what it leaves
        unsure = chances < 1
        chances[unsure] *= (budget - 1 - np.count_nonzero(~unsure)) / max(chances[unsure].sum(), 1e-300)
        np.minimum(chances, 1.0, out=chances)
    # The rows are shuffled, so keep those at which the running chance passes a whole number.
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
    renumbered = np.unique(distinct.families[kept], return_inverse=True)[1].astype(np.int32)
    return DistinctRows(
        distinct.sources[kept], distinct.weights[kept] / chances[kept], distinct.copies[kept], renumbered
    )


def number_distinct(keys: Hashes) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Number well-mixed keys in order of first appearance. Also gives where each first appears."""
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.intp)
    # Try a table that stays in cache before one that can hold every key.
    for capacity in (min(len(keys), 1 << 16), len(keys)):
        slots = np.full(4 << capacity.bit_length() - 1, -1, np.int32)
        found = _number_keys(keys, slots, np.empty(capacity, np.uint64), numbers, firsts)
        if found >= 0:
            break
    return numbers, firsts[:found]


def _hash_rows(table: TrainingTable, seed: int, run: Run) -> Hashes:
    hashes = np.full(len(table.labels), hash_texts((str(seed),))[0])
    by_code = {
        n: hash_texts(cells.values) for n, cells in table.cells.items() if isinstance(cells, Categories)
    }

    def hash_chunk(start: int) -> None:
        chunk = slice(start, start + CHUNK_ROWS)
        for name, cells in table.cells.items():
            if isinstance(cells, Categories):
                _mix_codes(hashes[chunk], read_only(np.ascontiguousarray(cells.codes[chunk])), by_code[name])
            else:
                _mix_numbers(hashes[chunk], read_only(np.ascontiguousarray(cells[chunk], np.float64)))

    run.map(hash_chunk, range(0, len(hashes), CHUNK_ROWS))
    return hashes


@kernel
def _mix_codes(hashes: Hashes, codes: NDArray[np.int32], by_code: Hashes) -> None:
    for row in range(len(hashes)):
        hashes[row] = mix(hashes[row] ^ by_code[codes[row]])


@kernel
def _mix_numbers(hashes: Hashes, values: NDArray[np.float64]) -> None:
    for row in range(len(hashes)):
        hashes[row] = mix(hashes[row] + bits_of(values[row]) + np.uint64(1))


@kernel
def _number_keys(
    keys: Hashes, slots: NDArray[np.int32], seen: Hashes, numbers: NDArray[np.int32], firsts: NDArray[np.intp]
) -> int:
    """Open addressing in `slots`. Returns the number of distinct keys, or -1 if `seen` cannot hold them."""
    found, last_slot = 0, len(slots) - 1
    for row in range(len(keys)):
        slot = np.int64(keys[row]) & last_slot
        while slots[slot] >= 0 and seen[slots[slot]] != keys[row]:
            slot = (slot + 1) & last_slot
        if slots[slot] < 0:
            if found == len(seen):
                return -1
            slots[slot], seen[found], firsts[found] = found, keys[row], row
            found += 1
        numbers[row] = slots[slot]
    return found
