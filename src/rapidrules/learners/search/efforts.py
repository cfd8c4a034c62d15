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
    may_hurry: bool = False
    """Whether the path may be brisk where there are many rows. The final fit is always careful."""


EFFORTS = {
    "small": Effort(0.0118, 10_000, 1.0, 1, keeps_rare_rules=False),
    "medium": Effort(0.0026, 10_000, 0.5, 1, may_hurry=True),
    "large": Effort(0.0005, 50_000, 0.24, 2, may_hurry=True),
}
# For numbers a step costs more and each row tells more, so fewer rows are taught and held back.
NUMBER_EFFORTS = {
    "small": Effort(0.02, 5_000, 1.0, 1, 1_500),
    "medium": Effort(0.004, 5_000, 0.3, 1, 1_500),
    "large": Effort(0.001, 30_000, 0.2, 2),
}


class Pace(NamedTuple):
    """How thorough each step of the path is."""

    patience: int
    """Rules that fail in a row before a class is left alone."""
    new_moves: int
    old_moves: int
    """The most changes to a rule that has just grown, and to one from an earlier step."""
    refining_rows: int
    thinning: int
    """A move must gain about the penalty. A sample keeps at least one row of this many times that."""
    first_stride: float
    """The penalty falls by this at the first step, and by half at the others."""
    overgrowth: float
    few_conditions: int
    """Rules that many times the best size, plus these, and no better, are learning noise."""


CAREFUL = Pace(3, 10, 10, 1024, 1, 2, 3, 10)
STEADY = CAREFUL._replace(overgrowth=1.5)  # with many rows, validation shows overgrowth sooner
BRISK = Pace(2, 3, 1, 512, 4, 4, 1.2, 5)  # and a greedy choice is seldom luck, so it needs less mending
MANY_ROWS = 8_000
