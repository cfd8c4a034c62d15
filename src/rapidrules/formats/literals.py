"""Names and values spelled as SQL spells them, so that each can be read back exactly."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command line's messages come through here, and --help must not wait for NumPy
    from rapidrules.rules.table import Label, Value

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

# The text form's own words, and those that SQL reserves or would read as a value.
_KEYWORDS = """
    all and any array as asc between both by case cast check collate column constraint create cross
    current_date current_time current_timestamp current_user default delete desc distinct drop else end
    except exists false fetch for foreign from full grant group having if ilike in inner insert intersect
    interval into is join lateral leading left like limit localtime localtimestamp natural not null offset
    on only or order otherwise outer primary references right select session_user set some table then to
    trailing true union unique update user using values when where window with
"""
KEYWORDS = frozenset(_KEYWORDS.split())


def name_text(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) and name.lower() not in KEYWORDS else _quoted(name, '"')


def number_text(number: float) -> str:
    """The shortest decimal that reads back as the same float64."""
    return repr(float(number) + 0.0).removesuffix(".0").replace("inf", "1e999")  # + 0.0 turns -0 into 0


def value_text(value: "Value") -> str:
    if spelling := getattr(value, "text", None):  # a date or a level
        return label_text(spelling)
    return label_text(value) if isinstance(value, str | bool) else number_text(value)


def label_text(label: "Label") -> str:
    """The spelling shows the type: `true`, `1`, `1.0` and `'1'` are four different labels."""
    return _quoted(label, "'") if isinstance(label, str) else str(label).lower()


def printable(text: str) -> str:
    """Free text as one line that a terminal shows and does not obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _quoted(text: str, quote: str) -> str:
    """A backslash is itself, except in SQL's `U&` form, which only unprintable text takes."""
    text = text.replace(quote, quote * 2)
    if text.isprintable():
        return f"{quote}{text}{quote}"
    return f"U&{quote}{''.join(map(_escaped, text))}{quote}"


def _escaped(letter: str) -> str:
    if letter.isprintable():
        return letter.replace("\\", "\\\\")
    return f"\\{ord(letter):04X}" if ord(letter) <= 0xFFFF else f"\\+{ord(letter):06X}"
