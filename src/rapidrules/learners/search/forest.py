"""One randomised tree, grown and applied in a single pass, so that it is never stored."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel, subkernel
from rapidrules.coverage.features import Bins

MAX_PROBES = 128  # rows on which a node's splits are compared
DRAWS_PER_TRY = 5  # a draw fails when its two rows agree on its feature

Places = NDArray[np.uint32]


class Forest(NamedTuple):
    """What a tree learns from. `bins` also holds, after the labelled rows, those that it votes on."""

    bins: Bins
    labels: NDArray[np.int32]
    counts: NDArray[np.float64]
    amounts: NDArray[np.float64]
    """Empty for classes. Else each row's amount, from 0 to 1, which counts as that share of a row of class 1
    and the rest of class 0. Gini impurity is then the variance, and the votes for class 1 are the mean."""
    is_category: NDArray[np.bool_]
    n_tries: int
    """Splits tried at each node."""
    leaf_rows: int


class Workspace(NamedTuple):
    nodes: NDArray[np.int64]
    """A stack of (first member, end of members, first guest, end of guests)."""
    tallies: NDArray[np.float64]
    """By class: a node's rows, and those that a split sends left."""
    random: NDArray[np.uint64]


@kernel
def vote(
    forest: Forest, members: Places, guests: Places, votes: NDArray[np.float64], workspace: Workspace
) -> None:
    """Grow a tree on `members`, take `guests` down it, and add their leaves' class shares to `votes`."""
    nodes, tally, depth = workspace.nodes, workspace.tallies[0], 1
    nodes[0, 0], nodes[0, 1], nodes[0, 2], nodes[0, 3] = 0, len(members), 0, len(guests)
    while depth:
        depth -= 1
        first, end, first_guest, guests_end = (
            nodes[depth, 0],
            nodes[depth, 1],
            nodes[depth, 2],
            nodes[depth, 3],
        )
        if first_guest == guests_end:
            continue
        here, visiting = members[first:end], guests[first_guest:guests_end]
        feature, low, high = _choose_split(forest, here, workspace)
        if feature >= 0:
            middle = first + _partition(here, forest.bins[feature], low, high)
            guests_middle = first_guest + _partition(visiting, forest.bins[feature], low, high)
            nodes[depth, 1], nodes[depth, 3] = middle, guests_middle
            nodes[depth + 1, 0], nodes[depth + 1, 1] = middle, end
            nodes[depth + 1, 2], nodes[depth + 1, 3] = guests_middle, guests_end
            depth += 2
            continue
        total = _tally(forest, here, tally)
        for label in range(len(tally)):
            if tally[label]:
                for guest in visiting:
                    votes[guest - len(forest.labels), label] += tally[label] / total


@subkernel
def _choose_split(forest: Forest, members: Places, workspace: Workspace) -> tuple[int, int, int]:
    """The best by Gini of a few random splits, each between two rows of different classes.

    Gives a feature and the bins that go left, or feature -1 for a leaf.
    """
    tally, left, labels = workspace.tallies[0], workspace.tallies[1], forest.labels
    best, split, rival = 0.0, (-1, 0, 0), -1
    for row in members:
        if labels[row] != labels[members[0]]:
            rival = int(row)
            break
    if rival < 0 or len(members) <= forest.leaf_rows:
        return split
    probes, tries_left = members[:MAX_PROBES], min(forest.n_tries, len(members))
    _tally(forest, probes, tally)
    for _ in range(DRAWS_PER_TRY * forest.n_tries):
        one, other = (
            members[_draw(workspace.random, len(members))],
            members[_draw(workspace.random, len(members))],
        )
        if labels[one] == labels[other]:
            other = np.uint32(rival) if labels[one] != labels[rival] else members[0]
        feature = _draw(workspace.random, len(forest.is_category))
        column = forest.bins[feature]
        low = high = int(np.int64(column[one]))
        if low == column[other]:
            continue
        if not forest.is_category[feature]:
            low, high = 0, min(low, column[other]) + _draw(workspace.random, abs(low - column[other]))
        left[:] = 0.0
        for row in probes:
            _count(
                forest,
                row,
                forest.counts[row] * (np.uint64(column[row] - low) <= np.uint64(high - low)),
                left,
            )
        n_left = n_right = squares_left = squares_right = 0.0
        for label in range(len(tally)):
            right = tally[label] - left[label]
            n_left, squares_left = n_left + left[label], squares_left + left[label] * left[label]
            n_right, squares_right = n_right + right, squares_right + right * right
        purity = squares_left / max(n_left, 1e-9) + squares_right / max(n_right, 1e-9)
        if purity > best:
            best, split = purity, (feature, low, high)
        tries_left -= 1
        if tries_left == 0:
            break
    return split


@subkernel
def _tally(forest: Forest, rows: Places, tally: NDArray[np.float64]) -> float:
    total = 0.0
    tally[:] = 0.0
    for row in rows:
        _count(forest, row, forest.counts[row], tally)
        total += forest.counts[row]
    return total


@subkernel
def _count(forest: Forest, row: np.uint32, count: float, tally: NDArray[np.float64]) -> None:
    if len(forest.amounts):
        tally[0] += count * (1 - forest.amounts[row])
        tally[1] += count * forest.amounts[row]
    else:
        tally[np.uint32(forest.labels[row])] += count


@subkernel
def _partition(rows: Places, column: Bins, low: int, high: int) -> int:
    """Move the rows whose bin is from `low` to `high` to the front, with no branch, and count them."""
    n_front = np.uint64(0)
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[n_front] = rows[n_front], row
        n_front += np.uint64(np.uint64(column[row] - low) <= np.uint64(high - low))
    return int(np.int64(n_front))


@subkernel
def _draw(state: NDArray[np.uint64], below: int) -> int:
    """From the tree's own generator, so that trees in threads do not share one."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(state[0] >> np.uint64(33)) * below >> 31)
