"""The one model type: rules in order of priority, and a default."""

from dataclasses import dataclass
from typing import Literal

from rapidrules.rules.conditions import Condition
from rapidrules.rules.table import Column, Label

Form = Literal["set", "list", "segments", "cnf"]
"""Each rule of a set is true when read alone. A rule of a list speaks only of the rows that reach it.

Segments are a list whose rules are there for their probabilities, and may all name one class.
A CNF is a set whose rules are its clauses, negated: they name one class, and the default the other.
"""

Searched = Literal["rows", "bins", "sample"]
"""What the search saw: all the rows, all of them with numbers binned by the engine, or a sample."""


@dataclass(frozen=True)
class Rule:
    """If all `conditions` hold, then `outcome`. Counts are sums of weights over the training rows."""

    conditions: tuple[Condition, ...]
    outcome: Label
    support: float
    """The rows that it covers. The default covers the rows that no rule does."""
    precision: float | None
    """The share of those rows that have its outcome. None if it predicts a number, as below."""
    decided: float
    """The rows for which it is the first to fire."""
    decided_precision: float | None
    """The share of the decided rows that have its outcome."""
    probabilities: tuple[float, ...]
    """One for each of the model's classes."""
    spread: float | None = None
    """If it predicts a number: the standard deviation of the decided rows, whose mean is `outcome`."""
    passing: tuple[float, ...] = ()
    """For each condition, the rows that pass it, whatever the others say. Empty if they were not counted."""

    @property
    def n_conditions(self) -> int:
        return sum(condition.size for condition in self.conditions)


@dataclass(frozen=True)
class Model:
    """The first rule that fires decides, and `default` decides the rest."""

    columns: tuple[Column, ...]
    target: str | None
    classes: tuple[Label, ...]
    """Empty if the model predicts numbers."""
    pos_label: Label | None
    """The class whose probability is reported. None unless there are two classes."""
    rules: tuple[Rule, ...]
    default: Rule
    form: Form
    learner: str
    notes: tuple[str, ...] = ()
    """What a reader should know of how it was made, such as why it has no rules. One line each."""
    cut_short: bool = False
    """A time limit or Ctrl-C ended the search early."""
    searched: Searched = "rows"
    """The statistics are from all the rows in any case."""
    row_weight: float = 1.0
    """What a usual training row weighed, so that the statistics show how many rows they rest on."""

    @property
    def n_conditions(self) -> int:
        return sum(rule.n_conditions for rule in self.rules)

    @property
    def distinct_conditions(self) -> tuple[Condition, ...]:
        return tuple(dict.fromkeys(condition for rule in self.rules for condition in rule.conditions))

    @property
    def used_columns(self) -> tuple[Column, ...]:
        used = {condition.column for rule in self.rules for condition in rule.conditions}
        return tuple(column for column in self.columns if column.name in used)
