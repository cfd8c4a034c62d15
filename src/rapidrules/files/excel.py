"""One sheet of a workbook as a table in which every cell is text."""

import io
import re
from collections.abc import Iterable
from datetime import date, time, timedelta
from typing import cast

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rapidrules.errors import RulesError, shown, some
from rapidrules.files.cells import number_text, percent_text, text_column, unmistakable
from rapidrules.files.layout import HEAD_LINES, find_header
from rapidrules.files.options import FileOptions
from rapidrules.files.sheet_xml import Place, open_sheet
from rapidrules.files.tidying import tidy
from rapidrules.tables.messages import count, warn

_NOTES = re.compile(r"notes?|read ?me|about|info|cover|instructions|(data )?dictionary|codebook", re.I)
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # the stream that holds a locked .xlsx file


def read_excel(data: bytes, options: FileOptions) -> pa.Table:
    try:
        sheet = _choose(CalamineWorkbook.from_filelike(io.BytesIO(data)), options.sheet)
    except CalamineError as error:
        if isinstance(error, PasswordError) or _ENCRYPTED in data:
            raise RulesError("it is protected by a password. Save a copy without one.") from None
        raise RulesError(
            f"it is damaged, or is no workbook ({shown(str(error))}). Save it again as .xlsx, "
            "unpack it if it is an archive, or name it .csv if it is text."
        ) from None
    if sheet.start is None:
        raise RulesError(f"sheet {sheet.name!r} is empty.")

    xml = open_sheet(data, sheet.name)
    rows = _text_rows(sheet, xml.percent_cells)
    _fill_merged(rows, sheet)
    used = [at for at, cells in enumerate(zip(*rows, strict=True)) if any(map(str.strip, cells))]
    top = next((at for at, row in enumerate(rows) if any(row)), 0)
    head = [[row[at] for at in used] for row in rows[top : top + HEAD_LINES]]
    first, names = find_header(head, options.header)
    first += top
    columns = [unmistakable(text_column([row[at] for row in rows[first:]])) for at in used]
    _check_computed(xml.first_uncomputed(range(first, len(rows))), len(rows) - 1)
    return tidy(pa.Table.from_arrays(columns, names=[str(at) for at in used]), names)


def _choose(book: CalamineWorkbook, name: str | None) -> CalamineSheet:
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is not None:
        if name not in (names := [sheet.name for sheet in worksheets]):
            raise RulesError(f"it has no sheet {name!r}. The sheets are {', '.join(map(shown, names))}.")
        return _load(book, name)
    visible = [_load(book, sheet.name) for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    filled = [sheet for sheet in visible if sheet.start is not None]
    if not filled:
        hidden = [sheet.name for sheet in worksheets if sheet.visible != SheetVisibleEnum.Visible]
        advice = f" To read a hidden sheet, name it with --sheet: {some(hidden)}." if hidden else ""
        raise RulesError(f"it is empty.{advice}")
    if len(filled) == 1:
        return filled[0]
    tables = [sheet for sheet in filled if not _is_notes(sheet)]
    if len(tables) != 1:
        listed = ", ".join(shown(sheet.name) for sheet in filled)
        raise RulesError(f"it has {count(len(filled), 'sheet')}: {listed}. Choose one with --sheet.")
    others = [sheet.name for sheet in filled if sheet is not tables[0]]
    warn(f"Read sheet {tables[0].name!r}, and took {some(others)} for notes. To read another, give --sheet.")
    return tables[0]


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _is_notes(sheet: CalamineSheet) -> bool:
    """By its name, or since no two of its first rows have cells side by side."""
    wide = [row for row in sheet.to_python(nrows=HEAD_LINES) if len(row) - row.count("") > 1]
    return len(wide) < 2 or bool(_NOTES.fullmatch(sheet.name.strip()))


def _text_rows(sheet: CalamineSheet, percent_cells: Iterable[Place]) -> list[list[str]]:
    values = sheet.to_python(skip_empty_area=False)
    rows = [[_cell_text(cell) for cell in row] for row in values]
    marked: dict[int, set[int]] = {}
    for down, across in percent_cells:
        marked.setdefault(across, set()).add(down)
    for across in marked.keys() & range(len(rows[0])):  # a format may reach past the last value
        filled = [down for down, row in enumerate(rows) if row[across]]
        numbers = {down for down in filled if type(values[down][across]) in (int, float)}
        chosen = numbers & marked[across]
        if 2 * len(chosen) > len(numbers):  # the rest have only lost their format, but for the heading
            chosen |= numbers.difference(filled[:1])
        for down in chosen:
            rows[down][across] = percent_text(cast(float, values[down][across]))
    return rows


def _cell_text(cell: object) -> str:
    """Calamine gives an error cell, like an empty one, as ''."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell).lower()


def _fill_merged(rows: list[list[str]], sheet: CalamineSheet) -> None:
    """A cell merged down several rows is the value of each, though only the first stores it."""
    try:
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]


def _check_computed(uncomputed: tuple[int, str] | None, last_row: int) -> None:
    if uncomputed is None:
        return
    row, cell = uncomputed
    advice = "Open the file in a spreadsheet program and save it."
    if row < last_row:
        raise RulesError(f"cell {cell} holds a formula with no saved value. {advice}")
    # The last row is often one of totals, which is left out anyway.
    warn(f"Cell {cell} holds a formula with no saved value, read as missing. {advice}")
