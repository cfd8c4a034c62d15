"""The papers' learners. Equal descriptions are equal keys, so figures share their fits."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import rapidrules
from benchmarks.learner import Outcome
from benchmarks.peers import jrip
from benchmarks.peers.inputs import one_hot, train_and_test
from benchmarks.tables import Split
from benchmarks.usage import measure

SUPPORTS = (0.1, 0.2)
FIXED = (1.0,) * 7
RAPID_PEERS = {
    "LR": LogisticRegression,
    "DT": DecisionTreeClassifier,
    "RF": RandomForestClassifier,
    "GBM": GradientBoostingClassifier,
    "NN": partial(MLPClassifier, hidden_layer_sizes=(8, 16, 16, 8)),
}
PEERS = RAPID_PEERS | {"SVC": SVC}


@dataclass(frozen=True)
class Ours:
    estimator: str
    settings: frozenset[tuple[str, Any]] = frozenset()

    def but(self, **settings: Any) -> "Ours":
        return replace(self, settings=frozenset((dict(self.settings) | settings).items()))

    def build(self, seed: int, threads: int) -> Any:
        return getattr(rapidrules, self.estimator)(**dict(self.settings), random_state=seed, n_jobs=threads)

    def quick(self) -> "Ours":
        """A fit that loads the same kernels in little time."""
        if self.estimator == "IMLIClassifier":
            return Ours(self.estimator)
        return self.but(min_support=max(SUPPORTS), lambdas=FIXED)

    def fit(self, split: Split, seed: int, threads: int) -> tuple[Outcome, Any]:
        model = self.build(seed, threads)
        usage = measure(lambda: model.fit(split.X_train, split.y_train))
        size = len(model.ruleset_.rules), model.ruleset_.n_conditions
        return Outcome.of_estimator(model, split.X_test, usage, *size), model


@dataclass(frozen=True)
class Peer:
    """A scikit-learn classifier on one-hot columns. Preparing them is not timed."""

    name: str
    distinct: bool = False
    """Fit the distinct rows, weighted by their counts."""
    scaled: bool = False
    most_rows: int | None = None

    def fit(self, split: Split, seed: int, threads: int) -> tuple[Outcome, None]:
        X, y, weights = split.X_train[: self.most_rows], split.y_train[: self.most_rows], None
        if self.distinct:
            counts = y.groupby([*(X[name] for name in X), y], observed=True, dropna=False).size()
            rows = counts.index.to_frame(index=False)
            X, y, weights = rows[X.columns], rows[y.name], counts.to_numpy()
        split = replace(split, X_train=X, y_train=y)
        train, test = train_and_test(one_hot(split), split)
        if self.scaled:
            train, test = map(StandardScaler().fit(train).transform, (train, test))
        model = PEERS[self.name](random_state=seed)
        usage = measure(lambda: model.fit(train, y, sample_weight=weights))
        if self.name == "SVC":  # it has no probabilities
            return Outcome(model.predict(test), None, usage), None
        return Outcome.of_estimator(model, test, usage), None


@dataclass(frozen=True)
class Ripper:
    def fit(self, split: Split, seed: int, threads: int) -> tuple[Outcome, None]:
        return jrip.run(split), None


Model = Ours | Peer | Ripper

RAPID = Ours("RAPIDClassifier").but(engine="fp_tree", polish=False)
BITSET_RAPID = Ours("RAPIDClassifier").but(polish=False)
IDS = Ours("IDSClassifier").but(polish=False)
POLISHED_IDS = Ours("IDSClassifier")


def fixed(model: Ours, support: float = 0.1) -> Ours:
    return model.but(min_support=support, lambdas=FIXED)


def tuned(model: Ours, support: float = 0.1) -> Ours:
    return model.but(min_support=support, lambdas="tune")
