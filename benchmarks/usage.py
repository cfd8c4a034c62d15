"""The time and memory that a piece of work takes."""

import ctypes
import gc
import math
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow

watch_memory = False
"""Set only in a process kept for that: handing memory back to the system slows the next fit."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    extra_mb: float = math.nan
    """The peak of resident memory, less what was resident at the start."""
    peak_mb: float = math.nan
    """The peak of the whole process, with its libraries and input."""


def measure(work: Callable[[], object]) -> Usage:
    before = _reset_peak() if watch_memory else math.nan
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    peak = _status_mb("VmHWM") if watch_memory else math.nan
    return Usage(seconds, peak - before, peak)


def _reset_peak() -> float:
    """Linux only. Freed memory goes back first, or the work could reuse it unseen."""
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _status_mb("VmRSS")


def _status_mb(key: str) -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[key].split()[0]) * 1024 / 1e6


def run_command(*arguments: object) -> tuple[Usage, str]:
    """`rapidrules` in a process of its own, and what it said on standard error. Linux only."""
    # Started straight from here, its peak would begin at the size of this process.
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run([sys.executable, '-m', 'rapidrules', *sys.argv[1:]],"
        "stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", watcher, *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, kilobytes = map(float, done.stdout.split())
    return Usage(seconds, peak_mb=kilobytes * 1024 / 1e6), done.stderr
