"""Distinct binned rows with weights: all that a learner sees of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.bin_tests import Conjunction, pack
from rapidrules.coverage.covers import Words, first_to_fire, narrow_covers, tally_covers, to_words
from rapidrules.coverage.distinct import find_distinct_rows, thinned
from rapidrules.coverage.evidence import weigh_evidence
from rapidrules.coverage.features import Bins, Feature, bin_column, tally_bins
from rapidrules.coverage.knowledge import KeptFeature, Knowledge, bin_kept, bin_with_special
from rapidrules.coverage.levels import Amounts, to_levels
from rapidrules.rules.table import Label, TrainingTable
from rapidrules.run import Run, map_in_threads

MIN_THREADED_ROWS = 30_000  # with fewer, handing a column to a thread costs more than binning it


@dataclass(frozen=True, eq=False)
class Rows:
    """Sorted by class and shuffled within it or, with a numeric target, only shuffled."""

    features: tuple[Feature, ...]
    bins: Bins
    """(features, rows), with the rows padded to whole words."""
    labels: NDArray[np.int32]
    n_classes: int
    weights: NDArray[np.float64]
    """On the user's scale, for the statistics."""
    counts: NDArray[np.float64]
    """The weights with their scale taken out, for learning."""
    families: NDArray[np.int32]
    divisible: bool
    """Whether a row's count stands for separate observations, which may go to different folds."""
    grain: float
    """The count of one observation. Copying a row adds weight, but no evidence."""
    positive: int = 0
    """The class of interest, of two."""
    amounts: Amounts | None = None
    """A numeric target, of which the labels are levels."""
    classes: tuple[Label, ...] = ()
    sampled: bool = False
    """Then a weight stands for rows that were not seen."""

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def kept(self) -> tuple[KeptFeature, ...]:
        """The user's own rules, which are the last features."""
        return tuple(feature for feature in self.features if isinstance(feature, KeptFeature))

    @property
    def searched(self) -> tuple[Feature, ...]:
        return self.features[: len(self.features) - len(self.kept)]

    @cached_property
    def everyone(self) -> Words:
        return to_words(np.ones(len(self), bool))

    @cached_property
    def class_counts(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, self.counts, self.n_classes).astype(np.float64)

    @cached_property
    def row_weight(self) -> float:
        """What one observation weighs on the user's scale."""
        return float(self.weights[0] / self.counts[0] if self.divisible else np.median(self.weights))

    def bin_counts(self) -> list[NDArray[np.float64]]:
        """For each feature, the count in each bin, the missing one last."""
        return [tally_bins(*own, self.counts) for own in zip(self.features, self.bins, strict=True)]

    def covers(self, conjunctions: Sequence[Conjunction]) -> Words:
        covers = np.tile(self.everyone, (len(conjunctions), 1))
        owners = np.repeat(np.arange(len(conjunctions)), [len(tests) for tests in conjunctions])
        tests = pack([test for tests in conjunctions for test in tests], self.features)
        narrow_covers(covers, self.bins, tests, owners)
        return covers

    def tally(self, covers: Words, weights: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        """Each cover's counts, or other `weights`, by class."""
        tally = np.zeros((len(covers), self.n_classes))
        tally_covers(covers, self.labels, self.counts if weights is None else weights, tally)
        return tally

    def tally_decided(self, covers: Words, weights: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        """The same for the rows that each cover decides, and last for the default."""
        return self.tally(first_to_fire(covers, self.everyone), weights)

    def select(self, positions: NDArray[np.intp], counts: NDArray[np.float64]) -> "Rows":
        """The rows at `positions`, with new counts."""
        padded = np.concatenate([positions, np.zeros(-len(positions) % 64, np.intp)])
        return replace(
            self,
            bins=self.bins.take(padded, axis=1),
            labels=self.labels[positions],
            weights=self.weights[positions] * (counts / self.counts[positions]),
            counts=counts,
            families=self.families[positions],
            amounts=self.amounts and replace(self.amounts, exact=self.amounts.exact[positions]),
        )

    def recounted(self, counts: NDArray[np.float64]) -> "Rows":
        """With new counts, and without the rows whose count is zero."""
        kept = np.flatnonzero(counts)
        return self.select(kept, counts[kept])

    def deal(self, n_folds: int, seed: int) -> NDArray[np.float64]:
        """Each row's count in each fold, as (folds, rows). The folds keep the class shares."""
        if self.divisible:
            shares = np.full(n_folds, 1 / n_folds)
            observations = np.maximum(np.rint(self.counts / self.grain), 1)
            dealt = (
                np.random.default_rng([seed, n_folds]).multinomial(observations.astype(np.int64), shares).T
            )
            # Fractional counts must leave no rounding error behind.
            return np.ascontiguousarray(
                np.where(dealt < observations, dealt * (self.counts / observations), self.counts)
            )
        # A subset's families have gaps in step with the folds that it came from, so number them afresh.
        places = np.cumsum(np.bincount(self.families) > 0)[self.families]
        return self.counts * (places % n_folds == np.arange(n_folds)[:, None])

    def folds(self, n_folds: int, seed: int) -> Iterator[tuple["Rows", "Rows"]]:
        """For each fold, the rows to learn from and the rows held back."""
        for held in self.deal(n_folds, seed):
            yield self.recounted(self.counts - held), self.recounted(held)


def collect_rows(
    table: TrainingTable,
    seed: int,
    run: Run,
    knowledge: Knowledge | None = None,
    budget: int | None = None,
    sampled: bool = False,
) -> Rows:
    """Past `budget` distinct rows, they are sampled here. `sampled` says that the table is a sample."""
    distinct, knowledge = find_distinct_rows(table, seed, run), knowledge or Knowledge()
    if budget is not None and len(distinct.sources) > budget:
        distinct, sampled = thinned(distinct, table.labels[distinct.sources], budget), True
    sources, n_rows = distinct.sources, len(distinct.sources)
    columns = [column for column in table.columns if column.name in table.cells]
    firsts = np.cumsum([0, *(1 + (column.name in knowledge.special) for column in columns)])
    bins = np.zeros((firsts[-1] + len(knowledge.kept), n_rows + -n_rows % 64), np.uint16)

    def bin_features(place: int) -> list[Feature]:
        column, own = columns[place], bins[firsts[place] : firsts[place + 1], :n_rows]
        cells = table.cells[column.name]
        if column.name in knowledge.special:
            return bin_with_special(
                column, cells, knowledge.special[column.name], sources, distinct.copies, own
            )
        return [bin_column(column, cells, sources, distinct.copies, own[0])]

    binned = map_in_threads(
        bin_features, range(len(columns)), run.threads if n_rows >= MIN_THREADED_ROWS else 1
    )
    kept = zip(knowledge.kept, bins[firsts[-1] :, :n_rows], strict=True)
    features = (
        *chain(*binned),
        *(bin_kept(rule, table.cells, table.classes, sources, own) for rule, own in kept),
    )
    evidence = weigh_evidence([own[0] for own in binned], distinct, table, seed, sampled)
    labels, amounts = table.labels[distinct.sources], None
    if table.amounts is not None:
        labels, amounts = to_levels(table.amounts[distinct.sources], evidence.counts)
    return Rows(
        features,
        bins,
        labels,
        len(table.classes if amounts is None else amounts.levels),
        distinct.weights,
        *evidence,
        amounts=amounts,
        classes=table.classes,
        sampled=sampled,
    )
