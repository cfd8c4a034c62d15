"""Running a peer that is another program."""

import subprocess


def output_of(command: list, timeout: float | None = None) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"no answer in {timeout:g} s") from None
    # Weka exits with 0 after an exception.
    if done.returncode or not done.stdout.strip():
        raise RuntimeError(" ".join(done.stderr.split())[:300] or f"exit status {done.returncode}")
    return done.stdout
