"""The IMLI slides' two tables. A figure's docstring is its caption."""

import math
from collections.abc import Iterator

from benchmarks.papers import published
from benchmarks.papers.markdown import beside, shown
from benchmarks.papers.models import Ours, Peer, Ripper
from benchmarks.papers.study import FAR, Cell, Skipped, Study
from benchmarks.papers.tasks import IMLI_TASKS, Task
from benchmarks.peers import jrip

SVC_ROWS_IN_A_SECOND = 3500  # roughly; its time grows with the square of the rows
RULE_LEARNERS = ("RIPPER", "IMLI", "IMLI, our defaults")


def imli_accuracy(study: Study) -> Iterator[dict]:
    """The IMLI slides' first table: test accuracy in percent, and seconds for one fit.

    "IMLI" is as published: `joint=True, polish=False`. RIPPER is Weka's. It reads the raw columns, and LR and
    SVC read them standardised, where the slides count binary features.
    """
    for place, task in enumerate(IMLI_TASKS):
        for name in ("LR", "SVC", *RULE_LEARNERS):
            cell, bound = _run(study, name, task)
            yield {
                "table": task,
                "model": name + bound,
                "accuracy": beside(shown(cell, "accuracy", 2), _theirs(published.IMLI_ACCURACY, name, place)),
                "seconds": beside(shown(cell, "seconds"), _theirs(published.IMLI_SECONDS, name, place)),
            }


def imli_size(study: Study) -> Iterator[dict]:
    """The IMLI slides' second table: the conditions in all the rules, from the fits of the first."""
    for place, task in enumerate(IMLI_TASKS):
        row = {"table": task}
        for name in RULE_LEARNERS:
            cell, bound = _run(study, name, task)
            row[name] = beside(
                shown(cell, "conditions", 1) + bound, _theirs(published.IMLI_SIZE, name, place)
            )
        yield row


def _run(study: Study, name: str, task: Task) -> tuple[Cell, str]:
    """The fits, and words that say how the budget cut them down, if it did."""
    if name == "LR":
        return study.runs(Peer(name, scaled=True), task), ""
    if name == "SVC":
        n_rows = len(study.splits.get(task, 0).y_train)
        rows = int(min(n_rows, SVC_ROWS_IN_A_SECOND * math.sqrt(study.budget)))
        bound = f", on {rows:,} of {n_rows:,} rows" if rows < n_rows else ""
        return study.runs(Peer(name, scaled=True, most_rows=rows), task), bound
    if name == "RIPPER":
        return Skipped(needed) if (needed := jrip.missing()) else study.runs(Ripper(), task), ""
    if name == "IMLI":
        limit = FAR * study.budget
        runs = study.runs(Ours("IMLIClassifier").but(joint=True, polish=False, time_limit=limit), task)
        return runs, f", stopped at {limit:g} s" if runs.seconds.max() >= limit else ""
    return study.runs(Ours("IMLIClassifier"), task), ""


def _theirs(figures: dict, name: str, place: int) -> str | None:
    return figures[name][place] if name in figures else None
