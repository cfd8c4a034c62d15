"""Why each row got its prediction: the deciding rule in words, with the row's own values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rapidrules.formats.literals import value_text
from rapidrules.formats.text import NO_RULE_FIRED, condition_text
from rapidrules.rules.arrays import Indices, Mask
from rapidrules.rules.conditions import Condition, IsNull, OneOf
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.scales import spelled
from rapidrules.rules.table import Categories, Cells, Column, Table
from rapidrules.tables.buffers import Arrow, from_numpy, from_strings
from rapidrules.tables.distinct import distinct

MISSING = "missing"


def row_reasons(model: Model, table: Table, deciding: Indices) -> Arrow:
    """Such as `tenure <= 6 (is 4) and contract = 'monthly'`."""
    order = np.argsort(deciding.astype(np.min_scalar_type(len(model.rules))), kind="stable")
    members = np.split(order, np.cumsum(np.bincount(deciding, minlength=len(model.rules) + 1))[:-1])
    columns = {column.name: column for column in model.used_columns}
    texts, text_of_row, n_texts = [], np.empty(len(deciding), np.intp), 0
    for rule, rows in zip((*model.rules, None), members, strict=True):
        own = from_strings([NO_RULE_FIRED]) if rule is None else _rule_reasons(rule, table, columns, rows)
        text_of_row[rows] = n_texts + np.arange(len(rows)) % max(len(own), 1)
        n_texts += len(own)
        texts.append(own)
    return pa.concat_arrays(texts).take(from_numpy(text_of_row))


def other_rules(patterns: Mask) -> list[str]:
    """For each set of rules that fire together, the numbers of all but the first."""
    pattern, rule = np.nonzero(patterns.T)
    later = np.append(False, pattern[1:] == pattern[:-1])[: len(rule)]
    ends = np.cumsum(np.bincount(pattern[later], minlength=patterns.shape[1]))
    numbers = from_numpy(rule[later] + 1).cast(pa.string())
    return pc.binary_join(
        pa.LargeListArray.from_arrays(from_numpy(np.append(0, ends)), numbers), _text(", ").cast(pa.string())
    ).to_pylist()


def _rule_reasons(rule: Rule, table: Table, columns: dict[str, Column], rows: Indices) -> Arrow:
    """One for each of `rows` or, if the conditions themselves say the values, one for all."""
    parts, words = [], ""
    for place, condition in enumerate(rule.conditions):
        words += " and " * bool(place) + condition_text(condition)
        if len(rows) and not _says_the_value(condition):
            parts += [
                _text(f"{words} (is "),
                _values(table.cells[condition.column], columns[condition.column], rows),
            ]
            words = ")"
    if not parts:
        return from_strings([words or "true"])
    return pc.binary_join_element_wise(*parts, _text(words), _text(""))


def _says_the_value(condition: Condition) -> bool:
    if isinstance(condition, IsNull):
        return not condition.negated
    return (
        isinstance(condition, OneOf)
        and len(condition.values) == 1
        and not (condition.negated or condition.or_null)
    )


def _values(cells: Cells, column: Column, rows: Indices) -> Arrow:
    if column.kind == "number" and isinstance(cells, np.ndarray):
        numbers = cells.take(rows).astype(np.float64) + 0.0  # as the rules compare them
        return from_numpy(numbers, ~np.isnan(numbers)).cast(pa.large_string()).fill_null(_text(MISSING))
    found = distinct(cells.codes.take(rows) if isinstance(cells, Categories) else cells.take(rows))
    values = found.values.to_pylist()
    if isinstance(cells, Categories):
        words = [MISSING if code < 0 else value_text(cells.values[code]) for code in values]
    else:
        words = [
            value_text(bool(value) if column.kind == "boolean" else spelled(value, column))
            for value in values
        ]
    return from_strings([*words, MISSING]).take(from_numpy(found.spread(np.arange(len(words)), len(words))))


def _text(text: str) -> pa.Scalar:
    return from_strings([text])[0]
