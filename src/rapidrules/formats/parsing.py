"""Rule text as conditions and outcomes that suit a table. The text is only ever data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import cast

from rapidrules.errors import shown
from rapidrules.formats.grammar import Comparison, Junction, Premise, Script, Statement
from rapidrules.formats.tokens import Token
from rapidrules.formats.vocabulary import Vocabulary
from rapidrules.rules.conditions import Condition, IsNull, OneOf, Range, opposites
from rapidrules.rules.model import Form
from rapidrules.rules.table import Label, TrainingTable

_NO_SUCH_OR = (
    "within a rule, `or` may only join values of one column, or add `or x is null` to a test of x. "
    "Write a rule for each alternative."
)


@dataclass(frozen=True)
class Written:
    """Rules in their written order. A CNF comes as a model holds it: its clauses, negated."""

    rules: tuple[tuple[tuple[Condition, ...], Label], ...]
    default: Label | None
    """None if there is no `otherwise`."""
    form: Form


def look_up(script: Script, table: TrainingTable) -> Written:
    """A mistake raises `RulesError`, with its line and column."""
    words = Vocabulary(table)
    if (
        table.classes
        and len(script.statements) == 1
        and script.default
        and _is_cnf(script.statements[0], words)
    ):
        passing, failing = words.outcome(script.statements[0].outcome), words.outcome(script.default)
        clauses = _parts(script.statements[0].premise, "and")
        return Written(tuple((_negated(clause, words), failing) for clause in clauses), passing, "cnf")
    rules = tuple((_conjunction(s.premise, words), words.outcome(s.outcome)) for s in script.statements)
    return Written(rules, words.outcome(script.default) if script.default else None, _form(script, table))


def _form(script: Script, table: TrainingTable) -> Form:
    if not table.classes:
        return "list"
    if "chance" in script.printed_as:
        return "segments"
    return "list" if any(statement.follows_else for statement in script.statements) else "set"


def _is_cnf(statement: Statement, words: Vocabulary) -> bool:
    """Whether it is laid out as a CNF is printed, or has an `or` that one rule could not hold."""
    clauses = list(_parts(statement.premise, "and"))
    if clauses and statement.then_starts_line and _is_clauses(statement.premise):
        return True
    return any(_condition(clause, words) is None for clause in clauses)


def _is_clauses(premise: Premise) -> bool:
    clauses = premise.parts if isinstance(premise, Junction) and not premise.enclosed else (premise,)
    return all(
        clause.enclosed and all(isinstance(literal, Comparison) for literal in _parts(clause, "or"))
        for clause in clauses
    )


def _parts(premise: Premise, word: str) -> Iterator[Premise]:
    """What `word` joins, through any parentheses."""
    if isinstance(premise, Junction) and premise.word == word:
        for part in premise.parts:
            yield from _parts(part, word)
    else:
        yield premise


def _conjunction(premise: Premise, words: Vocabulary) -> tuple[Condition, ...]:
    conditions = []
    for part in _parts(premise, "and"):
        if (condition := _condition(part, words)) is None:
            raise part.start.mistake(
                "this rule could never fire." if part.start.key == "false" else _NO_SUCH_OR
            )
        conditions.append((condition, part.start))
    return _merged(conditions)


def _condition(premise: Premise, words: Vocabulary) -> Condition | None:
    """None if no single condition says the same."""
    if isinstance(premise, Comparison):
        return words.condition(premise)
    if premise.word == "and":
        conditions = _conjunction(premise, words)
        return conditions[0] if len(conditions) == 1 else None
    found = [_condition(part, words) for part in _parts(premise, "or")]
    options = [option for option in found if option is not None]
    if len(options) < len(found) or len({option.column for option in options}) != 1:
        return None
    tests = [option for option in options if option != IsNull(option.column)]
    if not tests:
        return options[0]
    or_null = len(tests) < len(options)
    if len(tests) == 1 and not isinstance(tests[0], IsNull):
        return replace(tests[0], or_null=or_null or tests[0].or_null)
    sets = [test for test in tests if isinstance(test, OneOf) and not test.negated]
    if len(sets) < len(tests):
        return None
    values = tuple(dict.fromkeys(value for test in sets for value in test.values))
    return OneOf(sets[0].column, values, or_null=or_null or any(test.or_null for test in sets))


def _negated(clause: Premise, words: Vocabulary) -> tuple[Condition, ...]:
    """The conditions that all hold exactly where a clause does not."""
    conditions = []
    for literal in _literals(clause, words):
        condition = _condition(literal, words)
        if condition is None or len(opposites(condition)) > 1:
            raise literal.start.mistake(_NO_SUCH_OR)
        conditions.append((opposites(condition)[0], literal.start))
    return _merged(conditions)


def _literals(clause: Premise, words: Vocabulary) -> Iterator[Premise]:
    """Unlike `_parts`, this keeps `(x > 3 or x is null)` whole."""
    if isinstance(clause, Junction) and clause.word == "or" and _condition(clause, words) is None:
        for part in clause.parts:
            yield from _literals(part, words)
    else:
        yield clause


def _merged(conditions: Iterable[tuple[Condition, Token]]) -> tuple[Condition, ...]:
    """A range takes in the other bound and the excluded codes that follow it."""
    merged: list[Condition] = []
    for condition, start in conditions:
        both = _narrowed(merged[-1], condition) if merged else None
        if both is None or (both.is_empty and both.or_null):  # the two still hold of a missing value
            merged.append(condition)
        elif both.is_empty:
            raise start.mistake(f"no value of {shown(both.column)} lies between these bounds.")
        else:
            merged[-1] = both
    return tuple(merged)


def _narrowed(first: Condition, second: Condition) -> Range | None:
    if not isinstance(first, Range) or isinstance(second, IsNull):
        return None
    if (first.column, first.or_null) != (second.column, second.or_null):
        return None
    if isinstance(second, OneOf):
        return (
            replace(first, excluding=(*first.excluding, *cast("tuple[float, ...]", second.values)))
            if second.negated
            else None
        )
    both = Range.of(first.column, first.bounds | second.bounds, first.or_null)
    if both.size < first.size + second.size or both.has_two_bounds_on_a_side:
        return None
    return replace(both, excluding=first.excluding + second.excluding)
