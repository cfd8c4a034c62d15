"""Choose the objective's weights by the AUC that they give on validation rows."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from rapidrules.coverage.rows import Rows
from rapidrules.learners.draft import Draft
from rapidrules.learners.submodular.objective import Problem, Terms
from rapidrules.rules.evaluation import auc_from_tally
from rapidrules.run import Run

PRICE_OF_SIZE = 0.0003  # the AUC that each rule, and each condition, must earn
CHANCE_ERRORS = 2.7  # standard errors by which the best of many trials beats 0.5 on noise, but rarely
ASCENT_STEPS = 7
STUDY_NAME = "rapidrules"

# Only ratios matter, so recall's weight stays 1. Terms that count rules are priced in shares of the rows.
LOWEST = Terms(1e-4, 1e-5, 1e-3, 1e-3, 1e-4, 0.1, 1.0)
HIGHEST = Terms(1e-2, 3e-3, 2.0, 10.0, 0.1, 6.0, 1.0)
FIRST_GUESS = Terms(2e-3, 5e-4, 0.02, 0.3, 1e-2, 1.5, 1.0)

Score = Callable[[Terms], float]


def in_rows(shares: Terms, rows: Rows) -> Terms:
    """The weights of Table II for these rows. A rule never costs less than one observation."""
    total = float(rows.class_counts.sum())
    return shares._replace(
        few_rules=max(shares.few_rules * total, rows.grain),
        short_rules=shares.short_rules * total,
        every_class=shares.every_class * total,
    )


@dataclass(frozen=True)
class Fold:
    training: Rows
    held: Rows
    problem: Problem
    """Mined and counted on `training` alone."""

    def auc(self, draft: Draft) -> float:
        settled, _ = draft.settle(self.training)
        auc = auc_from_tally(draft.tally_new_rows(settled, self.held), settled.probabilities)
        return 0.5 if math.isnan(auc) else auc

    def score(self, draft: Draft) -> float:
        return self.auc(draft) - PRICE_OF_SIZE * sum(1 + len(tests) for tests in draft.conjunctions)


def chance_auc(folds: Sequence[Fold]) -> float:
    """The mean AUC that tuning can reach on noise, from the variance of the Mann-Whitney statistic."""
    sizes = np.zeros(1)
    for held in (fold.held for fold in folds):  # each different row is evidence, however light
        sizes = sizes + np.maximum(
            held.class_counts / held.grain, np.bincount(held.labels, minlength=held.n_classes)
        )
    sizes = sizes[sizes > 0]
    if len(sizes) < 2:
        return math.inf
    variances = (sizes.sum() + 1) / (12 * sizes * (sizes.sum() - sizes))
    return 0.5 + CHANCE_ERRORS * math.sqrt(np.mean(variances) / (len(sizes) - 1))


def tune_by_tpe(score: Score, n_trials: int, seed: int, run: Run) -> Terms:
    """The tree-structured Parzen estimator, each weight on its own logarithmic range."""
    import optuna  # a third of a second, which fixed weights need not pay

    logging.getLogger("optuna.storages._in_memory").addFilter(_is_not_about_our_study)
    # The score is flat but for a few steps, so a third of the trials look for those at random.
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=n_trials // 3)
    study = optuna.create_study(study_name=STUDY_NAME, direction="maximize", sampler=sampler)
    study.enqueue_trial(FIRST_GUESS._asdict())
    tried: list[tuple[float, Terms]] = []
    for done in range(n_trials):
        if run.should_stop():
            break
        run.progress("Tuning the weights", done, n_trials)
        trial = study.ask()
        ranges = zip(Terms._fields, LOWEST, HIGHEST, strict=True)
        shares = Terms(*(trial.suggest_float(name, low, high, log=True) for name, low, high in ranges))
        tried.append((score(shares), shares))
        study.tell(trial, tried[-1][0])
    return max(tried, key=lambda pair: pair[0])[1] if tried else FIRST_GUESS


def tune_by_coordinate_ascent(score: Score, n_trials: int, run: Run) -> Terms:
    """Try a few values of one weight at a time, and keep the best, until a round changes nothing."""
    scored = cache(score)
    best, start = FIRST_GUESS, None
    while best != start:
        start = best
        for name, low, high in zip(Terms._fields, LOWEST, HIGHEST, strict=True):
            for value in np.geomspace(low, high, ASCENT_STEPS).tolist():
                done = scored.cache_info().currsize
                if done >= n_trials or run.should_stop():
                    return best
                run.progress("Tuning the weights", done, n_trials)
                best = max(best, best._replace(**{name: value}), key=scored)
    return best


def _is_not_about_our_study(record: logging.LogRecord) -> bool:
    return not record.getMessage().endswith(STUDY_NAME)
