"""Rule text cut into words, names, values and signs, each with its place."""

import re
import sys
from dataclasses import dataclass, replace

from rapidrules.errors import RulesError, shown

MAX_CHARACTERS = 1 << 22  # far above any readable model
MAX_DIGITS = 400  # room for any float64 written out in full

_TOKEN = re.compile(
    r"""(?P<space>\s+)
    | (?P<comment>(?:--|\#).*)
    | (?P<text>(?:[uU]&)?'[^']*(?:''[^']*)*'(?!'))
    | (?P<name>(?:[uU]&)?"[^"]*(?:""[^"]*)*"(?!"))
    | (?P<number>[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    | (?P<word>\w+)
    | (?P<sign><=|>=|<>|!=|==|[<>=(),;])""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(\\|[0-9A-Fa-f]{4}|\+[0-9A-Fa-f]{6})?")
_SAME_SIGN = {"==": "=", "<>": "!="}
_CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e"


@dataclass(frozen=True)
class Token:
    kind: str
    """A group of `_TOKEN`, or "end"."""
    content: str
    """Without its quotes and escapes."""
    line: int
    column: int

    @property
    def key(self) -> str:
        """How the grammar knows a keyword or a sign. What is quoted is never one."""
        if self.kind not in ("word", "sign"):
            return ""
        return _SAME_SIGN.get(self.content, self.content.lower())

    def mistake(self, complaint: str) -> RulesError:
        return RulesError(f"line {self.line}, column {self.column}: {complaint}")


def read_tokens(text: str) -> list[Token]:
    """Comments are among them, and the last is the end."""
    if not isinstance(text, str):
        raise RulesError(
            f"the rules must be text, not {type(text).__name__}: give str(rules) or a file's content"
        )
    if len(text) > MAX_CHARACTERS:
        raise RulesError(
            f"the rules are over {MAX_CHARACTERS:,} characters long: check that this is the right text"
        )
    tokens, end = [], Token("end", "", 1, 1)
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        position = 0
        while position < len(line):
            found = _TOKEN.match(line, position)
            if found is None:
                raise Token("sign", "", number, position + 1).mistake(_why_unreadable(line[position]))
            if found.lastgroup != "space":
                tokens.append(_decoded(Token(str(found.lastgroup), found[0], number, position + 1)))
            if found.lastgroup not in ("space", "comment"):
                end = Token("end", "", number, found.end() + 1)
            position = found.end()
    return [*tokens, end]


def _why_unreadable(letter: str) -> str:
    if letter in _CURLY_QUOTES:
        return f"{letter} is a curly quote. Use ' for a value and \" for a column's name."
    if letter in "'\"":
        return "this quote is not closed on its line. Inside quotes, write a quote twice."
    return f"{shown(letter)} has no meaning here. If it is part of a name or a value, put that in quotes."


def _decoded(token: Token) -> Token:
    if token.kind == "number" and len(token.content) > MAX_DIGITS:
        raise token.mistake(f"this number has over {MAX_DIGITS} digits.")
    if token.kind not in ("text", "name"):
        return token

    def letter(escape: re.Match[str]) -> str:
        if escape[1] == "\\":
            return "\\"
        if escape[1] is None or int(escape[1], 16) > sys.maxunicode:
            raise token.mistake(
                r"after U&, a backslash starts a character, \000A or \+01F600, or is doubled."
            )
        return chr(int(escape[1], 16))

    quote = token.content[-1]
    prefix, _, quoted = token.content[:-1].partition(quote)
    content = quoted.replace(quote * 2, quote)
    return replace(token, content=_ESCAPE.sub(letter, content) if prefix else content)
