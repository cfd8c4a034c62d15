"""The text form: a rule to a line, with conditions that read as SQL and statistics as comments."""

import unicodedata
from collections.abc import Sequence

from rapidrules.formats.literals import label_text, name_text, number_text, printable, value_text
from rapidrules.rules.conditions import Condition, IsNull, OneOf, Range, opposites
from rapidrules.rules.evaluation import count_text, share_text
from rapidrules.rules.model import Model, Rule

MAX_ALIGNED = 90  # one very long rule must not push every other rule's statistics off the screen
CUT_SHORT = "Cut short: these are the best rules found before the search was stopped."
NO_RULE_FIRED = "no rule fired"


def model_text(model: Model) -> str:
    statements, comments = _cnf_lines(model) if model.form == "cnf" else _rule_lines(model)
    notes = (CUT_SHORT, *model.notes) if model.cut_short else model.notes
    lines = [f"-- {printable(note)}" for note in notes]
    lines += [f"{line}   -- {comment}" for line, comment in zip(_padded(statements), comments, strict=True)]
    return "\n".join(lines)


def _rule_lines(model: Model) -> tuple[list[str], list[str]]:
    in_order = model.form != "set"
    premises = [
        f"{'else if' if in_order and index else 'if'} {premise_text(rule)}"
        for index, rule in enumerate(model.rules)
    ]
    statements = [
        f"{premise} then {label_text(rule.outcome)}"
        for premise, rule in zip(_padded(premises), model.rules, strict=True)
    ]
    statements.append(f"otherwise {label_text(model.default.outcome)}")
    comments = [_statistics(rule, decided=in_order) for rule in model.rules]
    comments.append(_statistics(model.default, decided=True))
    if model.form == "segments" and model.pos_label is not None:
        positive = model.classes.index(model.pos_label)
        risks = (share_text(rule.probabilities[positive], 1) for rule in (*model.rules, model.default))
        comments = [
            f"{text}, {risk} chance of {label_text(model.pos_label)}"
            for text, risk in zip(comments, risks, strict=True)
        ]
    return statements, comments


def _cnf_lines(model: Model) -> tuple[list[str], list[str]]:
    """A clause to a line. The rows that fail a clause are those that its stored rule covers."""
    other = label_text(model.rules[0].outcome)
    statements = [
        f"{'and' if index else 'if '} {_clause_text(rule)}" for index, rule in enumerate(model.rules)
    ]
    comments = [
        f"false of {rows_text(rule.support)}, {share_text(rule.precision or 0)} of them {other}"
        for rule in model.rules
    ]
    failing = sum(rule.decided for rule in model.rules)
    right = sum(rule.decided * (rule.decided_precision or 0) for rule in model.rules)
    statements += [f"then {label_text(model.default.outcome)}", f"otherwise {other}"]
    comments += [_statistics(model.default, decided=True), _share_right(failing, right / (failing or 1))]
    return statements, comments


def _clause_text(rule: Rule) -> str:
    literals = [condition_text(literal) for condition in rule.conditions for literal in opposites(condition)]
    return f"({' or '.join(literals) or 'false'})"


def reasons(model: Model) -> list[str]:
    """Why each rule, then the default, decides a row."""
    return [*map(premise_text, model.rules), NO_RULE_FIRED]


def premise_text(rule: Rule) -> str:
    return " and ".join(map(condition_text, rule.conditions)) or "true"


def condition_text(condition: Condition) -> str:
    name = name_text(condition.column)
    if isinstance(condition, IsNull):
        return f"{name} is not null" if condition.negated else f"{name} is null"
    test = _range_text(name, condition) if isinstance(condition, Range) else _one_of_text(name, condition)
    if isinstance(condition, Range) and (condition.excluding or (condition.or_null and condition.size > 1)):
        test = f"({test})"
    return f"({test} or {name} is null)" if condition.or_null else test


def _range_text(name: str, condition: Range) -> str:
    tests = [f"{name} {sign} {value_text(bound)}" for sign, bound in condition.bounds.items()]
    if condition.excluding:
        tests.append(_one_of_text(name, OneOf(condition.column, condition.excluding, negated=True)))
    return " and ".join(tests)


def _one_of_text(name: str, condition: OneOf) -> str:
    values = ", ".join(map(value_text, condition.values))
    if len(condition.values) == 1:
        return f"{name} {'!=' if condition.negated else '='} {values}"
    return f"{name} {'not in' if condition.negated else 'in'} ({values})"


def rows_text(count: float) -> str:
    number = count_text(count)
    return "1 row" if number == "1" else f"{number} rows"


def _statistics(rule: Rule, *, decided: bool) -> str:
    if rule.spread is not None:
        return f"{rows_text(rule.decided)}, spread {number_text(float(f'{rule.spread:.3g}'))}"
    return _share_right(
        *((rule.decided, rule.decided_precision) if decided else (rule.support, rule.precision))
    )


def _share_right(count: float, right: float | None) -> str:
    return f"{rows_text(count)}, {share_text(right or 0)} right" if count else rows_text(count)


def _padded(lines: Sequence[str]) -> list[str]:
    widths = [text_width(line) for line in lines]
    widest = max((width for width in widths if width <= MAX_ALIGNED), default=0)
    return [line + " " * (widest - width) for line, width in zip(lines, widths, strict=True)]


def text_width(text: str) -> int:
    """In a terminal's cells: an East Asian letter takes two, and a combining accent none."""
    spacing = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)
