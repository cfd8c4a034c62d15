"""What a learner hands back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rapidrules.coverage.bin_tests import Conjunction, kept_test, unpack
from rapidrules.coverage.covers import Words
from rapidrules.coverage.rows import Rows
from rapidrules.rules.model import Model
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
    path: tuple[tuple["Draft | None", float], ...] = ()
    """The sizes that were tried, each with its score on validation rows. None stands for this draft."""
    stricter: Callable[[Model], "Draft | None"] = lambda _: None
    """Takes this draft's model, counted on all the rows. If it breaks a limit there, gives another draft."""

    @classmethod
    def of_kept(cls, rows: Rows, policy: Policy | None = None) -> "Draft":
        """Only the user's own rules, if there are any."""
        tests = tuple((unpack(kept_test(len(rows.searched) + place)),) for place in range(len(rows.kept)))
        return cls(tests, tuple(kept.outcome for kept in rows.kept), policy or Policy(n_kept=len(tests)))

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
