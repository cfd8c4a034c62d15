"""Of rules that do the same on every row, prefer the one that a person would write."""

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import BinTest, Conjunction
from rapidrules.coverage.covers import first_to_fire, members
from rapidrules.coverage.features import CategoryFeature
from rapidrules.coverage.rows import Rows

MANY_ROWS = 20  # that so many all have one value is no accident


def said_plainly(conjunctions: list[Conjunction], rows: Rows) -> list[Conjunction]:
    """Of exact rules for one class: where many rows need a rule and all have one value, name that value."""
    for rule, tests in enumerate(conjunctions):
        if any(test.negated for test in tests):
            covers = rows.covers([*conjunctions[:rule], *conjunctions[rule + 1 :], tests])
            needing = members(first_to_fire(covers, rows.everyone)[-2])
            if len(needing) >= MANY_ROWS:
                conjunctions[rule] = tuple(_naming_the_value(test, rows, needing) for test in tests)
    return conjunctions


def _naming_the_value(test: BinTest, rows: Rows, needing: NDArray[np.intp]) -> BinTest:
    feature, (value, *others) = (
        rows.features[test.feature],
        np.unique(rows.bins[test.feature, needing]).tolist(),
    )
    named = isinstance(feature, CategoryFeature) and value < len(feature.categories)
    return BinTest(test.feature, listed=(value,)) if test.negated and named and not others else test
