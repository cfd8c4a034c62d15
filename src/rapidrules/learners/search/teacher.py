"""Made-up rows near the real ones, labelled by a forest.

What limits a few rules on a small table is noise, not the search. The forest averages the noise away,
and the rules learn from it where their boundaries belong.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rapidrules.coverage.features import Bins, CategoryFeature
from rapidrules.coverage.rows import Rows
from rapidrules.learners.search.forest import Forest, Workspace, vote
from rapidrules.learners.search.losses import Vector
from rapidrules.run import Run

BLEND = 0.25  # the share of a made-up row's cells that come from a second row of its class
TAUGHT_WEIGHT = 3  # the most that all the made-up rows weigh, against all the real ones
BAG = 0.8  # the share of the rows that each tree learns from
N_GROVES = 4  # groups of trees with their own votes, so that any number of threads gives the same sum
TREES_PER_GROVE = range(4, 17)  # as many as make about `GROVE_ROWS` rows
GROVE_ROWS = 30_000
SMOOTH_LEAVES = 200  # probabilities need leaves of more than a row


def teach(
    rows: Rows, n_new: int, smooth: bool, seed: int, run: Run
) -> tuple[Bins, NDArray[np.int32], Vector]:
    """The bins, labels and counts of the real rows, and then of `n_new` more.

    Their labels are the forest's choice, weighted by its margin or, if `smooth`, drawn by its probabilities.
    For a numeric target they are the level nearest to its mean.
    """
    rng, counts = np.random.default_rng(seed), rows.counts / rows.grain
    sources = np.resize(rng.permutation(len(rows)), n_new)
    bins = _blend(rows, sources, rng)
    is_category = np.array([isinstance(feature, CategoryFeature) for feature in rows.features])
    leaf_rows = max(1, len(rows) // SMOOTH_LEAVES) if smooth else 1
    levels = (
        np.empty(0)
        if rows.amounts is None
        else (rows.amounts.levels - rows.amounts.levels[0]) / np.ptp(rows.amounts.levels)
    )
    amounts = levels[rows.labels] if len(levels) else levels
    forest = Forest(bins, rows.labels, counts, amounts, is_category, int(3 * np.sqrt(len(bins))), leaf_rows)
    votes = np.sum(run.map(lambda rng: _poll_grove(forest, rows, n_new, rng), rng.spawn(N_GROVES)), axis=0)
    weights = counts[sources]
    if len(levels):
        labels = ((levels[1:] + levels[:-1]) / 2).searchsorted(votes[:, 1] / votes.sum(axis=1))
    elif smooth:
        labels = (votes.cumsum(axis=1) > rng.random((n_new, 1)) * votes.sum(axis=1, keepdims=True)).argmax(
            axis=1
        )
    else:
        runner_up, winner = np.partition(votes, -2, axis=1)[:, -2:].T
        labels, weights = votes.argmax(axis=1), weights * (winner - runner_up)
    weights *= min(TAUGHT_WEIGHT, n_new / len(rows)) * counts.sum() / max(weights.sum(), 1e-9)
    return bins, np.append(rows.labels, labels.astype(np.int32)), np.append(counts, weights)


def _blend(rows: Rows, sources: NDArray[np.intp], rng: Generator) -> Bins:
    by_label = np.argsort(rows.labels, kind="stable")
    starts, labels = rows.labels[by_label].searchsorted(np.arange(rows.n_classes + 1)), rows.labels[sources]
    donors = by_label[rng.integers(starts[labels], starts[labels + 1])]
    end = len(rows) + len(sources)
    bins = np.zeros((len(rows.features), end + -end % 64), np.uint16)
    bins[:, : len(rows)] = rows.bins[:, : len(rows)]
    swapped = rng.integers(0, 256, (len(bins), len(sources)), np.uint8) < 256 * BLEND
    bins[:, len(rows) : end] = np.where(
        swapped, rows.bins.take(donors, axis=1), rows.bins.take(sources, axis=1)
    )
    return bins


def _poll_grove(forest: Forest, rows: Rows, n_new: int, rng: Generator) -> NDArray[np.float64]:
    width = 2 if len(forest.amounts) else rows.n_classes
    votes, state = np.zeros((n_new, width)), rng.integers(1, 2**63, 1, np.uint64)
    workspace = Workspace(np.empty((len(rows) + 2, 4), np.int64), np.empty((2, width)), state)
    for _ in range(np.clip(GROVE_ROWS // len(rows), TREES_PER_GROVE[0], TREES_PER_GROVE[-1])):
        members = rng.permutation(len(rows))[: max(2, int(BAG * len(rows)))].astype(np.uint32)
        vote(forest, members, np.arange(len(rows), len(rows) + n_new, dtype=np.uint32), votes, workspace)
    return votes
