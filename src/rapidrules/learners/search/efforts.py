"""What each value of `size` asks of the search."""

from typing import NamedTuple


class Effort(NamedTuple):
    price: float
    """What a doubling of the size must take off the root of the loss."""
    taught_rows: int
    """The teacher tops a table up to this many rows."""
    taught_penalty: float
    """The share of the penalty, weight for weight, that the teacher's cleaner labels still need."""
    taught_steps: int
    validated_rows: int = 12_000
    """Folds are added until they have searched this many rows."""
    keeps_rare_rules: bool = True
    """Whether a table that is just a few rules gets them all, however little the rarest adds."""


EFFORTS = {
    "small": Effort(0.0118, 10_000, 1.0, 1, keeps_rare_rules=False),
    "medium": Effort(0.0022, 10_000, 0.5, 1),
    "large": Effort(0.0005, 50_000, 0.24, 3),
}
# For numbers a step costs more and each row tells more, so fewer rows are taught and held back.
NUMBER_EFFORTS = {
    "small": Effort(0.02, 5_000, 1.0, 1, 1_500),
    "medium": Effort(0.004, 5_000, 0.3, 1, 1_500),
    "large": Effort(0.001, 30_000, 0.2, 2),
}
