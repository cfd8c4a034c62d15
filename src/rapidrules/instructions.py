"""Check the settings that name columns, classes or rules against the table, and a goal against the model."""

from collections.abc import Mapping

from rapidrules.coverage.knowledge import Knowledge
from rapidrules.errors import RulesError, near_matches
from rapidrules.formats.parsing import look_up
from rapidrules.preparing import kept_script
from rapidrules.rules.counting import find_class
from rapidrules.rules.model import Model
from rapidrules.rules.table import RANGED, TrainingTable
from rapidrules.settings import DecisionSetSettings, SearchSettings, Settings

ROUNDING = 5e-4  # a smaller miss would not show in the note's four digits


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


def missed_goal(settings: Settings, model: Model) -> tuple[str, ...]:
    """A note if an operating point that was aimed at on a sample is not met on all the rows."""
    if model.searched != "sample" or not isinstance(settings, DecisionSetSettings):
        return ()
    rules = (*model.rules, model.default)
    alerting = [rule for rule in rules if rule.outcome == model.pos_label]
    if not (alerts := sum(rule.decided for rule in alerting)):
        return ()
    rate = alerts / sum(rule.decided for rule in rules)
    precision = sum(rule.decided * (rule.decided_precision or 0.0) for rule in alerting) / alerts
    if rate > (settings.at_alert_rate or 1.0) * (1 + ROUNDING):
        missed = f"the alert rate is {rate:.4g}, above at_alert_rate {settings.at_alert_rate:g}"
    elif precision < (settings.at_precision or 0.0) * (1 - ROUNDING):
        missed = f"the precision is {precision:.4g}, below at_precision {settings.at_precision:g}"
    else:
        return ()
    return (f"On all the rows {missed}, as the search saw a sample. Leave a margin, or raise row_budget.",)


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
