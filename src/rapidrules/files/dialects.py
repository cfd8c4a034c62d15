"""The ways to part and quote cells, each rewritten as the standard CSV that Arrow reads."""

import re
from dataclasses import dataclass

_STANDARD = rb'"(?:[^"]|"")*+"'
_BACKSLASHED = rb'"(?P<backslashed>(?:[^"\\]|\\.)*+)"'
_SINGLE = rb"'(?P<single>(?:\\['\\]|[^\r\n']|''|'(?=\w))*+)'"


@dataclass(frozen=True)
class Dialect:
    separator: str
    padded: bool = False
    """Spaces follow the separators."""
    single_quotes: bool = False
    gap: int = 0
    """If not 0, the file has this many spaces or more in place of each separator."""


def as_standard(text: bytes, dialect: Dialect) -> bytes:
    """Whole rows in, and the same lines out. Standard text is not copied."""
    separator = dialect.separator.encode()
    if dialect.gap:
        text = re.sub(rb"(?<![^\r\n])[ \t]+|(?<![ \t])[ \t]+(?![^\r\n])", b"", text)
        gaps = rb"(?<![^ \t\r\n])(%b)|[ \t]{%d,}" % (_STANDARD, dialect.gap)
        text = re.sub(gaps, lambda found: found[1] or separator, text)
    # One byte is found far sooner than two.
    backslashed = b"\\" in text and b'\\"' in text
    if not (dialect.single_quotes or backslashed or (dialect.padded and b'"' in text)):
        return text
    quoted = b"|".join([_STANDARD, _BACKSLASHED, *[_SINGLE] * dialect.single_quotes])
    return re.sub(rb"(?<![^%b\r\n]) *(?:%b) *(?![^%b\r\n])" % (separator, quoted, separator), _requoted, text)


def _requoted(cell: re.Match[bytes]) -> bytes:
    if not cell.lastgroup:
        return cell[0].strip(b" ")  # Arrow takes a quote after a space for part of the cell
    escapes = rb"\\(['\\])|'(')" if cell.lastgroup == "single" else rb'\\(["\\])'
    content = re.sub(escapes, lambda escape: escape[0][1:], cell[cell.lastgroup])
    return b'"%b"' % content.replace(b'"', b'""')
