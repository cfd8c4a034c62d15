"""Whether a table's distinct rows would fit in memory, as they are or with their numbers in bins."""

from collections.abc import Iterable

import numpy as np

from rapidrules.coverage.cuts import MAX_CUTS, choose_cuts, sorted_sample
from rapidrules.engines.roles import HEAD_ROWS
from rapidrules.rules.arrays import Floats
from rapidrules.rules.predicting import number_rows
from rapidrules.rules.sampling import expected_distinct
from rapidrules.rules.table import TrainingTable
from rapidrules.tables.distinct import distinct
from rapidrules.tables.raw import Raw

ENGINE_CUTS = 255  # each is a branch in the query


def may_fit(columns: Iterable[Raw], budget: int) -> bool:
    """To judge by how often some of the rows repeat."""
    digits = [(found.codes.astype(np.intp) + 1, len(found.values) + 1) for found in map(distinct, columns)]
    return expected_distinct(np.bincount(number_rows(digits)[1])) < budget


def bin_tops(sample: TrainingTable, budget: int) -> dict[str, Floats]:
    """For each column of many numbers, the top of each bin. Empty unless the binned rows may fit."""
    step = 1 + len(sample.labels) // HEAD_ROWS
    tops = {}
    binned = [own[::step] for own in (sample.labels, sample.groups) if own is not None]
    for column in (column for column in sample.columns if column.kind):
        cells = sample.cells[column.name]
        some = cells[::step] if isinstance(cells, np.ndarray) else cells.codes[::step]
        if column.kind == "number" and len(np.unique(some)) > MAX_CUTS:
            ordered = sorted_sample(np.asarray(cells, np.float64))
            tops[column.name] = np.append(choose_cuts(ordered, ENGINE_CUTS), ordered[-1])
            some = tops[column.name].searchsorted(some)
        binned.append(some)
    return tops if tops and may_fit(binned, budget) else {}
