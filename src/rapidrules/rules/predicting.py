"""Which rules fire on which rows, and which of them decides."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.rules.arrays import Floats, Indices, Mask
from rapidrules.rules.conditions import Condition
from rapidrules.rules.model import Model
from rapidrules.rules.table import Categories, Cells, Label, Table

BLOCK_ROWS = 1 << 16  # a block of one column stays in the cache while its conditions are tested
BLOCK_BYTES = 1 << 26  # a very large model takes fewer rows at a time, so that its masks fit in this


def fired_blocks(model: Model, table: Table) -> Iterator[tuple[slice, Mask]]:
    """For each block of rows, its slice and a mask (rules x rows) of the rules that fire."""
    tests = {own: _test_of(own, table.cells[own.column]) for own in model.distinct_conditions}
    step = max(1, min(BLOCK_ROWS, BLOCK_BYTES // (len(tests) + len(model.rules) + 1)))
    for start in range(0, table.n_rows, step):
        rows = slice(start, min(start + step, table.n_rows))
        passed = {condition: test(rows) for condition, test in tests.items()}
        fired = np.ones((len(model.rules), rows.stop - start), dtype=np.bool_)
        for cover, rule in zip(fired, model.rules, strict=True):
            for condition in rule.conditions:
                cover &= passed[condition]
        yield rows, fired


def count_passing(condition: Condition, cells: Cells, weights: Floats | None) -> float:
    passed = condition.holds(cells)
    return float(np.count_nonzero(passed) if weights is None else np.einsum("i,i", weights, passed))


def _test_of(condition: Condition, cells: Cells) -> Callable[[slice], Mask]:
    if not isinstance(cells, Categories):
        return lambda rows: condition.holds(cells[rows])
    # Each category is judged once for all blocks. Missing goes last, where code -1 finds it.
    every_code = np.append(np.arange(len(cells.values)), -1).astype(np.int32)
    by_code = condition.holds(Categories(every_code, cells.values))
    return lambda rows: by_code.take(cells.codes[rows])


def first_fired(fired: Mask) -> Indices:
    """For each row of a mask (rules x rows), the first rule that fires, or if none, the number of rules."""
    # Counting the rules that a row gets past is several times faster than an argmax across them.
    passed_over = np.zeros(fired.shape[1], dtype=np.min_scalar_type(len(fired)))
    decided = np.zeros(fired.shape[1], dtype=np.bool_)
    for cover in fired:
        decided |= cover
        passed_over += ~decided
    return passed_over.astype(np.intp)


def deciding_rules(model: Model, table: Table) -> Indices:
    """Each row's deciding rule, as an index into `model.rules`. `len(model.rules)` is the default."""
    deciding = np.empty(table.n_rows, dtype=np.intp)
    for rows, fired in fired_blocks(model, table):
        deciding[rows] = first_fired(fired)
    return deciding


def firing_patterns(model: Model, table: Table) -> tuple[Mask, Indices]:
    """The distinct sets of rules that fire together, as a mask (rules x sets), and each row's set."""
    n_rules = len(model.rules)
    packed = np.zeros((-(-n_rules // 8), table.n_rows), np.uint8)
    for rows, fired in fired_blocks(model, table):
        for index, cover in enumerate(fired):
            packed[index // 8, rows] += cover.view(np.uint8) * np.uint8(1 << index % 8)
    digits = [(byte, 1 << min(8, n_rules - 8 * place)) for place, byte in enumerate(packed)]
    examples, pattern_of_row = number_rows(digits or [(np.zeros(table.n_rows, np.uint8), 1)])
    patterns = np.unpackbits(packed.take(examples, axis=1), axis=0, count=n_rules, bitorder="little")
    return patterns.view(np.bool_), pattern_of_row


def number_rows(digits: Sequence[tuple[NDArray[Any], int]]) -> tuple[Indices, Indices]:
    """One row of each combination of digits, and each row's place among those. A digit has its base."""
    keys, n_keys = digits[0][0].astype(np.intp), digits[0][1]
    for digit, base in digits[1:]:
        if n_keys * base > np.iinfo(np.intp).max:
            keys, n_keys = _ranked(keys, n_keys)
        keys *= base
        keys += digit
        n_keys *= base
    keys, n_keys = _ranked(keys, n_keys)
    examples = np.empty(n_keys, np.intp)
    examples[keys] = np.arange(len(keys))
    return examples, keys


def _ranked(keys: Indices, n_keys: int) -> tuple[Indices, int]:
    if n_keys > 4 * len(keys):  # a table of every key would cost more than a sort
        found, ranks = np.unique(keys, return_inverse=True)
        return ranks, len(found)
    occurs = np.zeros(n_keys, np.bool_)
    occurs[keys] = True
    return (np.cumsum(occurs) - 1).take(keys), int(occurs.sum())


def outcome_indices(model: Model) -> Indices:
    """The outcome of each rule, then of the default, as an index into `model.classes`."""
    return np.array([model.classes.index(rule.outcome) for rule in (*model.rules, model.default)])


def class_probabilities(model: Model) -> Floats:
    """A row for each rule, then for the default, and a column for each class."""
    return np.array([rule.probabilities for rule in (*model.rules, model.default)], dtype=np.float64)


def reported_probabilities(model: Model) -> Floats:
    """For each rule, then the default: the probability of `pos_label`, or without one, of its own outcome."""
    probabilities = class_probabilities(model)
    if model.pos_label is not None:
        return probabilities[:, model.classes.index(model.pos_label)]
    return probabilities[np.arange(len(probabilities)), outcome_indices(model)]


def outputs_by_rule(model: Model) -> dict[str, Sequence[Label]]:
    """Each output's value for each rule, then for the default."""
    rules = (*model.rules, model.default)
    outcomes = [rule.outcome if model.classes else float(rule.outcome) for rule in rules]
    certainty = (
        {"probability": reported_probabilities(model).tolist()}
        if model.classes
        else {"spread": [float(rule.spread or 0) for rule in rules]}
    )
    return {"prediction": outcomes, **certainty, "rule": [*range(1, len(rules)), 0]}
