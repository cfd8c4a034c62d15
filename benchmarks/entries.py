"""Every learner by the name that `--learners` takes."""

from functools import partial

import rapidrules
from benchmarks.learner import Learner, Outcome
from benchmarks.peers import c50, jrip, packages, trees
from benchmarks.tables import Split
from benchmarks.usage import measure

OURS = {
    "default": ("DecisionSetClassifier", {}),
    "small": ("DecisionSetClassifier", {"size": "small"}),
    "large": ("DecisionSetClassifier", {"size": "large"}),
    "auc": ("DecisionSetClassifier", {"objective": "auc"}),
    "rapid": ("RAPIDClassifier", {}),
    "ids": ("IDSClassifier", {}),
    "imli": ("IMLIClassifier", {}),
}


def ours(estimator: str, settings: dict) -> Learner:
    return Learner(partial(_run_ours, estimator, **settings), ours=True)


def _run_ours(estimator: str, split: Split, **settings) -> Outcome:
    model = getattr(rapidrules, estimator)(**settings)
    usage = measure(lambda: model.fit(split.X_train, split.y_train))
    rules = model.ruleset_
    return Outcome.of_estimator(model, split.X_test, usage, len(rules.rules), rules.n_conditions)


LEARNERS = {name: ours(*entry) for name, entry in OURS.items()} | {
    "c50": Learner(c50.run, c50.missing, external=True),
    "jrip": Learner(jrip.run, jrip.missing, external=True),
    "cart": Learner(trees.run_cart),
    "boosting": Learner(trees.run_boosting),
    "ripper": Learner(packages.run_ripper, partial(packages.missing, "wittgenstein")),
    "c50py": Learner(packages.run_c50py, partial(packages.missing, "c50py")),
}
