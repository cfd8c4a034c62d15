"""How good a learner's answers on the test rows are."""

import math

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.learner import Outcome

CALIBRATION_BINS = 10


def score(y: pd.Series, outcome: Outcome, average: str = "macro") -> dict[str, float]:
    """Accuracy is in percent. AUC is that of each class against the rest, averaged as `average` says."""
    labels, predicted = y.to_numpy(), np.asarray(outcome.predicted)
    scores = {"accuracy": 100 * np.mean(predicted == labels), "auc": math.nan, "calibration_error": math.nan}
    if outcome.probabilities is None:
        return scores
    classes = pd.Index(sorted({*outcome.probabilities.columns, *y.unique()}))
    probabilities = outcome.probabilities.reindex(columns=classes, fill_value=0.0).to_numpy()
    truth = classes.get_indexer(labels)[:, None] == np.arange(len(classes))
    # A class without test rows has no AUC of its own, though it counts in a micro average.
    scored = truth.any(axis=0) | (average == "micro")
    if y.nunique() > 1:
        scores["auc"] = roc_auc_score(truth[:, scored], probabilities[:, scored], average=average)
    stated = truth.sum(axis=0).argmin() if len(classes) == 2 else classes.get_indexer(predicted)
    cells = np.arange(len(labels)), stated
    scores["calibration_error"] = calibration_error(probabilities[cells], truth[cells])
    return scores


def calibration_error(probability: np.ndarray, happened: np.ndarray) -> float:
    """The gap between stated and observed shares in bins of equal width, weighted by their rows."""
    bins = np.minimum((probability * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return np.abs(np.bincount(bins, weights=probability - happened)).sum() / len(probability)
