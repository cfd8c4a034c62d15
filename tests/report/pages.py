"""Rules and rows for the tests of the report. pandas runs the same rules, to work figures out."""

import numpy as np
import pandas as pd

from rapidrules import RuleSet
from rapidrules.rules.tally import tally_rows
from rapidrules.tables.scoring import labelled_table

PREMISES = ["a > 0.6 and b <= 0.5", "c > 0.7", "a <= 0.3", "b > 0.9"]
OUTCOMES = ["yes", "yes", "no", "yes"]


def made_up_rows(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.random((n_rows, 3)), columns=list("abc"))
    return rows.assign(
        y=np.where(rng.random(n_rows) < rows.a * rows.c + 0.15, "yes", "no"),
        amount=40 * rows.a + rng.normal(size=n_rows),
        region=rng.choice(["east", "north", "west"], n_rows),
        weight=rng.uniform(0.2, 3, n_rows),
    )


def written(rows, joint="if", outcomes=OUTCOMES, default="no", target="y", **options):
    lines = [f"{premise} then {outcome!r}" for premise, outcome in zip(PREMISES, outcomes, strict=True)]
    text = "if " + f"\n{joint} ".join(lines) + f"\notherwise {default!r}"
    return RuleSet.from_text(text, rows[["a", "b", "c", target]], target, **options)


def covers(rows):
    """(rules, rows)."""
    return np.array([rows.eval(premise) for premise in PREMISES])


def deciding(rows):
    return np.select(covers(rows), range(len(PREMISES)), len(PREMISES))


def predictions(rows):
    return np.array([*OUTCOMES, "no"])[deciding(rows)]


def tally_of(rules, rows, weight=None, groups=None):
    return tally_rows(rules.model, *labelled_table(rows, None, rules.model, sample_weight=weight)[:3], groups)
