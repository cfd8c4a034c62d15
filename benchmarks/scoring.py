"""How fast saved rules score, explain and report, and how often the report's drift is wrong."""

import timeit
import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.figures import run_figures
from benchmarks.tables import choose_tables
from rapidrules import DecisionSetClassifier, RAPIDClassifier, RulesWarning
from rapidrules.report.drift import find_drift
from rapidrules.tallying import tally_of

N_ROWS = 1_000_000
TABLES = ["adult", "bank_marketing", "credit_default", "magic", "letter"]
SPLITS = 10
MIXED = 0.5
COUNTS = ["number rules", "number flagged", "category rules", "category flagged", "other columns"]


def _best(work, times=3) -> float:
    return min(timeit.repeat(work, number=1, repeat=times))


def _tables(options, usual=None):
    for name, file in choose_tables(
        options.folder, None if options.tables or usual else ["suite"], options.tables or usual
    ).items():
        yield name, *file.load()


def speed(options):
    """A million rows in pandas, text as categories: seconds of boosting's predict, and our lead."""
    for name, X, y in _tables(options, TABLES):
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
        rules = DecisionSetClassifier().fit(X, y).ruleset_
        peer = HistGradientBoostingClassifier(random_state=0).fit(X, y)
        rows = np.random.default_rng(0).integers(len(X), size=N_ROWS)
        X, y = X.iloc[rows].reset_index(drop=True), y.iloc[rows].reset_index(drop=True)
        with threadpool_limits(options.threads):
            theirs = _best(lambda: peer.predict(X), 1)  # noqa: B023
        works = {"predict": (rules.predict, X), "explain": (rules.explain, X), "report": (rules.report, X, y)}
        ours = {work: _best(lambda call=call: call[0](*call[1:])) for work, call in works.items()}
        yield {"table": name, "rules": len(rules.rules), "boosting": theirs} | {
            f"{work}, times faster": theirs / seconds for work, seconds in ours.items()
        }


def one_row(options):
    """Microseconds to score a dict, with at most ten rules."""
    for name, X, y in _tables(options, TABLES):
        model = DecisionSetClassifier(max_rules=10, size="large").fit(X, y)
        rows = X.head(1000).to_dict("records")
        seconds = _best(lambda model=model, rows=rows: [model.predict(row) for row in rows])
        yield {"table": name, "rules": len(model.ruleset_.rules), "microseconds": 1e6 * seconds / len(rows)}


def drift(options):
    """Reports on unseen rows that flag a rule, and rules flagged after their column is shifted.

    The most used column of numbers moves by one standard deviation. In that of categories, half the rows
    take the commonest value. "other columns" are those said to have moved, though they were left alone.
    """
    for name, X, y in _tables(options):
        row = {"table": name}
        for learner, splits in ((DecisionSetClassifier(), SPLITS), (RAPIDClassifier(n_trials=5), 2)):
            found = pd.DataFrame(_drift_once(learner, X, y, seed) for seed in range(splits)).sum()
            prefix = "rapid " * isinstance(learner, RAPIDClassifier)
            row |= {f"{prefix}reports": splits, f"{prefix}false": found["false"]}
            row |= {} if prefix else found[COUNTS].to_dict()
        yield row


def _drift_once(learner, X, y, seed) -> dict:
    X, fresh, y, labels = train_test_split(X, y, test_size=0.5, random_state=seed)
    rules = learner.fit(X, y).ruleset_

    def drifts(table):
        return find_drift(rules.model, tally_of(rules.model, table, labels, None))

    def shifted(cells):
        return cells + cells.std()

    def mixed(cells):
        return cells.mask(np.random.default_rng(seed).random(len(cells)) < MIXED, cells.mode()[0])

    found = dict.fromkeys(COUNTS, 0) | {"false": int(any(rule.flagged for rule in drifts(fresh)))}
    for kind, change in {"number": shifted, "category": mixed}.items():
        uses = {
            column.name: np.array(
                [any(own.column == column.name for own in rule.conditions) for rule in rules.rules]
            )
            for column in rules.model.used_columns
            if column.kind == kind
        }
        if uses:
            name = max(uses, key=lambda name: uses[name].sum())
            *after, _ = drifts(fresh.assign(**{name: change(fresh[name])}))
            found[f"{kind} rules"] = uses[name].sum()
            found[f"{kind} flagged"] = np.array([rule.flagged for rule in after])[uses[name]].sum()
            found["other columns"] += len({other for rule in after for other in rule.moved_columns} - {name})
    return found


def main(argv: list[str] | None = None) -> None:
    warnings.simplefilter("ignore", RulesWarning)
    run_figures("scoring", __doc__, [speed, one_row, drift], argv)


if __name__ == "__main__":
    main()
