"""What a learner hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rapidrules.coverage.bin_tests import Conjunction
from rapidrules.coverage.covers import Words
from rapidrules.coverage.rows import Rows
from rapidrules.rules.settling import Policy, Settled, settle


@dataclass(frozen=True)
class Draft:
    """Rules on bins, not yet ordered or counted."""

    conjunctions: tuple[Conjunction, ...] = ()
    outcomes: tuple[int, ...] = ()
    policy: Policy = field(default_factory=Policy)
    notes: tuple[str, ...] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """What the estimator shows once it is fitted, by name."""

    def settle(self, rows: Rows) -> tuple[Settled, Words]:
        """The rules that stay when counted on `rows`, and their covers."""
        covers, outcomes = rows.covers(self.conjunctions), np.array(self.outcomes, np.intp)
        settled = settle(
            outcomes,
            rows.tally(covers),
            lambda order: rows.tally_decided(covers[order]),
            self.policy,
            rows.grain,
        )
        return settled, covers[settled.kept]

    def tally_new_rows(self, settled: Settled, rows: Rows) -> np.ndarray:
        """The counts by class of the `rows` that each settled rule decides, and then the default's."""
        return rows.tally_decided(rows.covers([self.conjunctions[rule] for rule in settled.kept]))
