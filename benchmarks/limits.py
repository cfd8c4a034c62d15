"""Time and peak memory on very wide and very long tables, and how soon an input past a limit is refused.

Each run is a process of its own, with 4 GiB of address space. Linux only.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
import pandas as pd

import rapidrules
from rapidrules.formats.stored import MAX_BYTES
from rapidrules.tables import frames, targets, training

PROGRAM = Path(sys.executable).with_name("rapidrules")
NOISE = 0.05  # the share of labels that are flipped
FOUND = 0.98  # agreement with the planted rule; a cut at a quantile misplaces a few rows

# For each: the estimator, its settings, which are also its options, and the column that it predicts.
LEARNERS = {
    "auto": ("DecisionSetClassifier", {}, "label"),
    "regressor": ("DecisionSetRegressor", {}, "amount"),
    "rapid": ("RAPIDClassifier", {}, "label"),
    "fp_tree": ("RAPIDClassifier", {"engine": "fp_tree"}, "label"),
    "ids": ("IDSClassifier", {}, "label"),
    "imli": ("IMLIClassifier", {}, "label"),
}


def wide(rng: np.random.Generator, n_rows: int = 5000) -> tuple[pd.DataFrame, pd.Series]:
    X = pd.DataFrame(rng.random((n_rows, 5000)).round(4)).add_prefix("x")
    return X, (X.x1234 > 0.5) & (X.x4321 <= 0.5)


def long(rng: np.random.Generator, n_rows: int = 1_000_000) -> tuple[pd.DataFrame, pd.Series]:
    X = pd.DataFrame(rng.random((n_rows, 4)).round(6)).add_prefix("x")
    merchants = np.where(rng.random(n_rows) < 0.3, 77, np.arange(n_rows) % 100_000)
    X["merchant"] = "m" + pd.Series(merchants).astype(str)
    return X, (X.merchant == "m77") & (X.x2 > 0.5)


INPUTS = {"wide": wide, "long": long}


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_mb: float
    status: int
    last_words: str


def run(command: list, cap_gib: float) -> Finished:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (int(cap_gib * 2**30),) * 2)

    with TemporaryFile("w+") as said:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=said, preexec_fn=cap if cap_gib else None
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        said.seek(0)
        last_words = said.read().strip().rpartition("\n")[2]
    return Finished(seconds, usage.ru_maxrss * 1024 / 1e6, child.returncode, last_words)


def aside(work: Callable, *arguments):
    """A child's peak memory starts from its parent's, so this process must never hold a table."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def write_input(name: str, stem: Path) -> None:
    rng = np.random.default_rng(0)
    X, planted = INPUTS[name](rng)
    label = np.where(planted ^ (rng.random(len(X)) < NOISE), "yes", "no")
    table = X.assign(label=label, amount=(planted + 0.3 * rng.normal(size=len(X))).round(3))
    table.to_pickle(stem.with_suffix(".pickle"))
    table.to_csv(stem.with_suffix(".csv"), index=False)


def fit_frame(learner: str, frame: str, out: str) -> None:
    name, settings, target = LEARNERS[learner]
    estimator = getattr(rapidrules, name)(ignore=[_other_target(target)], **settings)
    estimator.fit(pd.read_pickle(frame), target).ruleset_.save(out)


def _other_target(target: str) -> str:
    return "amount" if target == "label" else "label"


def fit_commands(learner: str, stem: Path, out: Path) -> dict[str, list]:
    name, settings, target = LEARNERS[learner]
    script = "import sys; from benchmarks.limits import fit_frame; fit_frame(*sys.argv[1:])"
    options = settings | {"target": target, "ignore": _other_target(target), "out": out}
    options["learner"] = getattr(rapidrules, name).learner
    return {
        "python": [sys.executable, "-c", script, learner, stem.with_suffix(".pickle"), out],
        "csv": [PROGRAM, "fit", stem.with_suffix(".csv"), *(f"--{k}={v}" for k, v in options.items())],
    }


def judge(name: str, model: Path) -> str:
    """Whether a model agrees with the planted rule on new rows."""
    X, planted = INPUTS[name](np.random.default_rng(1), 2000)
    rules = rapidrules.RuleSet.load(model)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rapidrules.RulesWarning)  # some merchants are new
        predicted = rules.predict(X)
    agreement = np.mean((predicted == "yes" if rules.classes else predicted > 0.5) == planted)
    return f"{'found' if agreement >= FOUND else 'MISSED'}: {agreement:.1%}, {rules.n_conditions} conditions"


def write_oversized(folder: Path) -> dict[str, list]:
    """An input just past each limit, and the command that must refuse it."""
    categories = np.arange(2 * (training.MAX_DISTINCT + 1)) // 2  # each twice, so it is no identifier
    classes = np.arange(10 * (targets.MAX_CLASSES + 1)) // 10
    tables = {
        "columns": pd.DataFrame(np.eye(20, frames.MAX_COLUMNS + 1, dtype=int)).assign(y=["a", "b"] * 10),
        "classes": pd.DataFrame({"x": classes, "y": [f"c{number}" for number in classes]}),
        "categories": pd.DataFrame({"x": [f"c{number}" for number in categories], "y": categories % 2}),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "large.json").write_bytes(b'{"format": 1' + b" " * MAX_BYTES + b"}")
    commands = {name: [PROGRAM, "fit", folder / f"{name}.csv", "--target", "y"] for name in tables}
    return commands | {"model": [PROGRAM, "predict", folder / "large.json", folder / "classes.csv"]}


def show(name: str, learner: str, way: str, finished: Finished, result: str) -> None:
    figures = f"{finished.seconds:7.1f} {finished.peak_mb:7.0f}"
    print(f"{name:10} {learner:9} {way:7} {figures}  {result}", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits", description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=[*INPUTS, "oversized"], default=[*INPUTS, "oversized"])
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--cap", type=float, default=4, help="GiB of address space; 0 for no cap")
    options = parser.parse_args(arguments)
    print(f"{'input':10} {'learner':9} {'through':7} seconds peak MB  result")
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in filter(INPUTS.__contains__, options.inputs):
            aside(write_input, name, folder / name)
            for learner in options.learners:
                for way, command in fit_commands(learner, folder / name, folder / "model.json").items():
                    finished = run(command, options.cap)
                    failure = f"FAILED ({finished.status}): {finished.last_words}"
                    result = failure if finished.status else aside(judge, name, folder / "model.json")
                    show(name, learner, way, finished, result)
        if "oversized" in options.inputs:
            for name, command in aside(write_oversized, folder).items():
                finished = run(command, options.cap)
                show(name, "", "file", finished, finished.last_words if finished.status else "NOT REFUSED")


if __name__ == "__main__":
    main()
