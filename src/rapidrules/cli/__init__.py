"""The command line. A command imports what it needs as it runs, so `--help` and `predict` start fast."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from rapidrules.cli.signals import unwinding_on_signals
from rapidrules.cli.terminal import say
from rapidrules.errors import RulesError, RulesWarning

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
            from rapidrules.cli.commands import run  # late, since Ctrl-C may come during the import

            if complaint := run(arguments):
                return _fail(f"{complaint} See --help.", MISUSED)
        sys.stdout.flush()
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


def _fail(message: str, code: int) -> int:
    say(f"error: {message}")
    return code


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail again, with a traceback."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
