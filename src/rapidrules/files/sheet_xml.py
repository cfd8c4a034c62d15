"""What calamine does not tell of a sheet: formulas with no value in .xlsx, and percentages also in .ods."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from xml.etree import ElementTree

_BUILT_IN_PERCENT = {"9", "10"}  # the ids of 0% and 0.00%
_LITERAL = re.compile(r'"[^"]*"|\\.')  # a percent sign in here does not scale the number
_FORMULA_ALONE = re.compile(rb"<f(?: [^>]*)?(?:/>|>[^<]*</f>)\s*(?:<v ?/>|<v></v>)?\s*</c>")
_ADDRESS = rb' r="([A-Z]+)(\d+)"'
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("table", "office"))

Place = tuple[int, int]
"""A row and a column, from 0."""


@dataclass(frozen=True)
class SheetXml:
    cells: bytes = b""
    """Of an .xlsx sheet."""
    percent_cells: Sequence[Place] = ()

    def first_uncomputed(self, rows: range) -> tuple[int, str] | None:
        """The row and the address of the first formula among `rows` that has no saved value."""
        for formula in _FORMULA_ALONE.finditer(self.cells):
            tag = self.cells[self.cells.rfind(b"<c ", 0, formula.start()) : formula.start()]
            address = re.search(_ADDRESS, tag)
            # A formula of type str with an empty value was computed, and gave "".
            if address and b't="str"' not in tag and (row := int(address[2]) - 1) in rows:
                return row, (address[1] + address[2]).decode()
        return None


def open_sheet(data: bytes, sheet: str) -> SheetXml:
    """A workbook of another format tells nothing."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "content.xml" in archive.namelist():
                return SheetXml(percent_cells=list(_ods_percentages(archive.read("content.xml"), sheet)))
            cells = archive.read(_part(archive, sheet))
            styles = _percent_styles(archive) if "xl/styles.xml" in archive.namelist() else []
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        return SheetXml()
    return SheetXml(cells, _cells_styled(cells, styles) if styles else ())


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


def _cells_styled(cells: bytes, styles: list[int]) -> list[Place]:
    """Those with a value. Writers put the attributes in any order."""
    styled = rb'<c(?=[^>]* s="(?:%b)")[^>]*?%b[^>]*(?<!/)>' % ("|".join(map(str, styles)).encode(), _ADDRESS)
    return [
        (int(row) - 1, reduce(lambda at, letter: 26 * at + letter - 64, letters, 0) - 1)
        for letters, row in re.findall(styled, cells)
    ]


def _ods_percentages(content: bytes, sheet: str) -> Iterator[Place]:
    """A run of equal rows or cells is written once, with its length."""
    if b'"percentage"' not in content:
        return
    top, is_chosen = 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            is_chosen = element.get(f"{_TABLE}name") == sheet
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            if is_chosen:
                left, height = 0, int(element.get(f"{_TABLE}number-rows-repeated", 1))
                for cell in element:
                    width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    if cell.get(f"{_OFFICE}value-type") == "percentage":
                        yield from product(range(top, top + height), range(left, left + width))
                    left += width
                top += height
            element.clear()
