"""The literals from which formulas are built, and all the rows as a ground to judge them on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import BinTest, negate
from rapidrules.coverage.covers import Words
from rapidrules.coverage.items import list_items
from rapidrules.coverage.rows import Rows
from rapidrules.coverage.runs import Runs
from rapidrules.run import Run

DECILES = np.arange(1, 10) / 10


def list_literals(rows: Rows, spread: bool, negated: bool) -> list[BinTest]:
    """Both sides of each decile, `=` and `!=`, and the tests for null. The never-literal is first.

    A CNF's literals, like any, are false of a missing value. So `negated`, in its rules, they are true.
    """
    literals = []
    for item in list_items(rows, DECILES, spread):
        feature = rows.features[item.feature]
        literals.append(item)
        if item.or_null or (item.listed and feature.n_bins > 2):
            literals.append(negate(item, feature)._replace(or_null=False))
    if negated:
        literals = [negate(literal, rows.features[literal.feature]) for literal in literals]
        literals.reverse()  # stricter bounds still come later, as ladders need
    return [BinTest(0), *literals]


@dataclass(frozen=True, eq=False)
class AllRows:
    """Each row is worth its count."""

    runs: Runs
    passing: Words
    label: int
    everyone: Words
    """The rows that count, which for a decision list are those that earlier classes leave."""

    def weigh(self, rows: Words, within: Words) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        left, runs = (within & self.everyone)[None], self.runs
        own, both = (
            runs.count_shared(left, rows, Run(), label)[0] * runs.unit for label in (self.label, None)
        )
        return own, both - own
