"""The objective's counts, taken from bitsets."""

from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import kernel
from rapidrules.coverage.covers import Words
from rapidrules.coverage.runs import Runs, Totals, count_both
from rapidrules.learners.submodular.merging import merge_alike
from rapidrules.learners.submodular.mining import Candidates
from rapidrules.run import Run

# A counter's bitsets: rows that no selected rule covers, rows that one does, then the count's binary digits.
BY_NONE, BY_ONE, DIGITS = range(3)
# A candidate's span: the first word of its class, the end, and the place of its cover.
START, STOP, COVER = range(3)
OVERLAP_STRIPS = 12  # the table of overlaps is symmetric, so each strip is counted from the diagonal on


class BitsetEngine:
    def __init__(self, runs: Runs, candidates: Candidates, run: Run) -> None:
        runs = merge_alike(runs, chain.from_iterable(candidates.conjunctions))
        self.unit, self.total = runs.unit, int(runs.count(runs.everyone[None])[0])
        self.powers, self._everyone = runs.powers, runs.everyone
        # Candidates of different classes often have the same conditions.
        places = {tests: place for place, tests in enumerate(dict.fromkeys(candidates.conjunctions))}
        cover_of = np.array([places[tests] for tests in candidates.conjunctions], np.intp)
        self.covers = runs.covers(list(places))
        self.spans = np.column_stack([runs.class_starts[candidates.labels[:, None] + np.arange(2)], cover_of])
        self.support = runs.count(self.covers)[cover_of]
        self.correct = self.recall(full=False).newly_covered_by(np.arange(len(candidates)))
        self.overlap = _overlaps(runs, self.covers, run).take(cover_of, axis=0).take(cover_of, axis=1)
        np.fill_diagonal(self.overlap, 0)

    def recall(self, full: bool) -> "BitsetRecall":
        if full:
            return BitsetRecall(self, self._full_counter.copy())
        counter = np.zeros((DIGITS + len(self.spans).bit_length(), len(self.powers)), np.uint64)
        counter[BY_NONE] = self._everyone
        return BitsetRecall(self, counter)

    def covered_by(self, rules: NDArray[np.intp]) -> int:
        return _count_union(np.zeros_like(self._everyone), self.covers, self.spans, self.powers, rules)

    @cached_property
    def _full_counter(self) -> Words:
        recall = self.recall(full=False)
        for rule in range(len(self.spans)):
            recall.add(rule)
        return recall.counter


def _overlaps(runs: Runs, covers: Words, run: Run) -> Totals:
    overlaps = np.empty((len(covers), len(covers)), np.int64)
    step = len(covers) // OVERLAP_STRIPS + 1

    def count_strip(first: int) -> None:
        strip = slice(first, first + step)
        shared = runs.count_shared(covers[strip], covers[first:], Run())
        overlaps[strip, first:], overlaps[first:, strip] = shared, shared.T

    run.map(count_strip, range(0, len(covers), step))
    return overlaps


class BitsetRecall:
    """For each row, how many selected rules of its class cover it, as a bitset for each binary digit."""

    def __init__(self, engine: BitsetEngine, counter: Words) -> None:
        self.counter, self._covers, self._spans, self._powers = (
            counter,
            engine.covers,
            engine.spans,
            engine.powers,
        )
        self._by_none, self._by_one = counter[BY_NONE], counter[BY_ONE]

    def newly_covered(self, rule: int) -> int:
        return _count_one(self._by_none, self._covers, self._spans, self._powers, rule)

    def only_covered(self, rule: int) -> int:
        return _count_one(self._by_one, self._covers, self._spans, self._powers, rule)

    def newly_covered_by(self, rules: NDArray[np.intp]) -> Totals:
        counts = rules.astype(np.int64)
        _count_each(self._by_none, self._covers, self._spans, self._powers, counts)
        return counts

    def add(self, rule: int) -> None:
        _step_counter(self.counter, self._covers, self._spans, rule, True)

    def drop(self, rule: int) -> None:
        _step_counter(self.counter, self._covers, self._spans, rule, False)


@kernel
def _count_one(rows: Words, covers: Words, spans: NDArray[np.intp], powers: Totals, rule: int) -> int:
    start, stop = spans[rule, START], spans[rule, STOP]
    return count_both(rows[start:stop], covers[spans[rule, COVER]][start:stop], powers[start:stop])


@kernel
def _count_each(rows: Words, covers: Words, spans: NDArray[np.intp], powers: Totals, rules: Totals) -> None:
    """Replace each rule's number by its count."""
    for place in range(len(rules)):
        rules[place] = _count_one(rows, covers, spans, powers, rules[place])


@kernel
def _count_union(union: Words, covers: Words, spans: NDArray[np.intp], powers: Totals, rules: Totals) -> int:
    """The units that some of `rules` cover correctly. `union` starts empty."""
    for rule in rules:
        start, stop = spans[rule, START], spans[rule, STOP]
        own, cover = union[start:stop], covers[spans[rule, COVER]][start:stop]
        for word in range(len(own)):
            own[word] |= cover[word]
    return count_both(union, union, powers)


@kernel
def _step_counter(counter: Words, covers: Words, spans: NDArray[np.intp], rule: int, up: bool) -> None:
    """Add one to the count of each row that the rule covers correctly, or take one away."""
    start, stop = spans[rule, START], spans[rule, STOP]
    cover = covers[spans[rule, COVER]][start:stop]
    # These two hold the carry, and whether a higher digit is set, until the last loop restores them.
    carry, many = counter[BY_NONE][start:stop], counter[BY_ONE][start:stop]
    borrow = np.uint64(0) if up else ~np.uint64(0)
    for word in range(len(cover)):
        carry[word], many[word] = cover[word], np.uint64(0)
    for place in range(DIGITS, len(counter)):
        digit = counter[place][start:stop]
        higher = ~np.uint64(0) if place > DIGITS else np.uint64(0)
        for word in range(len(cover)):
            before = digit[word]
            digit[word] = before ^ carry[word]
            carry[word] &= before ^ borrow
            many[word] |= digit[word] & higher
    odd = counter[DIGITS][start:stop]
    for word in range(len(cover)):
        carry[word], many[word] = ~(odd[word] | many[word]), odd[word] & ~many[word]
