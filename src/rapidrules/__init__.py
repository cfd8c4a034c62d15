"""Turn a table into a few if-then rules that a person can read, edit, audit and deploy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rapidrules.errors import RulesError, RulesWarning
    from rapidrules.estimators import (
        DecisionSetClassifier,
        DecisionSetRegressor,
        IDSClassifier,
        IMLIClassifier,
        RAPIDClassifier,
    )
    from rapidrules.files.typed import read_table
    from rapidrules.rules.model import Rule
    from rapidrules.ruleset import RuleSet

__all__ = [
    "DecisionSetClassifier",
    "DecisionSetRegressor",
    "IDSClassifier",
    "IMLIClassifier",
    "RAPIDClassifier",
    "Rule",
    "RuleSet",
    "RulesError",
    "RulesWarning",
    "read_table",
]

# Names load on first use: scoring a file must not wait for Numba and scikit-learn.
_HOMES = {
    "Rule": "rules.model",
    "RuleSet": "ruleset",
    "RulesError": "errors",
    "RulesWarning": "errors",
    "read_table": "files.typed",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'rapidrules' has no attribute {name!r}")
    return getattr(import_module(f"rapidrules.{_HOMES.get(name, 'estimators')}"), name)


def __dir__() -> list[str]:
    return list(__all__)
