"""The rule learners that Python users install today. They are in the `bench` dependency group."""

from importlib.util import find_spec

import numpy as np

from benchmarks.learner import Outcome
from benchmarks.peers.inputs import plain, train_and_test
from benchmarks.tables import Split
from benchmarks.usage import measure


def missing(package: str) -> str | None:
    return None if find_spec(package) else f"pip install {package}"


def run_ripper(split: Split) -> Outcome:
    from wittgenstein import RIPPER

    classes = split.y_train.value_counts().index.to_numpy()  # the commonest first
    if len(classes) != 2:
        raise ValueError("wittgenstein takes two classes only")
    train, test = _with_text(split)
    positive = (split.y_train == classes[1]).to_numpy(int)
    model = RIPPER(random_state=0)
    usage = measure(lambda: model.fit(train, positive, pos_class=1))
    predicted = classes[np.array(model.predict(test), dtype=int)]
    return Outcome(predicted, None, usage, len(model.ruleset_.rules), model.ruleset_.count_conds())


def run_c50py(split: Split) -> Outcome:
    from c50py import C5RulesClassifier

    train, test = _with_text(split)
    model = C5RulesClassifier()
    usage = measure(lambda: model.fit(train, split.y_train.to_numpy()))
    conditions = sum(len(rule.conditions) for rule in model.rules_)
    return Outcome.of_estimator(model, test, usage, len(model.rules_), conditions)


def _with_text(split: Split) -> tuple:
    table = plain(split)
    return train_and_test(table.astype(dict.fromkeys(table.select_dtypes("category"), object)), split)
