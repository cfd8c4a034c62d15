"""A column that all but determines the target was probably recorded after it."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.features import Feature, NumberFeature
from rapidrules.coverage.rows import Rows
from rapidrules.rules.model import Model

LEFT_OVER = 0.03  # of the errors, or the variance, that there are with no rules
FEWEST_ERRORS = 10  # a column may explain fewer by chance
N_SUSPECTS = 3  # any learner leans on a leak, so only the columns that its rules use most are checked
N_BANDS = 64


def leak_warnings(model: Model, rows: Rows) -> list[str]:
    uses: Counter[str] = Counter()
    for rule in model.rules:
        uses.update({condition.column: round(rule.decided) + 1 for condition in rule.conditions})
    suspects = dict(uses.most_common(N_SUSPECTS)) if _is_nearly_exact(model, rows) else {}
    leaks = dict.fromkeys(
        feature.column.name
        for feature, bins in zip(rows.searched, rows.bins, strict=False)
        if feature.column.name in suspects and _determines(feature, bins[: len(rows)], rows)
    )
    return [
        f"Column {name!r} all but determines the target. If it is only known afterwards, ignore it."
        for name in leaks
    ]


def _is_nearly_exact(model: Model, rows: Rows) -> bool:
    """A free first test. With many classes or a numeric target, a few rules can't use all of a leak."""
    if len(model.classes) != 2:
        return True
    errors = sum(rule.decided * (1 - (rule.decided_precision or 0)) for rule in (*model.rules, model.default))
    return errors / rows.weights.sum() <= rows.class_counts.min() / rows.class_counts.sum() / 2


def _determines(feature: Feature, bins: NDArray[np.uint16], rows: Rows) -> bool:
    counts = rows.counts / rows.grain
    if rows.amounts is not None:
        bands = bins.astype(np.intp) * min(N_BANDS, feature.n_bins) // feature.n_bins
        levels, sizes = rows.amounts.levels[rows.labels], np.bincount(bands, counts)
        means = np.bincount(bands, counts * levels) / np.maximum(sizes, 1e-9)
        spare = counts.sum() - np.count_nonzero(sizes)
        return spare > FEWEST_ERRORS and counts @ (levels - means[bands]) ** 2 / spare < LEFT_OVER
    tally = np.bincount(
        bins.astype(np.intp) * rows.n_classes + rows.labels, counts, (feature.n_bins + 1) * rows.n_classes
    )
    tally = tally.reshape(-1, rows.n_classes)
    tally = tally[tally.any(axis=1)]
    # A value explains nothing by having a single row, nor an order by changing class at each step.
    if isinstance(feature, NumberFeature):
        luck = max(0, np.count_nonzero(np.diff(tally.argmax(axis=1))) - rows.n_classes)
    else:
        luck = np.count_nonzero(tally.sum(axis=1) <= 1)
    bare_errors = tally.sum() - tally.sum(axis=0).max()
    errors = tally.sum() - tally.max(axis=1).sum() + luck
    return bool(bare_errors >= FEWEST_ERRORS and errors <= LEFT_OVER * bare_errors)
