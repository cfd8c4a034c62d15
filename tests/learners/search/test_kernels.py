"""The search's compiled steps against plain NumPy."""

from itertools import combinations

import numba
import numpy as np
import pytest

from rapidrules import DecisionSetClassifier, DecisionSetRegressor
from rapidrules.compiling import Direct
from rapidrules.coverage.bin_tests import PACKED_WIDTH, BinTest, pack, unpack
from rapidrules.coverage.covers import to_words
from rapidrules.learners.search import book, grid, moves, sliding
from rapidrules.learners.search.book import DEFAULT
from rapidrules.learners.search.grid import Layout, draw_sample, narrow
from rapidrules.learners.search.limits import Limits
from rapidrules.learners.search.losses import ERRORS, Loss, class_losses, error_loss, log_loss
from rapidrules.learners.search.scan import Taste, best_test, gather
from rapidrules.learners.search.searcher import Searcher
from rapidrules.learners.search.task import Task
from rapidrules.run import Run
from rapidrules.settings import SearchSettings
from tests.made_up import passes, random_columns, random_labels, random_rows


def searcher_on(rows, loss):
    limits = Limits.of(SearchSettings(max_length=4), rows)
    layout = Layout(rows, limits.sides)
    slots = layout.slots._replace(value_prices=0 * layout.slots.value_prices)
    task = Task(
        slots, layout.grid(rows.bins, rows.labels), draw_sample(rows.counts, len(rows)), loss, limits, Run()
    )
    return Searcher(task, default=0)


def masks_of(snapshot, rows):
    rules = zip(snapshot.tests.tolist(), snapshot.lengths, strict=True)
    return [passes(rows, list(map(unpack, tests[:length]))) for tests, length in rules]


def naive_loss(masks, outcomes, rows, loss):
    deciding, total = np.argmax(masks, axis=0), 0.0
    for rule, outcome in enumerate(outcomes):
        tally = np.bincount(rows.labels, rows.counts * (deciding == rule), rows.n_classes)
        if loss.kind == ERRORS:
            total += tally.sum() - tally[outcome]
        else:
            total -= tally @ np.log((tally + loss.by_label) / (tally.sum() + 1))
    return total


@pytest.mark.parametrize("for_errors", [True, False], ids=["set", "list"])
@pytest.mark.parametrize("seed", range(6))
def test_the_book_and_each_rules_worth_equal_a_count_from_scratch(seed, for_errors):
    rows = random_rows(seed, n_rows=300, n_classes=2 + seed % 3)
    loss = (
        error_loss(np.ones(rows.n_classes), rows.class_counts) if for_errors else log_loss(rows.class_counts)
    )
    searcher = searcher_on(rows, loss)
    for penalty in (8.0, 4.0, 2.0):
        searcher.step(penalty)
    assert searcher.n_rules > 1
    for page in searcher._book.order[: searcher.n_rules].tolist():
        searcher._take_out(page)
        without = searcher.snapshot()
        gain = searcher._improve(page, 0.0, 0)
        searcher._settle(page, True)
        after = searcher.snapshot()
        losses = [naive_loss(masks_of(s, rows), s.outcomes, rows, loss) for s in (without, after)]
        assert after.training_loss == pytest.approx(losses[1])
        assert gain == pytest.approx(losses[0] - losses[1])
    if for_errors:
        own = zip(masks_of(after, rows)[:-1], after.outcomes, strict=False)
        precisions = [np.average(rows.labels[mask] == c, weights=rows.counts[mask]) for mask, c in own]
        assert precisions == sorted(precisions, reverse=True)


@numba.njit
def scan(slots, grid, sample, book, page, taste, histogram, test):
    gather(grid, sample, book, page, taste, book.covers[DEFAULT], histogram)
    return best_test(slots, histogram, taste, test)[0]


def every_test(rows, slots):
    for place, feature in enumerate(rows.features):
        last = feature.n_bins - 1
        yield from (BinTest(place, or_null=True), BinTest(place, 0, last))
        for or_null in (False, True):
            if slots.n_named[place]:
                sets = [s for n in range(1, last + 1) for s in combinations(range(last + 1), n)]
                yield from (BinTest(place, or_null=or_null, listed=listed) for listed in sets)
            else:
                for cut in slots.last_bins[slots.firsts[place] : slots.firsts[place + 1] - 2].tolist():
                    yield from (BinTest(place, 0, cut, or_null), BinTest(place, cut + 1, last, or_null))


@pytest.mark.parametrize("growing", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_a_scan_finds_the_best_condition_of_all(seed, growing):
    rows = random_rows(seed, n_rows=150 if seed % 4 else 4000)
    rows = rows.recounted(rows.counts * (np.random.default_rng(seed).random(len(rows)) < 0.3))
    searcher = searcher_on(rows, Loss(ERRORS, np.ones(2)))
    task, page = searcher.task, searcher._open(1, class_losses(Loss(ERRORS, np.ones(2)), 1), 0)
    test, histogram = np.zeros(2 * PACKED_WIDTH, np.int32), np.zeros(2 * len(task.slots.last_bins) + 2)
    taste = Taste(growing, 1.0, 4, len(rows), 0, 0.0, False)
    merit = scan(task.slots, task.grid, task.sample, searcher._book, page, taste, histogram, test)

    def naive_merit(test):
        bad, good = np.bincount(rows.labels, rows.counts * passes(rows, [test]), 2)
        if not growing:
            return good - bad
        return (
            good
            and (good - np.average(rows.labels, weights=rows.counts) * (good + bad))
            * (good / (good + bad)) ** 0.5
        )

    def is_tried(test):
        """While growing, values are listed and nulls let in by their excess alone."""
        return not test.listed and test.or_null == (naive_merit(BinTest(test.feature, or_null=True)) > 0)

    tests = [own for own in every_test(rows, task.slots) if not growing or is_tried(own)]
    assert merit >= max(map(naive_merit, tests)) - 1e-9
    assert merit == pytest.approx(naive_merit(unpack(test.tolist())))


@numba.njit
def narrowed(cover, grid, test):
    narrow(cover, grid, test)
    return cover


@pytest.mark.parametrize("n_remembered", [1, 4, 1024])
def test_a_remembered_test_passes_the_same_rows(n_remembered, monkeypatch):
    monkeypatch.setattr(grid, "MOST_REMEMBERED", n_remembered)
    rows, rng = random_rows(0, n_rows=300), np.random.default_rng(0)
    task = searcher_on(rows, Loss(ERRORS, np.ones(2))).task
    tests = list(every_test(rows, task.slots))
    for place in rng.integers(len(tests), size=3 * len(tests)):
        some = rng.random(len(rows)) < 0.5
        found = narrowed(to_words(some), task.grid, pack([tests[place]], rows.features)[0])
        assert (found == to_words(some & passes(rows, [tests[place]]))).all()


def test_each_level_of_a_sample_estimates_the_total():
    counts = np.random.default_rng(0).integers(0, 4, 20_000).astype(float)
    counts[7] = 5000
    for level, words in enumerate(draw_sample(counts, len(counts)).levels[:7]):
        kept = np.unpackbits(words.view(np.uint8), bitorder="little")[: len(counts)].astype(bool)
        assert kept[7]
        assert np.maximum(counts[kept], 2**level).sum() == pytest.approx(counts.sum(), rel=0.03)


def test_kernels_that_skip_the_check_of_types_always_get_the_same_ones(monkeypatch):
    direct = [
        own for module in (book, moves, sliding) for own in vars(module).values() if isinstance(own, Direct)
    ]
    for own in direct:
        monkeypatch.setattr(own, "call", own.checked)
    rng = np.random.default_rng(0)
    columns = random_columns(rng, 500) | {"fine": rng.normal(size=500)}
    y, weights = random_labels(rng, columns), rng.integers(1, 4, 500)
    for settings in (
        {"max_conditions": 3, "min_support": 0.1, "class_weight": {1: 3}, "special": [0]},
        {"objective": "auc", "keep": "if level > 2 then 1", "monotone": {"amount": 1}},
        {"objective": "recall", "at_precision": 0.6, "min_precision": 0, "max_length": np.int8(2)},
    ):
        DecisionSetClassifier(**settings).fit(columns, y, weights)
    DecisionSetRegressor().fit(columns, y + columns["fine"])
    assert [len(own.checked.signatures) for own in direct] == [1] * 7
