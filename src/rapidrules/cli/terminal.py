"""Talking to the user on standard error: messages and progress."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from rapidrules.formats.literals import printable

if TYPE_CHECKING:
    from rapidrules.run import Progress

_LONG_STAGES = ("Compiling", "Pass ")


def say(message: str) -> None:
    with suppress(OSError):  # with standard error closed, there is nobody to tell
        print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator["Progress"]:
    """A bar on a terminal. Elsewhere only compiling and passes over data, which would look like a hang."""
    if sys.stderr.isatty():
        with _progress_bar() as progress:
            yield progress
        return
    said: dict[str, object] = {}

    def say_once(stage: str, done: int, total: int) -> None:
        if stage.startswith(_LONG_STAGES) and said.setdefault(stage, mine := object()) is mine:
            say(stage)

    yield say_once


@contextmanager
def _progress_bar() -> Iterator["Progress"]:
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[steps]}", markup=False),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("Starting", total=None, steps="")

    def show(stage: str, done: int, total: int) -> None:
        # To rich a task at its total is finished, and its clock stops; but another stage may follow.
        share = min(done / total, 0.999) if total else 0.0
        steps = f"{done:,}/{total:,}" if total else ""
        bar.update(task, description=printable(stage), completed=share, total=1, steps=steps)

    with bar:
        yield show
