"""scikit-learn's trees: one alone, one tuned and read as rules, and boosting."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

from benchmarks.learner import Outcome
from benchmarks.peers.inputs import one_hot, plain, train_and_test
from benchmarks.tables import Split
from benchmarks.usage import measure

LEAVES = [4, 8, 16, 32, 64, 128, 256]
MAX_BOOSTING_CATEGORIES = 255  # scikit-learn's limit; a column with more goes in as its codes


def run_tree(split: Split, leaves: int | None = None) -> Outcome:
    train, test = train_and_test(one_hot(split), split)
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    usage = measure(lambda: tree.fit(train, split.y_train))
    return Outcome.of_estimator(tree, test, usage, *size(tree))


def run_cart(split: Split) -> Outcome:
    train, test = train_and_test(one_hot(split), split)
    inner = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_leaf_nodes": LEAVES}, cv=inner)
    usage = measure(lambda: search.fit(train, split.y_train))
    return Outcome.of_estimator(search, test, usage, *size(search.best_estimator_))


def run_boosting(split: Split) -> Outcome:
    table = plain(split)
    for name, column in table.select_dtypes("category").items():
        if len(column.cat.categories) > MAX_BOOSTING_CATEGORIES:
            table[name] = column.cat.codes
    train, test = train_and_test(table, split)
    # scikit-learn cannot bin a column that has no values.
    filled = train.columns[train.notna().any()]
    train, test = train[filled], test[filled]
    # Its early stopping splits every class, and fails on a class of one row.
    stopping = "auto" if split.y_train.value_counts().min() > 1 else False
    model = HistGradientBoostingClassifier(random_state=0, early_stopping=stopping)
    return Outcome.of_estimator(model, test, measure(lambda: model.fit(train, split.y_train)))


def size(tree: DecisionTreeClassifier) -> tuple[int, int]:
    """A rule for each leaf, but for the class with the most conditions, which becomes the default."""
    rules, conditions = Counter(), Counter()
    for value, length in leaves(tree):
        rules[np.argmax(value)] += 1
        conditions[np.argmax(value)] += length
    [(default, _)] = conditions.most_common(1)
    return rules.total() - rules[default], conditions.total() - conditions[default]


def leaves(tree) -> Iterator[tuple[np.ndarray, int]]:
    """Each leaf's value, and the conditions on its path."""
    nodes, waiting = tree.tree_, [(0, ())]
    while waiting:
        node, bounds = waiting.pop()
        if nodes.children_left[node] < 0:
            yield nodes.value[node], len(set(bounds))  # a tighter bound replaces a looser one
        else:
            for side, children in enumerate((nodes.children_left, nodes.children_right)):
                waiting.append((children[node], (*bounds, (nodes.feature[node], side))))
