"""Rows that no candidate tells apart are counted as one, so a tall table of few columns becomes short."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import BinTest
from rapidrules.coverage.covers import members
from rapidrules.coverage.runs import Runs, lay_out
from rapidrules.rules.predicting import number_rows

MIN_WORDS = 128  # with shorter bitsets, a count is mostly the cost of asking for it


def merge_alike(runs: Runs, tests: Iterable[BinTest]) -> Runs:
    """Runs on which any conjunction of `tests` has exactly the same units of each class."""
    if len(runs.powers) < MIN_WORDS:
        return runs
    by_feature: dict[int, list[BinTest]] = {}
    for test in dict.fromkeys(tests):
        by_feature.setdefault(test.feature, []).append(test)
    rows, places = runs.rows, members(runs.everyone)
    digits = [(rows.labels[places], rows.n_classes)]  # the class leads, so the merged rows stand by class
    for feature, own in by_feature.items():
        groups = _groups_of_bins(own, rows.features[feature].n_bins)
        digits.append((groups.take(rows.bins[feature].take(places)), int(groups.max()) + 1))
    examples, group_of_row = number_rows(digits)
    if len(examples) > len(places) / 2:
        return runs
    units = np.zeros(len(examples), np.int64)
    np.add.at(units, group_of_row, 1 << runs.powers[places // 64])
    if units.max() >= 2**53:  # as counts, they would be rounded
        return runs
    return replace(lay_out(rows.select(places[examples], units.astype(np.float64))), unit=runs.unit)


def _groups_of_bins(tests: list[BinTest], missing_bin: int) -> NDArray[np.int32]:
    """The same number for bins that every test treats alike."""
    edges = sorted({missing_bin, *(edge for test in tests for edge in (test.low, test.high + 1))})
    listed = sorted({place for test in tests for place in test.listed})
    groups = np.searchsorted(edges, np.arange(missing_bin + 1), "right").astype(np.int32)
    groups[listed] = len(edges) + 1 + np.arange(len(listed))
    return groups
