"""The grid's axes, and which of their combinations a run takes."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from benchmarks.grid.inputs import INPUTS
from benchmarks.grid.interfaces import FILES, INTERFACES

FITS = {"fit": "auto", **{f"fit_{learner}": learner for learner in ("regressor", "rapid", "ids", "imli")}}
PUBLISHED = ("fit_rapid", "fit_ids", "fit_imli")
SCORING = ("predict", "explain", "evaluate", "report")
EXPORTS = ("export_text", "export_sql", "export_pmml")
REFERENCE = "arrow"  # the interface through which every operation runs
GROWN = 10


class Cell(NamedTuple):
    input: str
    scale: int
    interface: str
    operation: str
    threads: int


AXES = {
    "input": tuple(INPUTS),
    "scale": (1, GROWN),
    "interface": INTERFACES,
    "operation": (*FITS, *SCORING, *EXPORTS),
    "threads": (1, 2),
}


def choose_cells(filters: Mapping[str, Sequence | None], full: bool) -> list[Cell]:
    """Those that share a table stand together."""
    cells = map(Cell._make, product(*(filters.get(axis) or values for axis, values in AXES.items())))
    return [cell for cell in cells if _exists(cell) and (full or _is_usual(cell))]


def _exists(cell: Cell) -> bool:
    """An export reads no table, and in Python only a fit takes threads."""
    if cell.operation in EXPORTS:
        return cell.interface in (REFERENCE, FILES[0]) and cell.scale == cell.threads == 1
    return cell.threads == 1 or cell.operation in FITS or cell.interface in FILES


def _is_usual(cell: Cell) -> bool:
    is_everyday = cell.operation == "fit" or cell.operation not in FITS
    is_longest = (cell.input, cell.scale) == ("tall", GROWN)
    if cell.interface in FILES:  # each start takes up to seconds, which only many rows outweigh
        is_chosen = is_longest or (cell.operation in EXPORTS and cell.input == "tall")
        return is_chosen and is_everyday and cell.threads == 1
    if cell.interface != REFERENCE:
        return is_everyday and cell.threads == 1 and (cell.scale == 1 or is_longest)
    if cell.operation in PUBLISHED:  # these take seconds on any input
        return cell.scale == cell.threads == 1 or (cell.input == "tall" and 1 in (cell.scale, cell.threads))
    return cell.threads == 1 or cell.scale == GROWN
