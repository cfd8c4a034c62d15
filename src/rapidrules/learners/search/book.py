"""The rules so far and the rows that each decides, with the exact worth of putting one more among them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import Direct, subkernel
from rapidrules.coverage.covers import Words
from rapidrules.coverage.intrinsics import lowest_bit
from rapidrules.learners.search.grid import Sample
from rapidrules.learners.search.losses import ERRORS, Loss, Vector, fit_prediction, least_loss

DEFAULT, TRIAL, FIRST_FREE = range(3)
"""Pages of the book. A variant of a rule is written on the trial page, and copied if it is better."""

RULE = np.dtype(
    [
        ("length", "i8"),
        ("outcome", "i8"),
        ("rank", "i8"),
        ("precision", "f8"),
        ("support", "f8"),
        ("touched", "i8"),
    ]
)
"""A rule's `rank` is its place in the order. For a rule that is out, it is the place that it would take."""


class Book(NamedTuple):
    """Each rule has a page: a row in each of the first six arrays."""

    rules: NDArray[np.void]
    tests: NDArray[np.int32]
    covers: Words
    losses: NDArray[np.float64]
    """(pages, labels): what a row of each label loses when this rule decides it."""
    decided: NDArray[np.float64]
    taken: NDArray[np.float64]
    """Zeros between calls. `judge` tallies here what a rule would take from each other."""
    order: NDArray[np.int64]
    """Pages by priority, ending with the default's."""
    owners: NDArray[np.uint16]
    """The page that decides each row."""


@subkernel
def stake(book: Book, page: int, row: np.uint64, label: int, breadth: float) -> float:
    """What one observation gains if the rule on `page` covers it, at the rank that the rule has.

    `breadth` is a small reward for covering the rule's own class, and the same charge for another.
    """
    owner, own_loss = book.owners[row], book.losses[page, np.uint32(label)]
    outranks = book.rules[owner].rank >= book.rules[page].rank
    return (book.losses[owner, np.uint32(label)] - own_loss) * outranks + (
        breadth if own_loss == 0 else -breadth
    )


@subkernel
def judge(book: Book, labels: NDArray[np.int32], sample: Sample, loss: Loss, page: int) -> float:
    """The exact fall in loss if the rule on `page`, which is out, were put in. Sets the rank it earns."""
    cover, own, is_set = book.covers[page], book.taken[page], loss.kind == ERRORS
    for word in range(len(cover)):
        bits = cover[word]
        while bits:
            row = np.uint64(64 * word + lowest_bit(bits))
            owner, label = book.owners[row], np.uint32(labels[row])
            book.taken[owner, label] += sample.counts[row]
            book.rules[owner].touched = 1
            if is_set and row < np.uint64(sample.n_real):
                own[label] += sample.counts[row]
            bits &= bits - np.uint64(1)
    gain = _judge_in_set(book, loss, page) if is_set else _judge_in_list(book, loss, page)
    own[:] = 0.0
    return gain


@subkernel
def _judge_in_set(book: Book, loss: Loss, page: int) -> float:
    """A set's rule ranks by its precision on the real rows, and must be true of them when read alone."""
    rule, covered, n_ranks = book.rules[page], book.taken[page], book.rules[DEFAULT].rank + 1
    support = rival = 0.0
    for label in range(len(covered)):
        support += covered[label]
        if label != rule.outcome:
            rival = max(rival, covered[label] * loss.by_label[label])
    rule.precision, rule.support, rule.rank = covered[rule.outcome] / support, support, 0
    gain = 0.0
    for rank in range(n_ranks):
        owner = book.order[rank]
        other = book.rules[owner]
        outranked = other.precision > rule.precision or (
            other.precision == rule.precision and other.support >= support
        )
        rule.rank += outranked
        if book.rules[owner].touched:
            book.rules[owner].touched = 0
            for label in range(len(covered)):
                if not outranked:
                    gain += book.taken[owner, label] * (book.losses[owner, label] - book.losses[page, label])
                book.taken[owner, label] = 0.0
    allowed = support >= loss.fewest and rule.precision >= loss.min_precision
    return gain if allowed and covered[rule.outcome] * loss.by_label[rule.outcome] > rival else -np.inf


@subkernel
def _judge_in_list(book: Book, loss: Loss, page: int) -> float:
    """A list's rule takes the rank that gains most, with every prediction fitted afresh."""
    rule, taken = book.rules[page], book.taken[page]
    relief, best = 0.0, -np.inf
    for rank in range(book.rules[DEFAULT].rank, -1, -1):
        owner = book.order[rank]
        if book.rules[owner].touched:
            book.rules[owner].touched = 0
            left = book.taken[owner]
            if book.rules[owner].precision == np.inf:  # a kept rule, which none outranks
                left[:] = 0.0
                continue
            for label in range(len(taken)):
                taken[label] += left[label]
                left[label] = book.decided[owner, label] - left[label]
            relief += least_loss(loss, book.decided[owner]) - least_loss(loss, left)
            for label in range(len(taken)):
                left[label] = 0.0
            gain = relief - least_loss(loss, taken)
            if gain > best and _total(taken) >= loss.fewest:
                best, rule.rank = gain, rank
                fit_prediction(loss, taken, book.losses[page])
    return best


@subkernel
def _total(tally: Vector) -> float:
    total = 0.0
    for count in tally:
        total += count
    return total


@Direct
def put_in(book: Book, labels: NDArray[np.int32], counts: Vector, page: int) -> None:
    """Give a judged rule its rank, and the rows of the rules below it."""
    own_rank = book.rules[page].rank
    for rank in range(book.rules[DEFAULT].rank, own_rank - 1, -1):
        book.order[rank + 1] = book.order[rank]
        book.rules[book.order[rank]].rank = rank + 1
    book.order[own_rank] = page
    for word in range(book.covers.shape[1]):
        bits = book.covers[page, word]
        while bits:
            row = np.uint64(64 * word + lowest_bit(bits))
            if book.rules[book.owners[row]].rank > own_rank:
                book.decided[book.owners[row], labels[row]] -= counts[row]
                book.decided[page, labels[row]] += counts[row]
                book.owners[row] = page
            bits &= bits - np.uint64(1)


@Direct
def take_out(book: Book, labels: NDArray[np.int32], counts: Vector, page: int) -> None:
    """Hand a rule's rows down to the next rules that cover them."""
    own_rank = book.rules[page].rank
    for rank in range(own_rank, book.rules[DEFAULT].rank):
        book.order[rank] = book.order[rank + 1]
        book.rules[book.order[rank]].rank = rank
    for word in range(book.covers.shape[1]):
        bits, orphans = book.covers[page, word], np.uint64(0)
        while bits:
            lowest = bits & (~bits + np.uint64(1))
            orphans |= (
                lowest if book.owners[np.uint64(64 * word + lowest_bit(bits))] == page else np.uint64(0)
            )
            bits ^= lowest
        rank = own_rank
        while orphans:
            heir = book.order[rank]
            bits = orphans & book.covers[heir, word]
            orphans ^= bits
            while bits:
                row = np.uint64(64 * word + lowest_bit(bits))
                book.owners[row] = heir
                book.decided[heir, labels[row]] += counts[row]
                bits &= bits - np.uint64(1)
            rank += 1
    for label in range(book.decided.shape[1]):
        book.decided[page, label] = 0.0


@Direct
def refit_predictions(book: Book, loss: Loss) -> None:
    """Fit each rule of a list to the rows that it now decides."""
    for rank in range(book.rules[DEFAULT].rank + 1):
        fit_prediction(loss, book.decided[book.order[rank]], book.losses[book.order[rank]])
