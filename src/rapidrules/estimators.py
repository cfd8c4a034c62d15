"""The scikit-learn estimators. Their settings are documented in `rapidrules.settings`."""

import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted

from rapidrules.atomic import FilePath
from rapidrules.engines.adapters import is_lazy
from rapidrules.errors import RulesWarning
from rapidrules.fitting import fit_rules
from rapidrules.preparing import prepare
from rapidrules.rules.table import Task
from rapidrules.ruleset import RuleSet
from rapidrules.run import Run
from rapidrules.settings import (
    DecisionSetSettings,
    IDSSettings,
    IMLISettings,
    RAPIDSettings,
    SearchSettings,
    Settings,
)

_SCORE_NAMES = {"auc": "share of loss explained", "balanced": "balanced accuracy", "f1": "F1"}


@dataclass(frozen=True)
class PathPoint:
    """One size that the search tried. But for the chosen one, its rules were learned on a fold's rows."""

    n_conditions: int
    n_rules: int
    score: float
    """On validation rows: the objective's value or, for `auc` and numbers, the share of loss explained."""
    ruleset: RuleSet = field(repr=False)


class _RuleEstimator(Settings, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from a pandas, Polars or Arrow table, a NumPy array or a lazy table, raw.

        `y`, `sample_weight` and `groups` are each a value for every row, or the name of a column of `X`.
        Rows of one group, such as one patient's, are never split between learning and validation.
        """
        self.check()
        run = Run.start(self.n_jobs, self.time_limit)
        task: Task = "regression" if isinstance(self, RegressorMixin) else "classification"
        prepared = prepare(X, y, self, run, task=task, sample_weight=sample_weight, groups=groups)
        table = prepared.table
        if len(getattr(y, "shape", ())) == 2:
            message = "A column-vector y was passed when a 1d array was expected. It was flattened."
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        for note in table.notes:
            warnings.warn(note, RulesWarning, stacklevel=2)
        fitted = fit_rules(prepared, self, run)
        for note in fitted.warnings:
            warnings.warn(note, RulesWarning, stacklevel=2)
        self.ruleset_ = RuleSet(fitted.model)
        if table.classes:
            self.classes_ = np.array(table.classes)
        self.n_features_in_ = len(table.columns)
        self.__dict__.pop("feature_names_in_", None)
        if is_lazy(X) or hasattr(X, "columns"):
            self.feature_names_in_ = np.array([column.name for column in table.columns], dtype=object)
        if isinstance(self, SearchSettings):
            self.path_ = tuple(
                PathPoint(model.n_conditions, len(model.rules), score, RuleSet(model))
                for model, score in fitted.path
            )
        self.__dict__.update(fitted.attributes)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        deciding = self._deciding_rules(X)
        return self.ruleset_.outcomes[deciding]

    def _deciding_rules(self, X: Any) -> NDArray[np.integer]:
        if not hasattr(self, "ruleset_"):  # the check itself takes longer than scoring a row
            check_is_fitted(self)
        return self.ruleset_.deciding_rules(X, name=type(self).__name__)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _ScoredByName:
    ruleset_: RuleSet

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or, for numbers, R². As in `fit`, `y` and `sample_weight` may name columns."""
        if not isinstance(y, str) and not isinstance(sample_weight, str):
            return super().score(X, y, sample_weight)  # type: ignore[misc]
        check_is_fitted(self)
        return self.ruleset_.evaluate(X, y, sample_weight)["accuracy" if self.ruleset_.classes else "r2"]


class _SearchEstimator(_RuleEstimator):
    def plot_path(self, path: FilePath | None = None, *, ax: Any = None) -> Any:
        """A matplotlib figure of the validation score against size, with the chosen size marked."""
        from rapidrules.report.plots import plot_path

        check_is_fitted(self)
        objective = getattr(self, "objective", "auc")
        name = _SCORE_NAMES.get(objective, objective)
        points = [(point.n_conditions, point.score) for point in self.path_]
        return plot_path(points, self.ruleset_.n_conditions, path, ax=ax, score_name=name)


class _RuleClassifier(_ScoredByName, ClassifierMixin, _RuleEstimator):  # type: ignore[misc]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """One column for each of `classes_`."""
        deciding = self._deciding_rules(X)
        return self.ruleset_.probabilities[deciding]


class DecisionSetClassifier(DecisionSetSettings, _RuleClassifier, _SearchEstimator):
    """The default learner: it searches directly for the most accurate small decision set.

    It chooses its own size by validation. Fitted, it has `ruleset_`, and `path_`, the other sizes tried.
    """


class DecisionSetRegressor(SearchSettings, _ScoredByName, RegressorMixin, _SearchEstimator):  # type: ignore[misc]
    """The default learner under squared error: a decision list whose rules each predict a mean.

    It chooses its own size by validation. Fitted, it has `ruleset_`, and `path_`, the other sizes tried.
    """


class RAPIDClassifier(RAPIDSettings, _RuleClassifier):
    """A decision set by RAPID: frequent itemsets, a seven-term objective and the double greedy.

    Fitted, it has `ruleset_`, `n_candidates_`, `lambdas_` (the weights used) and `objective_terms_`
    (the terms' values for the chosen rules, before those that decide no row are dropped).
    """


class IDSClassifier(IDSSettings, _RuleClassifier):
    """A decision set by IDS, RAPID's baseline: Apriori, the same objective and smooth local search.

    Fitted, it has the same attributes as `RAPIDClassifier`.
    """


class IMLIClassifier(IMLISettings, _RuleClassifier):
    """A CNF, DNF or decision list by incremental MaxSAT. With `batch_size=None` it is MLIC.

    Fitted, it has `ruleset_` and `status_`, which says how the solving ended.
    """
