"""Frequent-pattern trees (Han, Pei and Yin) in arrays, and FP-Growth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel

ROOT, END = 0, -1
MAX_GROWN_CELLS = 20_000_000  # of pattern bases: the work after which FP-Growth gives up
TREE_CELLS = 3000  # what one more conditional tree costs, however small

Nodes = NDArray[np.int32]
Counts = NDArray[np.int64]
Transactions = NDArray[np.bool_]
"""(rows, items)"""
Supports = dict[tuple[int, ...], int]
"""By itemset, whose item numbers rise."""


class FPTree(NamedTuple):
    """Nodes are in preorder, so a subtree is a run of nodes. Items rise along a path."""

    items: Nodes
    parents: Nodes
    subtree_ends: Nodes
    links: Nodes
    """The next node of the same item."""
    headers: Nodes
    """Each item's first node."""
    counts: Counts
    """The rows that pass through a node."""
    endings: Counts
    """The rows that end there."""


def build_tree(transactions: Transactions, counts: Counts) -> FPTree:
    """The tree is smallest if the commonest items come first."""
    keys = np.ascontiguousarray(np.packbits(np.column_stack([transactions, counts < 0]), axis=1))
    order = np.argsort(keys.view(f"V{keys.shape[1]}").ravel())
    size = 1 + np.count_nonzero(transactions)
    items, parents, ends, links = np.empty((4, size), np.int32)
    headers, tallies = np.full(transactions.shape[1], END, np.int32), np.zeros((2, size), np.int64)
    tree = FPTree(items, parents, ends, links, headers, tallies[0], tallies[1])
    n_nodes = _insert_sorted(tree, np.ascontiguousarray(transactions[order]), counts[order])
    return FPTree._make(array if array is headers else array[:n_nodes] for array in tree)


def fp_growth(
    transactions: Transactions,
    counts: Counts,
    floor: int,
    max_length: int,
    joinable: NDArray[np.bool_],
    limit: int,
) -> Supports | None:
    """The itemsets of `joinable` items with support of `floor` or more. None if past `limit`."""
    found: Supports = {}
    cells = 0

    def grow(base: Transactions, counts: Counts, names: NDArray[np.intp], suffix: tuple[int, ...]) -> bool:
        nonlocal cells
        supports = np.einsum("ri,r->i", base, counts)
        allowed = joinable[suffix[-1], names] if suffix else True
        frequent = np.flatnonzero((supports >= floor) & allowed)
        frequent = frequent[np.argsort(-supports[frequent], kind="stable")]
        names = names[frequent]
        for name, support in zip(names.tolist(), supports[frequent].tolist(), strict=True):
            found[tuple(sorted((*suffix, name)))] = support
        cells += TREE_CELLS + base.size
        if len(found) > limit or cells > MAX_GROWN_CELLS:
            return False
        if len(suffix) + 1 == max_length or len(names) < 2:
            return True
        tree = build_tree(base[:, frequent], counts)
        sizes = np.bincount(tree.items[1:])
        for item in range(1, len(names)):
            paths, path_counts = np.zeros((sizes[item], item), bool), np.empty(sizes[item], np.int64)
            _read_pattern_base(tree, item, paths, path_counts)
            if not grow(paths, path_counts, names[:item], (*suffix, int(names[item]))):
                return False
        return True

    return found if grow(transactions, counts, np.arange(transactions.shape[1]), ()) else None


@kernel
def _insert_sorted(tree: FPTree, transactions: Transactions, counts: Counts) -> int:
    """Sorted rows that share a prefix are neighbours, so each row branches off the path of the one before."""
    tree.items[ROOT], tree.parents[ROOT] = -1, END
    n_nodes, node = 1, ROOT
    for row in range(len(transactions)):
        shared = 0
        while (
            row
            and shared < transactions.shape[1]
            and transactions[row, shared] == transactions[row - 1, shared]
        ):
            shared += 1
        while tree.items[node] >= shared:
            node = tree.parents[node]
        for item in range(shared, transactions.shape[1]):
            if transactions[row, item]:
                tree.items[n_nodes], tree.parents[n_nodes], tree.links[n_nodes] = (
                    item,
                    node,
                    tree.headers[item],
                )
                tree.headers[item] = node = n_nodes
                n_nodes += 1
        tree.endings[node] += counts[row]
    for node in range(n_nodes):
        tree.counts[node], tree.subtree_ends[node] = tree.endings[node], node + 1
    for node in range(n_nodes - 1, ROOT, -1):
        parent = tree.parents[node]
        tree.counts[parent] += tree.counts[node]
        tree.subtree_ends[parent] = max(tree.subtree_ends[parent], tree.subtree_ends[node])
    return n_nodes


@kernel
def _read_pattern_base(tree: FPTree, item: int, paths: Transactions, counts: Counts) -> None:
    """The path above each of an item's nodes, with that node's count."""
    node = tree.headers[item]
    for row in range(len(counts)):
        counts[row], above = tree.counts[node], tree.parents[node]
        while above != ROOT:
            paths[row, tree.items[above]] = True
            above = tree.parents[above]
        node = tree.links[node]
