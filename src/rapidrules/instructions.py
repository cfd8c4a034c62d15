"""Check the settings that name columns, classes or rules against the table."""

from collections.abc import Mapping

from rapidrules.coverage.knowledge import Knowledge
from rapidrules.errors import RulesError, near_matches
from rapidrules.formats.parsing import look_up
from rapidrules.preparing import kept_script
from rapidrules.rules.counting import find_class
from rapidrules.rules.table import RANGED, TrainingTable
from rapidrules.settings import DecisionSetSettings, SearchSettings, Settings


def knowledge_of(settings: Settings, table: TrainingTable) -> Knowledge:
    if not isinstance(settings, SearchSettings):
        return Knowledge()
    if isinstance(settings, DecisionSetSettings):
        for name in settings.monotone or ():
            _check_numbers(name, "monotone", table)
        for label in settings.class_weight if isinstance(settings.class_weight, Mapping) else ():
            find_class(label, "class_weight", table.classes)
    special = settings.special
    if special is None:
        special = {}
    elif not isinstance(special, Mapping):
        special = {column.name: special for column in table.columns if column.kind == "number"}
    codes = {name: tuple(map(float, settings.codes_in(given))) for name, given in special.items()}
    usable = {name: own for name, own in codes.items() if _check_numbers(name, "special", table) and own}
    if (script := kept_script(settings)) is None:
        return Knowledge(usable)
    try:
        written = look_up(script, table)
    except RulesError as error:
        raise RulesError(f"in the rules to keep, {error}") from None
    if written.form == "cnf":
        raise RulesError(
            "the rules to keep are a CNF, which decides every row: write each alternative as a rule"
        )
    return Knowledge(usable, written.rules)


def _check_numbers(name: str, setting: str, table: TrainingTable) -> bool:
    """False for a column that was left out, which no rule can use anyway."""
    kinds = {column.name: column.kind for column in table.columns}
    if name not in kinds:
        near = near_matches(str(name), list(kinds))
        raise RulesError(
            f"{setting} names no column {name!r}" + (f": did you mean {near[0]!r}?" if near else "")
        )
    if kinds[name] not in (*(RANGED if setting == "monotone" else ["number"]), None):
        raise RulesError(f"{setting} is for numbers, and column {name!r} is a {kinds[name]}")
    return kinds[name] is not None
