"""Small random tables, and slow but plain twins of what the engine computes."""

import numpy as np
import pyarrow as pa

from rapidrules.coverage.bin_tests import BinTest
from rapidrules.coverage.features import CategoryFeature
from rapidrules.coverage.rows import collect_rows
from rapidrules.run import Run
from rapidrules.tables.training import training_table


def random_columns(rng, n_rows, missing=0.1):
    """A column of each kind, with gaps."""

    def with_gaps(values):
        return [None if rng.random() < missing else value for value in values.tolist()]

    return {
        "amount": with_gaps(rng.normal(size=n_rows).round(2)),
        "level": with_gaps(rng.integers(0, 4, n_rows)),
        "colour": with_gaps(rng.choice(["red", "green", "blue", "grey"], n_rows)),
        "flag": with_gaps(rng.random(n_rows) < 0.4),
    }


def random_labels(rng, columns, n_classes=2):
    """Labels that the columns explain in part."""
    signal = [(a or 0) > 0.2 or c == "red" for a, c in zip(columns["amount"], columns["colour"], strict=True)]
    return np.where(rng.random(len(signal)) < 0.4, rng.integers(0, n_classes, len(signal)), signal)


def rows_of(X, y, seed=0, **arguments):
    table = training_table(pa.table(X) if isinstance(X, dict) else X, y, **arguments)
    return collect_rows(table, seed, Run())


def random_rows(seed, n_rows=80, n_classes=2, max_weight=5):
    rng = np.random.default_rng(seed)
    columns = random_columns(rng, n_rows)
    weights = rng.integers(1, max_weight + 1, n_rows)
    return rows_of(columns, random_labels(rng, columns, n_classes), sample_weight=weights)


def passes(rows, tests):
    """Which rows pass every test, one row at a time."""

    def passes_one(test, bin_):
        if bin_ == rows.features[test.feature].n_bins:
            return test.or_null
        return (bin_ in test.listed) != test.negated if test.listed else test.low <= bin_ <= test.high

    return np.array(
        [all(passes_one(t, rows.bins[t.feature, row]) for t in tests) for row in range(len(rows))]
    )


def random_conjunctions(rng, rows, count=12, max_length=2):
    def random_test():
        place = int(rng.integers(len(rows.features)))
        feature, or_null = rows.features[place], bool(rng.integers(2))
        if isinstance(feature, CategoryFeature):
            listed = tuple(
                rng.choice(feature.n_bins, rng.integers(1, feature.n_bins), replace=False).tolist()
            )
            return BinTest(place, or_null=or_null, negated=bool(rng.integers(2)), listed=listed)
        return BinTest(place, *rng.integers(feature.n_bins, size=2).tolist(), or_null=or_null)

    return [tuple(random_test() for _ in range(rng.integers(max_length + 1))) for _ in range(count)]
