"""Each learner's settings, declared once. The estimators and the command-line options both come from here."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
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
    row_budget: int | None = setting(
        None,
        "The most distinct rows to search; past it, a sample is. By default, what fits in 2 GB.",
        low=100,
    )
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


def names_label(given: Any, label: Any) -> bool:
    """The command line gives labels as text."""
    return bool(given == label) or str(given) == str(label)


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
    min_support: float = setting(0.0, "The least share of all rows that a rule covers.", low=0, high=1)
    special: Mapping[str, Sequence[float]] | Sequence[float] | None = setting(
        None, "Codes, such as -1, that fall in no range: as COLUMN=CODE, or alone for every column."
    )
    keep: Any = setting(
        None,
        "Rules in the text form (on the command line, a file of them) to hold fixed above the learned ones.",
    )

    def check(self) -> None:
        super().check()
        for given in self.special.values() if isinstance(self.special, Mapping) else [self.special]:
            for code in self.codes_in(given):
                _check_number("each special code", code, False, {"low": -1e300, "high": 1e300})

    @staticmethod
    def codes_in(given: Any) -> list[Any]:
        return (
            []
            if given is None
            else list(given)
            if isinstance(given, Iterable) and not isinstance(given, str)
            else [given]
        )


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionSetSettings(SearchSettings, ClassifierSettings):
    objective: Literal["accuracy", "balanced", "f1", "auc", "recall"] = setting(
        "accuracy", "What the rules are for. auc gives risk segments; recall needs an operating point."
    )
    at_precision: float | None = setting(
        None, "For recall: the precision to hold on new rows.", low=0.001, high=1
    )
    at_alert_rate: float | None = setting(
        None, "For recall: the share of rows to alert on.", low=1e-9, high=1
    )
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = setting(
        None, "The cost of missing each class, as CLASS=COST."
    )
    min_precision: float = setting(0.0, "The least precision of each rule.", low=0, high=1)
    monotone: Mapping[str, int] | None = setting(
        None, "COLUMN=1 if it may only raise the chance of pos_label, COLUMN=-1 if only lower it."
    )

    def check(self) -> None:
        super().check()
        points = [name for name in ("at_precision", "at_alert_rate") if getattr(self, name) is not None]
        if points and self.objective != "recall":
            raise RulesError(f"{points[0]} is for objective 'recall': choose that, or leave it out")
        if self.objective == "recall" and len(points) != 1:
            raise RulesError("objective 'recall' goes with exactly one of at_precision and at_alert_rate")
        if self.objective == "auc" and self.min_precision:
            raise RulesError("min_precision is for rules that name a class, not for objective 'auc'")
        if self.class_weight is not None and self.objective not in ("accuracy", "balanced"):
            raise RulesError(f"class_weight sets costs, which objective {self.objective!r} sets itself")
        if isinstance(self.class_weight, Mapping):
            for cost in self.class_weight.values():
                _check_number("each class_weight", cost, False, {"low": 1e-9, "high": 1e9})
        elif self.class_weight not in (None, "balanced"):
            raise RulesError(
                f"class_weight must be 'balanced' or a cost for each class, not {self.class_weight!r}"
            )
        directions = {} if self.monotone is None else self.monotone
        if not isinstance(directions, Mapping) or any(way not in (-1, 0, 1) for way in directions.values()):
            raise RulesError(f"monotone must give each column 1 or -1, not {self.monotone!r}")

    def cost_of(self, label: Any) -> float:
        costs = self.class_weight if isinstance(self.class_weight, Mapping) else {}
        return next((float(cost) for named, cost in costs.items() if names_label(named, label)), 1.0)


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
