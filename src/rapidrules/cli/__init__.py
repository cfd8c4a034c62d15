"""The command line. A command imports what it needs as it runs, so `--help` and `predict` start fast."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter

from rapidrules.cli.adopt import adopt
from rapidrules.cli.export import export
from rapidrules.cli.fit import fit
from rapidrules.cli.score import evaluate, predict, report
from rapidrules.cli.signals import unwinding_on_signals
from rapidrules.cli.terminal import say
from rapidrules.errors import RulesError, RulesWarning

COMMANDS: tuple[Callable[..., None], ...] = (fit, predict, evaluate, report, export, adopt)

# As the shell has them: a signal's code is 128 plus its number.
FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    received: list[int] = []
    try:
        with unwinding_on_signals(received), warnings.catch_warnings():
            warnings.simplefilter("default", RulesWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            _app()(arguments, print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        return _fail(f"{' '.join(_complaint(error).split())} See --help.", MISUSED)
    except RulesError as error:
        return _fail(str(error), FAILED)
    except KeyboardInterrupt:
        if received:
            return _fail(f"stopped by {signal.Signals(received[0]).name}", 128 + received[0])
        return _fail("interrupted", INTERRUPTED)
    except MemoryError:
        return _fail("out of memory: try fewer rows or columns", FAILED)
    except BrokenPipeError:
        _discard_output()
        return _fail("the output was closed before all of it was written", PIPE_CLOSED)
    except OSError as error:
        _discard_output()
        return _fail(str(error), FAILED)
    return 0


def _app() -> App:
    app = App(
        name="rapidrules",
        help="Turn a table into a few if-then rules that a person can read, edit, audit and deploy.",
        version=_version,
        help_format="plaintext",  # importing a Markdown parser would double the time of --help
        default_parameter=Parameter(negative_iterable=(), json_list=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, command in enumerate(COMMANDS):
        app.command(command, sort_key=place)
    return app


def _complaint(error: CycloptsError) -> str:
    if isinstance(error, MissingArgumentError) and error.argument and error.argument.parameter.help:
        return f"{error.argument.name} is missing. {error.argument.parameter.help}"
    return str(error)


def _version() -> str:
    from importlib.metadata import version

    return version("rapidrules")


def _fail(message: str, code: int) -> int:
    say(f"error: {message}")
    return code


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail again, with a traceback."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
