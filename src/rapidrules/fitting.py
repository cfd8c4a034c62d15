"""A fit from end to end: table, distinct binned rows, a learner's draft, the model."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any

from rapidrules.compiling import on_compile
from rapidrules.coverage.column_order import in_own_order
from rapidrules.coverage.rows import Rows, collect_rows
from rapidrules.errors import RulesError
from rapidrules.estimating import Estimate, NumberEstimate, estimate
from rapidrules.finishing import Finisher
from rapidrules.instructions import knowledge_of
from rapidrules.leaks import leak_warnings
from rapidrules.learners.draft import Draft
from rapidrules.preparing import Prepared
from rapidrules.rules.counting import positive_class
from rapidrules.rules.model import Model
from rapidrules.rules.recounting import Whole
from rapidrules.rules.sampling import row_budget
from rapidrules.rules.table import Label, TrainingTable
from rapidrules.rules.tally import tally_training_rows
from rapidrules.run import Run
from rapidrules.settings import SearchSettings, Settings

HELD_BACK_ONE_IN = 5
MIN_HELD_BACK = 10  # accuracy on fewer rows says nothing

# Loaded on use, so that a fit imports only its own learner.
_LEARNERS = {
    "auto": "rapidrules.learners.search.decision_set:DecisionSetSearch",
    "rapid": "rapidrules.learners.submodular.rapid:RAPID",
    "ids": "rapidrules.learners.submodular.ids:IDS",
    "imli": "rapidrules.learners.maxsat.imli:IMLI",
}


@dataclass(frozen=True)
class Fitted:
    model: Model
    attributes: Mapping[str, Any]
    """What the learner has to show beside the model, by name."""
    path: tuple[tuple[Model, float], ...]
    """A model of each size that was tried, with its score on validation rows."""
    warnings: tuple[str, ...] = ()


def fit_rules(prepared: Prepared, settings: Settings, run: Run) -> Fitted:
    with _start(prepared, settings, run) as fit:
        return fit.finish(fit.learn(fit.rows, run))


def fit_and_estimate(
    prepared: Prepared, settings: Settings, run: Run
) -> tuple[Fitted, Estimate | NumberEstimate | None]:
    """Fit without some rows and measure on them, then fit on all. Each fit gets half of a time limit."""
    with _start(prepared, settings, run) as fit:
        training, held = next(fit.rows.folds(HELD_BACK_ONE_IN, fit.seed))
        if not len(training) or not len(held) or held.counts.sum() < MIN_HELD_BACK * max(held.grain, 1):
            return fit.finish(fit.learn(fit.rows, run)), None
        trial_run = replace(run, deadline=(time.monotonic() + run.deadline) / 2)
        draft = fit.learn(training, trial_run)
        measured = estimate(draft, training, held, fit.table.classes)
        if not run.should_stop():
            final = fit.learn(fit.rows, run)
            # Stopped early, the second fit may be worse than the first.
            draft = max(draft, final, key=fit.training_score) if run.cut_short else final
        return fit.finish(draft), measured


@dataclass(frozen=True)
class _Fit:
    table: TrainingTable
    settings: Settings
    run: Run
    seed: int
    rows: Rows
    pos_label: Label | None
    whole: Whole | None

    def learn(self, rows: Rows, run: Run) -> Draft:
        if rows.n_classes == 1:  # any rule would be true, and none would say anything
            rows = replace(rows, features=rows.kept, bins=rows.bins[len(rows.searched) :])
        return resolve_name(_LEARNERS[self.settings.learner])(self.settings, self.seed, run).learn(rows)

    def training_score(self, draft: Draft) -> float:
        return estimate(draft, self.rows, self.rows, self.table.classes).score

    def finish(self, draft: Draft) -> Fitted:
        finisher = Finisher(self.rows, self.table, self.pos_label, self.settings.learner, self.run.cut_short)
        model = self._on_all_rows(self.whole, draft, finisher) if self.whole else finisher.finish(draft)

        def tried_model(other: Draft) -> Model:
            return self.whole.estimated(finisher.finish(other)) if self.whole else finisher.finish(other)

        tried = [(model if other is None else tried_model(other), score) for other, score in draft.path]
        # Of two models of one size, the chosen one stays, or else the earlier.
        ranked = [*tried[::-1], *(pair for pair in tried if pair[0] is model)]
        by_size = {other.n_conditions: (other, score) for other, score in ranked}
        path = tuple(by_size[size] for size in sorted(by_size))
        return Fitted(model, draft.attributes, path, tuple(leak_warnings(model, self.rows)))

    def _on_all_rows(self, whole: Whole, draft: Draft, finisher: Finisher) -> Model:
        # RAPID's and IDS's min_support is that of a candidate, and no promise about the finished rules.
        limited = self.settings if isinstance(self.settings, SearchSettings) else None
        limits = (getattr(limited, name, 0.0) for name in ("min_support", "min_precision"))
        model = whole.recounted(finisher.finish(draft), draft.policy, *limits)
        stricter = draft.stricter(model)
        return self._on_all_rows(whole, stricter, finisher) if stricter else model


@contextmanager
def _start(prepared: Prepared, settings: Settings, run: Run) -> Iterator[_Fit]:
    table, seed, whole = prepared.table, prepared.seed, prepared.whole
    if table.groups is not None and not table.groups.any():
        raise RulesError(
            "all rows are in one group, so none can be held back to validate on: leave groups out"
        )
    budget = row_budget(settings.row_budget, len(table.cells))
    with on_compile(lambda: run.progress("Compiling the kernels, which only the first fit does", 0, 0)):
        run.progress("Counting the distinct rows", 0, 0)
        sampled = whole is not None and whole.searched == "sample"
        rows = collect_rows(
            in_own_order(table, run), seed, run, knowledge_of(settings, table), budget, sampled
        )
        if rows.sampled and whole is None:
            whole = Whole("sample", len(table.labels), partial(tally_training_rows, table))
        pos_label = positive_class(getattr(settings, "pos_label", None), table.classes, rows.class_counts)
        if pos_label is not None:
            rows = replace(rows, positive=table.classes.index(pos_label))
        yield _Fit(table, settings, run, seed, rows, pos_label, whole)
