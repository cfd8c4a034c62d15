"""The formats that `export` writes. Each takes a model, and its own options by keyword."""

from collections.abc import Callable
from dataclasses import dataclass

from rapidrules.errors import RulesError
from rapidrules.formats.pmml import to_pmml
from rapidrules.formats.sql import to_sql
from rapidrules.formats.text import model_text


@dataclass(frozen=True)
class Export:
    write: Callable[..., str]
    options: tuple[str, ...] = ()
    runs_elsewhere: bool = True
    """Another program runs it, on cells that `predict` would have cleaned first."""


EXPORTS = {
    "text": Export(model_text, runs_elsewhere=False),
    "sql": Export(to_sql, ("dialect", "output", "table")),
    "pmml": Export(to_pmml),
}


def find_export(name: str) -> Export:
    if name.lower() not in EXPORTS:
        raise RulesError(f"there is no format {name!r}: choose one of {', '.join(EXPORTS)}")
    return EXPORTS[name.lower()]
