"""Models built by hand, and six rows whose fate under `CHURN` is easy to work out."""

from dataclasses import replace

import numpy as np

from rapidrules.rules.conditions import IsNull, OneOf, Range
from rapidrules.rules.model import Model, Rule
from rapidrules.rules.table import Categories, Column, Table

CHURN = Model(
    columns=(
        Column("id", None),
        Column("contract", "category", ("monthly", "yearly")),
        Column("tenure", "number"),
        Column("charges", "number"),
    ),
    target="churn",
    classes=("no", "yes"),
    pos_label="yes",
    rules=(
        Rule(
            (OneOf("contract", ("monthly",)), Range("tenure", at_most=6.0)),
            "yes", 612.0, 0.74, 612.0, 0.74, (0.25, 0.75),
        ),
        Rule((Range("charges", above=95.0, or_null=True),), "yes", 288.0, 0.61, 200.0, 0.55, (0.4, 0.6)),
        Rule((Range("tenure", 3.0, 5.0),), "no", 90.0, 0.6, 1.0, 1.0, (0.7, 0.3)),
    ),
    default=Rule((), "no", 4790.0, 0.83, 4790.0, 0.83, (0.8, 0.2)),
    form="set",
    learner="rapid",
)  # fmt: skip

# The rules that fire, numbered from 1, are {1, 2, 3}, {2}, {3}, none, none and {1}.
ROWS = {
    "contract": ["monthly", "yearly", "yearly", None, "monthly", "monthly"],
    "tenure": [4.0, 20.0, 5.0, 3.0, None, 6.0],
    "charges": [100.0, None, 95.0, 10.0, 10.0, 10.0],
    "churn": ["yes", "no", "no", "no", "yes", "yes"],
}
TABLE = Table(
    6,
    {
        "contract": Categories(np.array([0, 1, 1, -1, 0, 0], dtype=np.int32), ("monthly", "yearly")),
        "tenure": np.array(ROWS["tenure"], dtype=float),
        "charges": np.array(ROWS["charges"], dtype=float),
    },
)

EVERY_FEATURE = Model(
    columns=(
        Column("id", None),
        Column("région", "category", ("north", "o'brien"), None),
        Column("amount", "number"),
        Column("branch", "code", (1.0, 7.0)),
        Column("member", "boolean"),
    ),
    target=None,
    classes=(-1, 0, 2),
    pos_label=None,
    rules=(
        Rule(
            (OneOf("région", ("north", "o'brien"), True, True), Range("amount", 1e-6, 1e15, True)),
            2, 10.5, 0.5, 10.5, 0.5, (0.25, 0.25, 0.5),
        ),
        Rule(
            (OneOf("branch", (7.0,)), OneOf("member", (True,)), IsNull("amount", True)),
            -1, 8.0, 0.75, 4.0, 1.0, (0.75, 0.125, 0.125),
        ),
    ),
    default=Rule((), 0, 20.0, 0.9, 20.0, 0.9, (0.05, 0.9, 0.05)),
    form="list",
    learner="rapid",
    notes=("A note.",),
    cut_short=True,
)  # fmt: skip


def relabelled(no, yes):
    """`CHURN` with other labels."""
    label = {"no": no, "yes": yes}
    *rules, default = (replace(rule, outcome=label[rule.outcome]) for rule in (*CHURN.rules, CHURN.default))
    return replace(CHURN, classes=(no, yes), pos_label=yes, rules=tuple(rules), default=default)
