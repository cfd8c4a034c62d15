import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from rapidrules.cli.signals import unwinding_on_signals
from rapidrules.files.delimited import read_delimited
from rapidrules.files.options import USUAL

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
PATIENCE = 20


@pytest.fixture(autouse=True)
def _usual_handlers():
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    inherited = {number: signal.signal(number, handler) for number, handler in usual.items()}
    yield
    for number, handler in inherited.items():
        signal.signal(number, handler)


def test_no_signal_is_lost_while_csv_is_read():
    heard, answers = threading.Semaphore(0), []

    def send():
        while len(answers) < 200 and all(answers):
            os.kill(os.getpid(), signal.SIGTERM)
            answers.append(heard.acquire(timeout=PATIENCE))
            time.sleep(len(answers) % 7 * 1e-4)

    signal.signal(signal.SIGTERM, lambda *_: heard.release())
    sender = threading.Thread(target=send)
    sender.start()
    try:
        while sender.is_alive():
            read_delimited(b"a,b\n1,2\n", USUAL)
    finally:
        answers.append(False)
        sender.join()
    assert sum(answers) == 200


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("is_busy", [False, True])
def test_a_signal_inside_a_finaliser_still_stops_the_command(number, is_busy, monkeypatch):
    def start_and_stall(timer):
        monkeypatch.undo()
        timer.start()
        command(finalise=False)

    if is_busy:
        monkeypatch.setattr(threading.Timer, "start", start_and_stall)

    class Finalised:
        def __del__(self):
            signal.raise_signal(number)

    def command(finalise=True):
        if finalise:
            Finalised()
        for _ in range(PATIENCE * 100):
            time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt), unwinding_on_signals([]):
        command()


def test_a_second_request_to_end_lets_the_cleaning_finish():
    cleaned, received = [], []

    def command():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            cleaned.append(True)

    with pytest.raises(KeyboardInterrupt), unwinding_on_signals(received):
        command()
    assert (cleaned, received) == ([True], [signal.SIGTERM] * 2)


def test_ctrl_c_while_the_commands_are_imported_gives_one_line():
    script = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, of: event == "import" and of[0] == "cyclopts" and signal.raise_signal(2))
from rapidrules.cli import main
sys.exit(main(["--help"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "error: interrupted\n")
