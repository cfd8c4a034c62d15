"""What each column of a lazy table is to a fit."""

from dataclasses import dataclass, replace

from rapidrules.engines.weights import weight_position
from rapidrules.rules.table import Task
from rapidrules.settings import Settings
from rapidrules.tables.frames import Frame
from rapidrules.tables.kinds import unusable
from rapidrules.tables.targets import distinct_labels, holds_amounts
from rapidrules.tables.training import chosen_columns
from rapidrules.tables.weights import read_groups, read_weights

HEAD_ROWS = 100_000  # enough to show whether values and rows repeat


@dataclass(frozen=True)
class Roles:
    """Columns go by position."""

    target: int
    weight: int | None
    groups: int | None
    features: tuple[int, ...]
    coded: frozenset[int]
    task: Task | None
    notes: tuple[str, ...] = ()
    """Why columns were left out."""

    @classmethod
    def of(
        cls,
        header: Frame,
        y: str,
        weight: str | None,
        groups: str | None,
        task: Task | None,
        settings: Settings,
    ) -> "Roles":
        named = (
            header.position(y, "to use as the target"),
            weight_position(header, weight),
            None if groups is None else header.position(groups, "to use as groups"),
        )
        coded = chosen_columns(header, settings.categorical, "to treat as categorical")
        others = {*named, *chosen_columns(header, settings.ignore, "to ignore")}
        features = tuple(place for place in range(len(header.names)) if place not in others)
        return cls(*named, features, frozenset(coded), task)

    @property
    def keys(self) -> list[int]:
        """Rows that agree in these columns are the same to a learner."""
        return sorted({*self.features, self.target, *([] if self.groups is None else [self.groups])})


def with_task(roles: Roles, head: Frame) -> Roles:
    """The task stays open unless the first rows show amounts."""
    _check_types(roles, head)
    is_regression = roles.task is None and holds_amounts(head.column(roles.target))
    return replace(roles, task="regression") if is_regression else roles


def _check_types(roles: Roles, head: Frame) -> None:
    """The readers of frames refuse, in their usual words, what no engine could count."""
    distinct_labels(head.column(roles.target))
    if roles.groups is not None and unusable(head.column(roles.groups)) == "nested values":
        read_groups(head, head.names[roles.groups], None)
    if roles.weight is not None and unusable(head.column(roles.weight)):
        read_weights(head, head.names[roles.weight])
