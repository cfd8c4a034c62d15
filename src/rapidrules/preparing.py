"""Whatever table a user gives, as rows in memory to learn from."""

import secrets
from dataclasses import dataclass
from typing import Any

from rapidrules.engines.adapters import stays_lazy
from rapidrules.errors import RulesError
from rapidrules.formats.grammar import Script, read_script
from rapidrules.rules.recounting import Whole
from rapidrules.rules.table import Task, TrainingTable
from rapidrules.run import Run
from rapidrules.settings import Settings
from rapidrules.tables.training import training_table


@dataclass(frozen=True)
class Prepared:
    table: TrainingTable
    seed: int
    whole: Whole | None = None
    """What the table stands for, if an engine has binned or sampled its rows."""


def prepare(
    X: Any,
    y: Any,
    settings: Settings,
    run: Run,
    *,
    task: Task | None,
    sample_weight: Any = None,
    groups: Any = None,
    script: Script | None = None,
) -> Prepared:
    """A lazy table stays in its engine if `y`, `sample_weight` and `groups` name its columns.

    `script` has the rules that will be looked up in the table, if not those to keep.
    """
    seed = secrets.randbits(32) if settings.random_state is None else int(settings.random_state)
    if stays_lazy(X, y, sample_weight, groups):
        from rapidrules.engines.reducing import reduce_table
        from rapidrules.engines.roles import Roles
        from rapidrules.engines.source import Source

        source = Source(X)
        roles = Roles.of(source.header, y, sample_weight, groups, task, settings)
        table, whole = reduce_table(
            source, roles, settings, seed, run.threads, script or kept_script(settings)
        )
        return Prepared(table, seed, whole)
    table = training_table(
        X,
        y,
        sample_weight=sample_weight,
        groups=groups,
        categorical=settings.categorical,
        ignore=settings.ignore,
        threads=run.threads,
        task=task,
    )
    return Prepared(table, seed)


def kept_script(settings: Settings) -> Script | None:
    if (keep := getattr(settings, "keep", None)) is None:
        return None
    try:
        return read_script("\n".join(keep) if isinstance(keep, list | tuple) else str(keep))
    except RulesError as error:
        raise RulesError(f"in the rules to keep, {error}") from None
