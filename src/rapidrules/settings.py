"""Each learner's settings, declared once. The estimators and the command-line options both come from here."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, get_args, get_origin

from rapidrules.errors import RulesError

ANY = -math.inf


def setting(default: Any, meaning: str, *, low: float | None = None, high: float = math.inf) -> Any:
    """A field with its help text. A number, or each of a sequence of them, lies from `low` to `high`."""
    return field(default=default, metadata={"help": meaning, "low": low, "high": high})


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """What every learner takes."""

    learner: ClassVar[str]

    max_length: int = setting(3, "The most conditions in one rule.", low=1, high=32)
    categorical: Sequence[str] | None = setting(None, "Columns whose numbers are codes, not amounts.")
    ignore: Sequence[str] | None = setting(None, "Columns that no rule may use.")
    time_limit: float | None = setting(None, "Seconds after which the best model so far is kept.", low=0)
    n_jobs: int | None = setting(None, "Threads. By default, and with -1, one for each core.", low=ANY)
    random_state: int | None = setting(0, "The seed. The same seed gives the same rules.", low=0)

    def check(self) -> None:
        """Raise `RulesError` for the first setting that is out of its range."""
        for declared in fields(self):
            value, kinds = getattr(self, declared.name), get_args(declared.type) or (declared.type,)
            if get_origin(declared.type) is Literal:
                if value not in kinds:
                    choices = ", ".join(map(repr, kinds))
                    raise RulesError(f"{declared.name} must be one of {choices}, not {value!r}")
            elif declared.type is bool:
                if value not in (True, False):
                    raise RulesError(f"{declared.name} must be True or False, not {value!r}")
            elif declared.metadata["low"] is not None and not _is_named_value(value, kinds):
                _check_number(declared.name, value, int in kinds, declared.metadata)
        if self.n_jobs == 0:
            raise RulesError("n_jobs cannot be 0: give a number of threads, or -1 for one on each core")


def _is_named_value(value: Any, kinds: tuple[Any, ...]) -> bool:
    """Whether it is None, or a word such as 'auto', that the setting takes in place of a number."""
    if value is None:
        return type(None) in kinds
    return isinstance(value, str) and any(value in get_args(kind) for kind in kinds)


def _check_number(name: str, value: Any, whole: bool, limits: Any) -> None:
    low, high = limits["low"], limits["high"]
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral if whole else Real)
        or not low <= value <= high
    ):
        span = f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}"
        noun = "a whole number" if whole else "a number"
        raise RulesError(f"{name} must be {noun}{span if low > ANY else ''}, not {value!r}")


@dataclass(kw_only=True, eq=False, repr=False)
class ClassifierSettings(Settings):
    pos_label: Any = setting(None, "The class of interest, of two. By default the rarer.")


@dataclass(kw_only=True, eq=False, repr=False)
class SearchSettings(Settings):
    """The default learner's, for classes and numbers alike."""

    learner = "auto"

    size: Literal["small", "medium", "large"] = setting(
        "medium", "Shifts the trade of accuracy against size."
    )
    max_length: int = setting(10, "The most conditions in one rule.", low=1, high=32)
    max_rules: int | None = setting(None, "The most rules, not counting the default.", low=1)
    max_conditions: int | None = setting(None, "The most conditions in all the rules together.", low=1)


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionSetSettings(SearchSettings, ClassifierSettings):
    objective: Literal["accuracy", "auc"] = setting(
        "accuracy", "What the rules are for: naming the class, or ranking rows by risk (auc)."
    )


@dataclass(kw_only=True, eq=False, repr=False)
class SubmodularSettings(ClassifierSettings):
    """What the learners of the seven-term objective share."""

    min_support: float = setting(
        0.1, "The least share of rows that a rule covers (for RAPID, of its class).", low=0, high=1
    )
    lambdas: Literal["tune"] | Sequence[float] = setting(
        "tune", "The objective's seven weights, or 'tune' to choose them on validation rows."
    )
    n_trials: int = setting(100, "The most sets of weights that tuning tries.", low=1)
    polish: bool = setting(True, "Improve on the published algorithm's answer by local search.")
    tie_break: Literal["f1", "precision"] = setting("f1", "Which rule wins where several fire.")
    default: Literal["majority", "minority", "uncovered"] = setting(
        "majority", "The class where no rule fires: the commonest, the rarest, or the commonest there."
    )

    def check(self) -> None:
        super().check()
        if isinstance(self.lambdas, str) and self.lambdas == "tune":
            return
        if isinstance(self.lambdas, str) or not hasattr(self.lambdas, "__len__") or len(self.lambdas) != 7:
            raise RulesError(f"lambdas must be 'tune' or seven numbers, not {self.lambdas!r}")
        for weight in self.lambdas:
            _check_number("each of lambdas", weight, False, {"low": 0, "high": 1e100})


@dataclass(kw_only=True, eq=False, repr=False)
class RAPIDSettings(SubmodularSettings):
    learner = "rapid"

    engine: Literal["bitset", "fp_tree"] = setting("bitset", "How rows are counted; fp_tree is as published.")
    overlap_support: float | None = setting(
        None,
        "For fp_tree, the least share of rows whose overlap is known exactly. By default, as published.",
        low=0,
        high=1,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class IDSSettings(SubmodularSettings):
    learner = "ids"


@dataclass(kw_only=True, eq=False, repr=False)
class IMLISettings(ClassifierSettings):
    learner = "imli"

    form: Literal["auto", "dnf", "cnf", "list"] = setting(
        "auto", "The rules' form; auto is the better of dnf and cnf."
    )
    n_clauses: int = setting(3, "The most clauses in a formula.", low=1, high=1000)
    max_length: int = setting(32, "The most conditions in one rule.", low=1, high=32)
    error_weight: float = setting(10.0, "What an error costs in a batch, in literals.", low=0.01, high=1e6)
    batch_size: Literal["auto"] | int | None = setting(
        "auto",
        "Rows in a batch: auto is 48, or 32 if joint. With none, it is MLIC: one exact problem.",
        low=1,
    )
    joint: bool = setting(False, "Solve all clauses together, as published, and not one by one.")
    polish: bool = setting(True, "Improve on the published algorithm's answer by local search.")
    literal_cost: float = setting(
        0.025, "What a literal costs on all rows, as a share of the rarer class.", low=0, high=1
    )
    wcnf_folder: str | None = setting(
        None, "A folder to write each batch to, as a WCNF file for other solvers."
    )

    def check(self) -> None:
        super().check()
        if not isinstance(self.wcnf_folder, str | os.PathLike | None):
            raise RulesError(f"wcnf_folder must be a folder's path, not {self.wcnf_folder!r}")


LEARNERS: dict[str, type[Settings]] = {
    "auto": DecisionSetSettings,
    "rapid": RAPIDSettings,
    "ids": IDSSettings,
    "imli": IMLISettings,
}
"""By the name that `--learner` takes. The first is the default."""
