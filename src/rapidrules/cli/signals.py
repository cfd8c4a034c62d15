"""Stopping a command on Ctrl-C or a request to end, with nothing left half written."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rapidrules.cli.terminal import say

_AFTER_FINALISER = 0.02  # seconds


@contextmanager
def unwinding_on_signals(received: list[int]) -> Iterator[None]:
    """A request to end acts as Ctrl-C does, so that temporary files are removed."""

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1 or sys.exception() is None:  # another must not cut the cleaning short
            raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    ours = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in ours:
        signal.signal(number, unwind)
    try:
        with _repeating_if_dropped(received):
            yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def _repeating_if_dropped(received: list[int]) -> Iterator[None]:
    """Python drops what is raised inside a finaliser, and a signal can come at any time."""
    usual = sys.unraisablehook
    repeats: list[threading.Timer] = []

    def repeat(dropped: "sys.UnraisableHookArgs") -> None:
        if not isinstance(dropped.exc_value, KeyboardInterrupt):
            usual(dropped)
            return
        number = received[0] if received else signal.SIGINT
        while True:
            with suppress(KeyboardInterrupt):  # on a busy machine the repeat may come before this returns
                repeats.append(threading.Timer(_AFTER_FINALISER, signal.raise_signal, [number]))
                return repeats[-1].start()

    sys.unraisablehook = repeat
    try:
        yield
    finally:
        sys.unraisablehook = usual
        for timer in repeats:
            timer.cancel()


@contextmanager
def stopping_gently(interrupted: threading.Event) -> Iterator[None]:
    """The first Ctrl-C sets `interrupted`, and the second raises KeyboardInterrupt."""
    usual = signal.getsignal(signal.SIGINT)
    if usual is not signal.default_int_handler or threading.current_thread() is not threading.main_thread():
        yield  # Ctrl-C is not ours to handle, as in a background job
        return

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        interrupted.set()
        with suppress(RuntimeError):  # the signal may have come in the middle of another write
            say("Stopping with the best rules so far. Press Ctrl-C again to abort.")

    signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
