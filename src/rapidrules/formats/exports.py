"""The formats that `export` writes. Each takes a model, and its own options by keyword."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from rapidrules.errors import RulesError


@dataclass(frozen=True)
class Export:
    writer: str
    """Named, and loaded on use, so that `--help` can list the formats without importing them."""
    options: tuple[str, ...] = ()
    runs_elsewhere: bool = True
    """Another program runs it, on cells that `predict` would have cleaned first."""

    def write(self, model: Any, **options: str) -> str:
        return resolve_name(self.writer)(model, **options)


EXPORTS = {
    "text": Export("rapidrules.formats.text:model_text", runs_elsewhere=False),
    "sql": Export("rapidrules.formats.sql:to_sql", ("dialect", "output", "table")),
    "pmml": Export("rapidrules.formats.pmml:to_pmml"),
}


def find_export(name: str) -> Export:
    if name.lower() not in EXPORTS:
        raise RulesError(f"there is no format {name!r}: choose one of {', '.join(EXPORTS)}")
    return EXPORTS[name.lower()]
