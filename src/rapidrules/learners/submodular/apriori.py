"""Apriori (Agrawal and Srikant), with its supports counted on bitsets."""

from itertools import combinations, groupby

from rapidrules.coverage.bin_tests import BinTest
from rapidrules.coverage.runs import Runs
from rapidrules.learners.submodular.mining import can_join


def apriori(
    runs: Runs, items: list[BinTest], floor: int, max_length: int, limit: int
) -> dict[tuple[int, ...], int] | None:
    """The supports, over all rows, of the itemsets that reach `floor`. None if they number over `limit`."""
    found: dict[tuple[int, ...], int] = {}
    proposed: list[tuple[int, ...]] = [(item,) for item in range(len(items))]
    for length in range(1, max_length + 1):
        level: dict[tuple[int, ...], int] = {}
        for start in range(0, len(proposed), limit):
            block = proposed[start : start + limit]
            supports = runs.count(runs.covers([tuple(items[item] for item in itemset) for itemset in block]))
            level |= {
                itemset: support
                for itemset, support in zip(block, supports.tolist(), strict=True)
                if support >= floor
            }
            if len(found) + len(level) > limit:
                return None
        found |= level
        proposed = _join_and_prune(level, items) if length < max_length else []
    return found


def _join_and_prune(level: dict[tuple[int, ...], int], items: list[BinTest]) -> list[tuple[int, ...]]:
    """Join itemsets that differ only in their last item, and keep those whose subsets are all frequent."""
    proposed = []
    for prefix, family in groupby(level, key=lambda itemset: itemset[:-1]):
        lasts = [itemset[-1] for itemset in family]
        joinable = can_join([items[last] for last in lasts], [items[last] for last in lasts])
        for one, other in combinations(range(len(lasts)), 2):
            joined = (*prefix, lasts[one], lasts[other])
            if joinable[one, other] and all(
                subset in level for subset in combinations(joined, len(joined) - 1)
            ):
                proposed.append(joined)
    return proposed
