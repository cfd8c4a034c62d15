"""One cell's work, and what it takes."""

import os
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa

import rapidrules
from benchmarks import usage
from benchmarks.grid.cells import EXPORTS, FITS, Cell
from benchmarks.grid.inputs import AMOUNT, INPUTS, LABEL, WEIGHT, make_table
from benchmarks.grid.interfaces import FILES, convert_column, convert_input, convert_output, present
from benchmarks.limits import LEARNERS
from rapidrules.learners.search.tall_path import TALL_ROWS

FEWEST_ROWS = 100  # a command on this many does nothing but start
WARMING_ROWS = 2500  # enough to reach the kernels that small tables go without
REPEATS, REPEAT_SECONDS = 5, 0.3  # quick work runs this often, or for this long


@dataclass(frozen=True)
class Result:
    cell: Cell
    n_rows: int
    seconds: float
    conversion: float
    """The seconds of those that the interface must cost."""
    mb: float
    """In Python the peak above what was held before; for a command, the whole process's."""


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@lru_cache(2)
def _table(name: str, n_rows: int) -> pa.Table:
    return make_table(INPUTS[name], n_rows)


@lru_cache(4)
def _presented(name: str, n_rows: int, interface: str, folder: Path, *columns: str):
    stem = folder / "-".join([name, str(n_rows), *columns[-2:]])  # only the last columns ever differ
    return present(_table(name, n_rows).select(list(columns)), interface, stem)


@contextmanager
def _cores(n: int) -> Iterator[None]:
    """A command inherits these, and Arrow's readers keep to as many."""
    allowed, pool = os.sched_getaffinity(0), pa.cpu_count()
    os.sched_setaffinity(0, sorted(allowed)[:n])
    pa.set_cpu_count(n)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
        pa.set_cpu_count(pool)


class Bench:
    def __init__(self, folder: Path, clock: Callable[[], float], shrink: int = 1) -> None:
        self.folder, self.clock, self.shrink = folder, clock, shrink
        self._models: dict[str, rapidrules.RuleSet] = {}
        self._warmed: set[tuple] = set()

    def measure(self, cell: Cell) -> Result:
        n_rows = self._usual_rows(cell) * cell.scale
        task = self.task(cell, n_rows)
        with _cores(cell.threads):
            if cell.interface in FILES:
                starting, _ = self._command(self.task(cell, FEWEST_ROWS))
                seconds, mb = self._command(task)
                return Result(cell, n_rows, seconds, starting + self._least(task.conversion()), mb)
            if self._is_first(cell.operation, cell.interface):
                self.task(cell, min(n_rows, WARMING_ROWS)).call()()
            if cell.operation == "fit" and n_rows >= TALL_ROWS and self._is_first("tall"):
                task.call()()  # tall tables have kernels of their own to compile
            work, first = task.call(), []
            usage.watch_memory = True
            try:
                mb = usage.measure(lambda: first.append(self._timed(work)[0])).extra_mb
            finally:
                usage.watch_memory = False
            return Result(cell, n_rows, self._least(work, *first), self._least(task.conversion()), mb)

    def task(self, cell: Cell, n_rows: int) -> "Task":
        """Both sizes of an input are scored by one model, so that only the rows differ."""
        if cell.operation not in FITS and cell.input not in self._models:
            fit = self.task(Cell(cell.input, 1, "arrow", "fit", 1), self._usual_rows(cell))
            self._models[cell.input] = fit.call()().ruleset_
        return Task(cell, _table(cell.input, n_rows), self._models.get(cell.input), self.folder / "table")

    def _command(self, task: "Task") -> tuple[float, float]:
        """The quicker of two runs, since the first may compile, and its peak."""
        run = partial(usage.run_command, *task.command())
        return min((seconds, used.peak_mb) for seconds, (used, _) in (self._timed(run), self._timed(run)))

    def _usual_rows(self, cell: Cell) -> int:
        return max(FEWEST_ROWS, INPUTS[cell.input].n_rows // self.shrink)

    def _is_first(self, *key: str) -> bool:
        is_new = key not in self._warmed
        self._warmed.add(key)
        return is_new

    def _timed(self, work: Callable) -> tuple[float, object]:
        start = self.clock()
        result = work()
        return self.clock() - start, result

    def _least(self, work: Callable, *known: float) -> float:
        times = list(known)
        while len(times) < REPEATS and sum(times) < REPEAT_SECONDS:
            times.append(self._timed(work)[0])
        return min(times)


@dataclass(frozen=True)
class Task:
    cell: Cell
    table: pa.Table
    rules: rapidrules.RuleSet | None
    stem: Path

    @property
    def features(self) -> list[str]:
        return [name for name in self.table.column_names if name not in (LABEL, AMOUNT, WEIGHT)]

    @property
    def roles(self) -> list[str]:
        """The target and the weight, if the operation reads them."""
        if self.cell.operation in ("predict", "explain", *EXPORTS):
            return []
        target = AMOUNT if self.cell.operation == "fit_regressor" else LABEL
        return [target, WEIGHT] if WEIGHT in self.table.column_names else [target]

    def given(self) -> tuple:
        """The table, and then each role's values. A file holds those itself."""
        interface = self.cell.interface
        presented = partial(_presented, self.cell.input, len(self.table), interface, self.stem.parent)
        if interface in FILES:
            return (presented(*self.features, *self.roles),)
        vectors = [presented(name)[(..., 0) if interface == "numpy" else name] for name in self.roles]
        return presented(*self.features), *vectors

    def call(self) -> Callable:
        operation, rules = self.cell.operation, self.rules
        if operation in EXPORTS:
            return dict(zip(EXPORTS, (rules.__repr__, rules.to_sql, rules.to_pmml), strict=True))[operation]
        X, *vectors = self.given()
        if operation in FITS:
            method = getattr(rapidrules, LEARNERS[FITS[operation]][0])(n_jobs=self.cell.threads).fit
        else:
            method = getattr(rules, operation)
        return partial(method, X, **dict(zip(("y", "sample_weight"), vectors, strict=False)))

    def command(self) -> list:
        operation, model = self.cell.operation, self.stem.with_suffix(".json")
        roles = [f"--{option}={name}" for option, name in zip(("target", "weight"), self.roles, strict=False)]
        if operation in FITS:
            learner = FITS[operation]
            choice = "--task=regression" if learner == "regressor" else f"--learner={learner}"
            return ["fit", *self.given(), *roles, choice, f"--n-jobs={self.cell.threads}"]
        self.rules.save(model)
        if operation in EXPORTS:
            return ["export", model, f"--to={operation.removeprefix('export_')}"]
        out = f"--out={self.stem}-out.{'html' if operation == 'report' else self.cell.interface}"
        name, *options = {"explain": ["predict", "--reasons"]}.get(operation, [operation])
        return [name, model, *self.given(), *roles, *options, *[out] * (operation != "evaluate")]

    def conversion(self) -> Callable[[], None]:
        """Converting only the columns that the operation reads, and the table that it gives back."""
        operation, interface = self.cell.operation, self.cell.interface
        if operation in EXPORTS:
            return lambda: None
        used = self.features if operation in FITS else [own.name for own in self.rules.model.used_columns]
        X, *vectors = self.given()
        output = None
        if operation == "explain" or (operation == "predict" and interface in FILES):
            output = self.rules.explain(self.table)
            output = output.drop_columns(["reason", "also_fired"] if operation == "predict" else [])

        def convert() -> None:
            convert_input(X, interface, used + self.roles * (interface in FILES))
            for vector in vectors:
                convert_column(vector)
            if output is not None:
                convert_output(output, interface, self.stem.with_name("converted"))

        return convert
