"""A model as a SQL `CASE` expression that decides every row as `predict` does."""

import csv
import re
from collections.abc import Sequence

from rapidrules.errors import RulesError
from rapidrules.formats.dialects import Dialect, find_dialect, quoted_name, quoted_text
from rapidrules.formats.expectations import expectations, whose_probability
from rapidrules.formats.literals import printable
from rapidrules.formats.sql_conditions import condition_sql
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import outputs_by_rule
from rapidrules.rules.scales import with_levels_as_sets
from rapidrules.rules.table import Label, free_names

_LARGEST_INTEGER = 2**63 - 1  # beyond it, some engines turn a literal into a float
# The gaps inside */ and /*, which end or nest a comment, and inside ${, which Spark substitutes.
_COMMENT_BREAKERS = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\$)(?=\{)")


def to_sql(
    model: Model, dialect: str = "duckdb", *, output: str = "prediction", table: str | None = None
) -> str:
    """One `CASE` expression for `output`, or with `table`, a `SELECT` of its columns and every output."""
    model, engine = with_levels_as_sets(model), find_dialect(dialect)
    outputs = outputs_by_rule(model)
    if output not in outputs:
        raise RulesError(f"these rules have no output {output!r}: choose one of {', '.join(outputs)}")
    _check_names_differ(model, engine)
    if table is None:
        return "\n".join(_case(model, engine, output, expectations(model)))
    if output != "prediction":
        raise RulesError("with a table, the query gives every output: leave out the output or the table")
    cases = [_case(model, engine, name, expectations(model) if name == output else []) for name in outputs]
    names = free_names(outputs, [model.target or "", *(column.name for column in model.columns)])
    added = ["\n  ".join(case) + f" AS {engine.name(name)}" for case, name in zip(cases, names, strict=True)]
    return "SELECT\n  " + ",\n  ".join(["*", *added]) + f"\nFROM {_table_sql(table, engine)}"


def _case(model: Model, dialect: Dialect, output: str, notes: Sequence[str]) -> list[str]:
    *results, default = _results_sql(outputs_by_rule(model)[output], dialect)
    columns = {column.name: column for column in model.used_columns}
    lines = [_comment(note) for note in notes]
    if output == "probability":
        lines.append(_comment(whose_probability(model)))
    for number, (rule, result) in enumerate(zip(model.rules, results, strict=True), 1):
        tests = [condition_sql(test, columns[test.column], dialect) for test in rule.conditions]
        lines.append(f"/* rule {number} */ WHEN {' AND '.join(tests) or '1 = 1'} THEN {result}")
    lines.append(f"ELSE {default}" if model.rules else f"WHEN 1 = 1 THEN {default}")
    return ["CASE", *(f"  {line}" for line in lines), "END"]


def _results_sql(results: Sequence[Label], dialect: Dialect) -> list[str]:
    if len({isinstance(result, str) for result in results}) > 1:
        raise RulesError("the labels mix text and numbers, which one SQL column cannot: fit with one type")
    return [_result_sql(result, dialect) for result in results]


def _result_sql(result: Label, dialect: Dialect) -> str:
    if isinstance(result, str):
        return quoted_text(result, dialect)
    if isinstance(result, bool):
        return dialect.booleans[result]
    if isinstance(result, float):
        return dialect.double(result)
    if abs(result) > _LARGEST_INTEGER:
        raise RulesError(f"the label {result} is too large for a SQL integer: fit with the labels as text")
    return str(result)


def _comment(sentence: str) -> str:
    return f"/* {_COMMENT_BREAKERS.sub(' ', printable(sentence))} */"


def _check_names_differ(model: Model, dialect: Dialect) -> None:
    """An engine renames or drops one of two names that it takes for the same, and might read the other."""
    used = {dialect.same_name(column.name): column.name for column in model.used_columns}
    for column in model.columns:
        if (twin := used.get(dialect.same_name(column.name), column.name)) != column.name:
            raise RulesError(
                f"{dialect.title} cannot tell the column {twin!r} from {column.name!r}: "
                "rename one, and fit again"
            )


def _table_sql(table: str, dialect: Dialect) -> str:
    try:
        parts = next(csv.reader([table], delimiter=".", strict=True))
    except csv.Error:
        parts = []
    if not parts or not all(parts):
        raise RulesError(f'{table!r} is not a table\'s name: write name, schema.name or schema."odd.name"')
    return ".".join(quoted_name(part, dialect) for part in parts)
