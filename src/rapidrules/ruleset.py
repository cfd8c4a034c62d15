"""The public face of a model, whichever learner made it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapidrules.atomic import FilePath, write_text
from rapidrules.engines.adapters import adapter_for
from rapidrules.errors import RulesError
from rapidrules.formats import grammar, parsing, stored, text
from rapidrules.preparing import prepare
from rapidrules.reasons import other_rules, row_reasons
from rapidrules.rules import evaluation, predicting, regression
from rapidrules.rules.counting import counted_model
from rapidrules.rules.evaluation import Evaluation
from rapidrules.rules.model import Model, Rule, Searched
from rapidrules.rules.one_row import RowScorer
from rapidrules.rules.regression import RegressionEvaluation
from rapidrules.rules.table import Categories, Label, Task
from rapidrules.run import Run
from rapidrules.settings import Settings
from rapidrules.tables.messages import warn
from rapidrules.tables.results import to_frame, with_columns
from rapidrules.tables.scoring import scoring_table
from rapidrules.tables.targets import target_name
from rapidrules.tables.training import ColumnChoice
from rapidrules.tallying import tally_of


@dataclass(frozen=True, repr=False)
class RuleSet:
    """Rules in order of priority, and a default. The first rule that fires decides.

    Wherever a method takes `X`, that is a pandas, Polars or Arrow table, whose columns are matched by name,
    or an array with the training columns in their order. A dict of single values is one row.
    """

    model: Model

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.model.rules

    @property
    def default(self) -> Rule:
        return self.model.default

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.model.classes

    @property
    def pos_label(self) -> Label | None:
        return self.model.pos_label

    @property
    def notes(self) -> tuple[str, ...]:
        return self.model.notes

    @property
    def cut_short(self) -> bool:
        return self.model.cut_short

    @property
    def searched(self) -> Searched:
        return self.model.searched

    @property
    def n_conditions(self) -> int:
        return self.model.n_conditions

    @cached_property
    def outcomes(self) -> NDArray[Any]:
        """The label of each rule, then of the default."""
        if not self.classes:
            return _read_only(np.array([rule.outcome for rule in (*self.rules, self.default)], np.float64))
        return _read_only(_label_array(self.classes)[predicting.outcome_indices(self.model)])

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        """A row for each rule, then for the default, and a column for each of `classes`."""
        if not self.classes:
            raise RulesError("these rules predict numbers, so they have no probabilities: use predict")
        return _read_only(predicting.class_probabilities(self.model))

    def deciding_rules(self, X: Any, *, name: str = "the model") -> NDArray[np.intp]:
        """Each row's index into `outcomes` and `probabilities`. Errors call the model `name`."""
        if isinstance(X, dict) and (deciding := self._row_scorer.deciding_rule(X)) is not None:
            return np.array([deciding])
        return predicting.deciding_rules(self.model, scoring_table(X, self.model, name=name))

    @cached_property
    def _row_scorer(self) -> RowScorer:
        return RowScorer(self.model)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.outcomes.take(self.deciding_rules(X))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `classes`."""
        return self.probabilities.take(self.deciding_rules(X), axis=0)

    def decisions(self, deciding: NDArray[np.intp]) -> dict[str, Any]:
        """The columns `prediction`, `probability` or `spread`, and `rule`, from `deciding_rules`."""
        outputs = predicting.outputs_by_rule(self.model)
        columns: dict[str, Any] = {
            name: np.array(values).take(deciding) for name, values in outputs.items() if name != "prediction"
        }
        if self.outcomes.dtype.kind == "U":  # as codes, text is handled once a rule and not once a row
            return {"prediction": _text_column(self.outcomes.tolist(), deciding), **columns}
        return {"prediction": self.outcomes[deciding], **columns}

    def explain(self, X: Any) -> Any:
        """A frame with a row for each row of `X`: prediction, probability, rule, reason and also_fired.

        The probability is that of `pos_label` with two classes, and of the prediction with more.
        For a numeric target, the rule's `spread` takes its place.
        Rules are numbered from 1, and the default is 0.
        """
        return to_frame(self.explanations(X), like=X)

    def explanations(self, X: Any) -> dict[str, Any]:
        """The columns of `explain`."""
        table = scoring_table(X, self.model)
        patterns, pattern_of_row = predicting.firing_patterns(self.model, table)
        deciding = predicting.first_fired(patterns).take(pattern_of_row)
        return self.decisions(deciding) | {
            "reason": row_reasons(self.model, table, deciding),
            "also_fired": _text_column(other_rules(patterns), pattern_of_row),
        }

    def apply(self, table: Any) -> Any:
        """The table with three more columns: prediction, probability (or spread) and rule.

        None of its own is overwritten: a name that is taken gets a number. A lazy table stays lazy.
        """
        if adapter := adapter_for(table):
            from rapidrules.engines.applying import apply_lazily

            return apply_lazily(self.model, table, adapter)
        return with_columns(table, self.decisions(self.deciding_rules(table)))

    def evaluate(self, X: Any, y: Any = None, sample_weight: Any = None) -> Evaluation | RegressionEvaluation:
        """`y` and `sample_weight` are values or column names. By default `y` is the training target."""
        evaluate = evaluation.evaluate if self.classes else regression.evaluate
        tally = tally_of(self.model, X, y, sample_weight, by_condition=False)
        return evaluate(self.model, tally, text.reasons(self.model))

    def report(
        self,
        X: Any,
        y: Any = None,
        path: FilePath | None = None,
        *,
        sample_weight: Any = None,
        by: Any = None,
    ) -> str:
        """A validation report on labelled rows, as one HTML page, which is also saved if there is a `path`.

        `by` breaks the figures down by a column. Like `y`, it is a name or a value for each row.
        """
        from rapidrules.report.page import report_html

        name = None if by is None else target_name(by) or "group"
        page = report_html(self.model, tally_of(self.model, X, y, sample_weight, by), name)
        if path is not None:
            write_text(path, page)
        return page

    def plot(self, path: FilePath | None = None, *, ax: Any = None) -> Any:
        """A matplotlib figure of the rules, with the rows that each decides. `path` saves it."""
        from rapidrules.report.plots import plot_rules

        return plot_rules(self.model, path, ax=ax)

    def to_sql(self, dialect: str = "duckdb", *, output: str = "prediction", table: str | None = None) -> str:
        """A CASE expression for the `output` (prediction, probability or rule), or a SELECT of `table`."""
        from rapidrules.formats.sql import to_sql

        return to_sql(self.model, dialect, output=output, table=table)

    def to_pmml(self) -> str:
        from rapidrules.formats.pmml import to_pmml

        return to_pmml(self.model)

    def to_frame(self) -> Any:
        """A row for each rule, then for the default, with its statistics from training."""
        rules = (*self.rules, self.default)
        decisions = self.decisions(np.arange(len(rules)))
        statistics = ("n_conditions", "support", "precision", "decided", "decided_precision")
        return to_frame(
            {
                "rule": decisions.pop("rule"),
                "conditions": text.reasons(self.model),
                "outcome": decisions.pop("prediction"),
                **decisions,
                **{
                    name: [getattr(rule, name) for rule in rules]
                    for name in statistics
                    if getattr(self.default, name) is not None
                },
            }
        )

    def save(self, path: FilePath) -> None:
        stored.save(self.model, path)

    @classmethod
    def load(cls, path: FilePath) -> "RuleSet":
        return cls(stored.load(path))

    def to_json(self) -> str:
        return stored.to_json(self.model)

    @classmethod
    def from_json(cls, content: str | bytes) -> "RuleSet":
        return cls(stored.from_json(content))

    @classmethod
    def from_text(
        cls,
        text: str,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        categorical: ColumnChoice = None,
        pos_label: Label | None = None,
        task: Task | None = None,
    ) -> "RuleSet":
        """Read rules as they are printed. Their order and outcomes stand, and statistics are counted afresh.

        `y` and `sample_weight` are values or column names. Without an `otherwise`, the default is the
        commonest class, or the mean, of the rows left. By default the text and `y` show the `task`.
        """
        if task not in (None, "classification", "regression"):
            raise RulesError(f"task must be 'classification', 'regression' or None, not {task!r}")
        script = grammar.read_script(text)
        task = task or (script.task if pos_label is None else "classification")
        settings = Settings(categorical=categorical)  # type: ignore[arg-type]
        prepared = prepare(X, y, settings, Run(), task=task, sample_weight=sample_weight, script=script)
        table = prepared.table
        written = parsing.look_up(script, table)
        for note in table.notes:
            warn(note)
        tally = prepared.whole.tally if prepared.whole else None
        return cls(counted_model(written.rules, written.default, written.form, table, pos_label, tally))

    def __repr__(self) -> str:
        return text.model_text(self.model)

    def _repr_html_(self) -> str:
        from rapidrules.report.notebook import rules_html

        return rules_html(self.model)

    def __reduce__(self) -> tuple[type["RuleSet"], tuple[Model]]:
        return type(self), (self.model,)  # the cached arrays would come back writable


def _label_array(labels: Sequence[Label]) -> NDArray[Any]:
    """In NumPy's own type for the labels, unless that would change one of them."""
    natural = np.array(labels)
    unchanged = len(set(map(type, labels))) == 1 and natural.tolist() == list(labels)
    return natural if unchanged else np.array(labels, dtype=object)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _text_column(texts: Sequence[str], text_of_row: NDArray[np.intp]) -> Categories:
    code_of = {words: code for code, words in enumerate(dict.fromkeys(texts))}
    codes = np.array([code_of[words] for words in texts], dtype=np.int32)
    return Categories(codes.take(text_of_row), tuple(code_of))
