"""What calamine does not tell of an .xlsx sheet: formulas with no value, and percent formats."""

import io
import re
import zipfile
from dataclasses import dataclass
from functools import reduce
from xml.etree import ElementTree

_BUILT_IN_PERCENT = {"9", "10"}  # the ids of 0% and 0.00%
_LITERAL = re.compile(r'"[^"]*"|\\.')  # a percent sign in here does not scale the number
_FORMULA_ALONE = re.compile(rb"<f(?: [^>]*)?(?:/>|>[^<]*</f>)\s*(?:<v ?/>|<v></v>)?\s*</c>")
_ADDRESS = rb' r="([A-Z]+)(\d+)"'


@dataclass(frozen=True)
class Marks:
    uncomputed: tuple[int, str] | None = None
    """The row, from 0, and the address of the first formula that has no saved value."""
    percent_columns: frozenset[int] = frozenset()


def find_marks(data: bytes, sheet: str, rows: range) -> Marks:
    """Among `rows`. A workbook of another format has none."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            cells = archive.read(_part(archive, sheet))
            styles = _percent_styles(archive) if "xl/styles.xml" in archive.namelist() else []
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        return Marks()
    return Marks(_first_uncomputed(cells, rows), _columns_styled(cells, styles, rows))


def _part(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {
        entry.get("name"): value
        for entry in book.iterfind("{*}sheets/{*}sheet")
        for key, value in entry.items()
        if key.endswith("}id")
    }
    target = {link.get("Id"): link.attrib["Target"] for link in links}[ids[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _percent_styles(archive: zipfile.ZipFile) -> list[int]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT | {
        entry.get("numFmtId")
        for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL.sub("", entry.get("formatCode", ""))
    }
    return [at for at, xf in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if xf.get("numFmtId") in formats]


def _first_uncomputed(cells: bytes, rows: range) -> tuple[int, str] | None:
    for formula in _FORMULA_ALONE.finditer(cells):
        tag = cells[cells.rfind(b"<c ", 0, formula.start()) : formula.start()]
        address = re.search(_ADDRESS, tag)
        # A formula of type str with an empty value was computed, and gave "".
        if address and b't="str"' not in tag and (row := int(address[2]) - 1) in rows:
            return row, (address[1] + address[2]).decode()
    return None


def _columns_styled(cells: bytes, styles: list[int], rows: range) -> frozenset[int]:
    if not styles:
        return frozenset()
    styled = rb'<c%b s="(?:%b)"(?: t="n")?>' % (_ADDRESS, "|".join(map(str, styles)).encode())
    columns = {letters for letters, row in re.findall(styled, cells) if int(row) - 1 in rows}
    return frozenset(reduce(lambda at, letter: 26 * at + letter - 64, letters, 0) - 1 for letters in columns)
