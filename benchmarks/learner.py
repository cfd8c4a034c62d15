"""What the benchmarks ask of any learner, ours or a peer."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.tables import Split
from benchmarks.usage import Usage


@dataclass(frozen=True)
class Outcome:
    """One fit, and its answers on the test rows."""

    predicted: ArrayLike
    probabilities: pd.DataFrame | None
    """A column for each class that training saw, named by its label."""
    usage: Usage
    rules: float = math.nan
    conditions: float = math.nan

    @classmethod
    def of_estimator(cls, model, X_test, usage: Usage, *size: float) -> "Outcome":
        """From a fitted scikit-learn classifier, with its rules and conditions if it has them."""
        probabilities = pd.DataFrame(model.predict_proba(X_test), columns=model.classes_)
        return cls(model.predict(X_test), probabilities, usage, *size)


@dataclass(frozen=True)
class Learner:
    run: Callable[..., Outcome]
    """Takes a `Split`, and `n_jobs` too if the learner is ours."""
    missing: Callable[[], str | None] | None = None
    """Says what to install, if the learner cannot run here."""
    ours: bool = False
    external: bool = False
    """Another program, which warms and times itself."""

    def fit(self, split: Split, threads: int) -> Outcome:
        return self.run(split, n_jobs=threads) if self.ours else self.run(split)
