"""The shape of rule text, before its names and values are looked up in a table."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from rapidrules.errors import shown
from rapidrules.formats.tokens import Token, read_tokens
from rapidrules.rules.table import Task

MAX_DEPTH = 20  # of parentheses; the printed form needs three

BOUND_SIGNS = (">", ">=", "<=", "<")
_TRUTHS = ("true", "false")
_STRUCTURE = ("if", "elif", "then", "else", "otherwise", "and", "or", "not")
_STATISTICS = re.compile(r"-- \S+ rows?, (?:(?P<spread>spread )|\S+ right(?P<chance>, \S+ chance of )?)")


@dataclass(frozen=True)
class Comparison:
    start: Token
    """The column's name."""
    sign: str
    """One of `BOUND_SIGNS`, "in" or "null". `=` is "in" with one value."""
    values: tuple[Token, ...] = ()
    negated: bool = False
    enclosed: bool = False


@dataclass(frozen=True)
class Junction:
    """With no parts, "and" is true and "or" is false."""

    start: Token
    word: str
    parts: tuple["Comparison | Junction", ...]
    enclosed: bool = False
    """It stands in parentheses of its own."""


Premise = Comparison | Junction


@dataclass(frozen=True)
class Statement:
    premise: Premise
    outcome: Token
    follows_else: bool
    then_starts_line: bool


@dataclass(frozen=True)
class Script:
    statements: tuple[Statement, ...]
    default: Token | None
    printed_as: frozenset[str]
    """What the comments show, if they are still as printed: "spread", "right" or "chance"."""

    @property
    def task(self) -> Task | None:
        """None if the outcomes are whole numbers, which may be classes or amounts."""
        outcomes = [statement.outcome for statement in self.statements]
        outcomes += [self.default] if self.default else []
        if any(outcome.kind != "number" for outcome in outcomes):
            return "classification"
        if self.printed_as:
            return "regression" if "spread" in self.printed_as else "classification"
        return None if all(float(outcome.content).is_integer() for outcome in outcomes) else "regression"


def read_script(text: str) -> Script:
    tokens = read_tokens(text)
    statements, default = _Reader([token for token in tokens if token.kind != "comment"]).statements()
    statistics = (_STATISTICS.match(token.content) for token in tokens if token.kind == "comment")
    return Script(statements, default, frozenset(found.lastgroup or "right" for found in statistics if found))


class _Reader:
    """Recursive descent, with a method for each part of the grammar."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens, self._place = tokens, 0

    def statements(self) -> tuple[tuple[Statement, ...], Token | None]:
        statements: list[Statement] = []
        while self._next.kind != "end" or not statements:
            opening = self._expect("`if`, `else if` or `otherwise`", "if", "elif", "else", "otherwise")
            if opening.key in ("else", "otherwise") and not self._accept("if"):
                default = self._outcome()
                if self._next.kind != "end":
                    raise self._next.mistake("nothing may follow the `otherwise` line: move that to the end.")
                return tuple(statements), default
            premise = self._either(0)
            last_line = self._tokens[self._place - 1].line
            then = self._expect("`and` or `then`", "then")
            statements.append(Statement(premise, self._outcome(), opening.key != "if", then.line > last_line))
        return tuple(statements), None

    def _outcome(self) -> Token:
        outcome = self._value()
        self._accept(";")
        return outcome

    def _either(self, depth: int) -> Premise:
        return self._joined("or", lambda: self._joined("and", lambda: self._term(depth)))

    def _joined(self, word: str, read_part: Callable[[], Premise]) -> Premise:
        start, parts = self._next, [read_part()]
        while self._accept(word):
            parts.append(read_part())
        return parts[0] if len(parts) == 1 else Junction(start, word, tuple(parts))

    def _term(self, depth: int) -> Premise:
        start = self._next
        if self._accept(*_TRUTHS):
            return Junction(start, "and" if start.key == "true" else "or", ())
        if self._accept("("):
            if depth == MAX_DEPTH:
                raise start.mistake(f"the parentheses are nested over {MAX_DEPTH} deep.")
            inner = self._either(depth + 1)
            self._expect("`and`, `or` or `)`", ")")
            return replace(inner, enclosed=True)
        if start.key == "not":
            raise start.mistake(
                "`not` can't lead a condition. Use `!=`, `not in`, `is not null` or the other bound."
            )
        if start.kind not in ("word", "name") or start.key in _STRUCTURE:
            raise start.mistake(
                f"expected a column's name, bare or in double quotes, but found {self._found}."
            )
        self._place += 1
        return self._comparison(start)

    def _comparison(self, name: Token) -> Premise:
        if self._accept("is"):
            negated = self._accept("not")
            self._expect("`null`", "null")
            return Comparison(name, "null", negated=negated)
        if self._accept("not"):
            self._expect("`in`", "in")
            return Comparison(name, "in", self._values(), negated=True)
        if self._accept("in"):
            return Comparison(name, "in", self._values())
        if self._accept("between"):
            low = Comparison(name, ">=", (self._value(),))
            self._expect("`and`", "and")
            return Junction(name, "and", (low, Comparison(name, "<=", (self._value(),))))
        advice = " A name with spaces goes in double quotes." if self._next.kind == "word" else ""
        sign = self._expect(
            "a comparison such as `=`, `>` or `in`", "=", "!=", *BOUND_SIGNS, advice=advice
        ).key
        return Comparison(name, sign if sign in BOUND_SIGNS else "in", (self._value(),), sign == "!=")

    def _values(self) -> tuple[Token, ...]:
        self._expect("`(`", "(")
        values = [self._value()]
        while self._accept(","):
            values.append(self._value())
        self._expect("`,` or `)`", ")")
        return tuple(values)

    def _value(self) -> Token:
        value = self._next
        if value.key == "null":
            raise value.mistake("null is not a value. Test for it with `is null` or `is not null`.")
        if value.kind not in ("text", "number") and value.key not in _TRUTHS:
            raise value.mistake(
                f"expected a number, true, false or text in single quotes, but found {self._found}."
            )
        self._place += 1
        return value

    @property
    def _next(self) -> Token:
        return self._tokens[self._place]

    @property
    def _found(self) -> str:
        noun = {"text": "the text ", "name": "the name "}.get(self._next.kind, "")
        return "the end of the text" if self._next.kind == "end" else noun + shown(self._next.content)

    def _accept(self, *keys: str) -> bool:
        matches = self._next.key in keys
        self._place += matches
        return matches

    def _expect(self, wanted: str, *keys: str, advice: str = "") -> Token:
        token = self._next
        if not self._accept(*keys):
            raise token.mistake(f"expected {wanted}, but found {self._found}.{advice}")
        return token
