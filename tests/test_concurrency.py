"""Fits in threads, and in forked and spawned processes, give the rules of a lone fit, and none hangs.

Each scenario runs this file as a program, so that it starts with no kernel loaded and can be killed.
"""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

import rapidrules
from rapidrules.files.file_sets import FileSet

pytestmark = pytest.mark.xdist_group("concurrency")

PATIENCE = 600  # seconds: enough to compile every kernel on a busy machine
FITS = {
    "default": ("DecisionSetClassifier", "label", {}),
    "regression": ("DecisionSetRegressor", "amount", {}),
    "rapid": ("RAPIDClassifier", "label", {"n_trials": 5}),
    "fp_tree": ("RAPIDClassifier", "label", {"n_trials": 3, "engine": "fp_tree"}),
    "ids": ("IDSClassifier", "label", {"n_trials": 3, "min_support": 0.1}),
    "imli": ("IMLIClassifier", "label", {}),
}
WAYS = [way for way in ("fork", "spawn") if way in multiprocessing.get_all_start_methods()]


def fit(path, name, n_jobs=2):
    estimator, target, settings = FITS[name]
    table = rapidrules.read_table(path)
    return getattr(rapidrules, estimator)(n_jobs=n_jobs, **settings).fit(table, target).ruleset_.to_json()


def fit_every_way(path):
    """Every fit twice over at once while nothing is loaded yet, and then in child processes."""
    names = [*FITS, *FITS]
    together = threading.Barrier(len(names))

    def fit_together(name):
        together.wait()
        return fit(path, name)

    with ThreadPoolExecutor(len(names)) as threads:
        found = {"threads": list(threads.map(fit_together, names))}
    # Python warns of a fork once Arrow has started its threads, which is the case under test.
    warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
    for way in WAYS:
        with multiprocessing.get_context(way).Pool(2) as processes:
            found[way] = processes.map(partial(fit, path), FITS)
    return found


@pytest.fixture(scope="module")
def csv(tmp_path_factory):
    rng = np.random.default_rng(0)
    age, region = rng.integers(18, 80, 400), rng.choice(["north", "south", "east"], 400)
    label = ((age > 50) & (region != "east")) ^ (rng.random(400) < 0.1)
    amount = (age * 2 + 30 * (region == "north") + rng.normal(size=400)).round(1)
    path = tmp_path_factory.mktemp("concurrency") / "customers.csv"
    pyarrow.csv.write_csv(pa.table({"age": age, "region": region, "amount": amount, "label": label}), path)
    return str(path)


@pytest.fixture(scope="module")
def alone(csv):
    found = [fit(csv, name, n_jobs=1) for name in FITS]
    assert all(rapidrules.RuleSet.from_json(model).rules for model in found)
    return found


@pytest.fixture(scope="module")
def at_once(csv, alone):
    program = [sys.executable, "-P", __file__, csv]  # -P, or Numba takes tests/coverage for a library
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(program, text=True, start_new_session=True, **pipes) as child:
        try:
            output, errors = child.communicate(timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)  # its own children too
            pytest.fail("a fit hangs")
    assert (child.returncode, errors) == (0, ""), errors
    return json.loads(output)


def test_fits_in_threads_that_load_the_kernels_at_once_equal_a_lone_fit(at_once, alone):
    assert at_once["threads"] == alone * 2


@pytest.mark.parametrize("way", WAYS)
def test_fits_in_children_of_a_process_that_has_fitted_equal_a_lone_fit(at_once, alone, way):
    assert at_once[way] == alone


def test_reading_files_in_one_thread_leaves_the_warnings_of_another_alone(csv, monkeypatch):
    reading, warned = threading.Event(), threading.Event()
    read = FileSet._read

    def read_slowly(self, path):
        reading.set()
        warned.wait(PATIENCE)
        yield from read(self, path)

    monkeypatch.setattr(FileSet, "_read", read_slowly)
    with warnings.catch_warnings(record=True, action="always") as caught, ThreadPoolExecutor(1) as thread:
        done = thread.submit(lambda: list(FileSet([csv]).batches()))
        assert reading.wait(PATIENCE)
        warnings.warn("the caller's own", stacklevel=1)
        heard = [str(warning.message) for warning in caught]
        warned.set()
        done.result()
    assert heard == ["the caller's own"]


if __name__ == "__main__":
    print(json.dumps(fit_every_way(sys.argv[1])))
