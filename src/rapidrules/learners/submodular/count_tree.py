"""The RAPID paper's four FP-trees for each class: for each of two selections, the covered rows and the rest.

The paper moves "the subtree" of a rule from one tree to the other. But an itemset's rows lie under every
node whose path holds it, so these follow the header links, and are exact. A class's trees share their
nodes and links, and each has its own counts; a node with no count is not in that tree.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel
from rapidrules.learners.submodular.fp_tree import END, ROOT, Counts, FPTree, Nodes


class TreePair(NamedTuple):
    covered: Counts
    uncovered: Counts
    references: Nodes
    """The selected itemsets that each node's path holds. With these, `covered` is the Count FP-tree."""

    @classmethod
    def with_nothing_covered(cls, tree: FPTree) -> "TreePair":
        return cls(np.zeros_like(tree.counts), tree.counts.copy(), np.zeros_like(tree.items))

    def copy(self) -> "TreePair":
        return TreePair(self.covered.copy(), self.uncovered.copy(), self.references.copy())


@kernel
def find_tops(tree: FPTree, itemset: Nodes, tops: Nodes) -> int:
    """List the nodes of the itemset's last item whose paths hold the rest: the tops of its subtrees."""
    n_tops, node = 0, tree.headers[itemset[-1]]
    while node != END:
        above, wanted = tree.parents[node], len(itemset) - 2
        while wanted >= 0 and tree.items[above] >= itemset[wanted]:
            wanted -= tree.items[above] == itemset[wanted]
            above = tree.parents[above]
        tops[n_tops] = node
        n_tops, node = n_tops + (wanted < 0), tree.links[node]
    return n_tops


@kernel
def supports_in(counts: Counts, tops: Nodes, starts: NDArray[np.intp], rules: Counts) -> None:
    """Replace each rule's number by its support in one tree. Its tops begin at its entry in `starts`."""
    for place in range(len(rules)):
        support = 0
        for top in tops[starts[rules[place]] : starts[rules[place] + 1]]:
            support += counts[top]
        rules[place] = support


@kernel
def covered_only_by(tree: FPTree, pair: TreePair, tops: Nodes) -> int:
    """The rows that would leave the covered tree if the selected itemset with these tops were dropped."""
    count = 0
    for top in tops:
        node = top
        while node < tree.subtree_ends[top]:
            if pair.references[node] == 1:
                count, node = count + tree.endings[node], node + 1
            else:  # references only rise on the way down
                node = tree.subtree_ends[node]
    return count


@kernel
def refer(tree: FPTree, pair: TreePair, tops: Nodes, change: int) -> None:
    """Select an itemset (+1) or drop it (-1), and move the rows whose first or last reference that is."""
    for top in tops:
        for node in range(top, tree.subtree_ends[top]):
            before = pair.references[node]
            pair.references[node] += change
            if tree.endings[node] and (before == 0 or pair.references[node] == 0):
                above = node
                while above >= ROOT:
                    pair.covered[above] += change * tree.endings[node]
                    pair.uncovered[above] -= change * tree.endings[node]
                    above = tree.parents[above]
