"""What a fit shares with its caller while it works: threads, the clock and progress."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Takes the stage in words, the steps done, and the steps in all (0 if unknown). Any thread may call it."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress that nobody watches."""


def count_threads(n_jobs: int | None) -> int:
    """As in scikit-learn, -1 is every core and -2 all but one. None is every core too."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores + 1 + (n_jobs or -1))


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """Results in the items' order. The pool lives for one call, so that a fork never inherits one."""
    items = list(items)
    if threads == 1 or len(items) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(min(threads, len(items)))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass
class Run:
    threads: int = 1
    deadline: float = math.inf
    """On the clock of `time.monotonic`."""
    progress: Progress = silent
    interrupted: threading.Event = field(default_factory=threading.Event)
    """Set it, as on Ctrl-C, to get the best model so far."""
    cut_short: bool = False

    @classmethod
    def start(cls, n_jobs: int | None, time_limit: float | None) -> "Run":
        run = cls(count_threads(n_jobs))
        run.limit_time(time_limit)
        return run

    def limit_time(self, seconds: float | None) -> None:
        self.deadline = math.inf if seconds is None else time.monotonic() + seconds

    def should_stop(self) -> bool:
        """Ask only when there is work left: a yes marks the model as cut short."""
        if self.interrupted.is_set() or time.monotonic() >= self.deadline:
            self.cut_short = True
        return self.cut_short

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return map_in_threads(work, items, self.threads)
