"""Fixtures for the whole suite, and the rule that nothing is skipped in CI."""

import importlib
import os
import pkgutil
from pathlib import Path

import hypothesis
import pytest

import rapidrules

# Without this scikit-learn skips its array API check. SciPy reads it on import.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

# The same examples on every run, and no failure from a busy machine.
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")
# Hypothesis also draws constants from the modules that are loaded, which must not depend on earlier tests.
for module in pkgutil.walk_packages(rapidrules.__path__, "rapidrules."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

ESTIMATORS = [
    ("DecisionSetClassifier", {}),
    ("RAPIDClassifier", {"n_trials": 10}),
    ("RAPIDClassifier", {"n_trials": 5, "engine": "fp_tree"}),
    ("IDSClassifier", {"n_trials": 5, "min_support": 0.03}),
    ("IMLIClassifier", {}),
]


def pytest_addoption(parser):
    parser.addoption("--all-frames", action="store_true", help="run tests/cases on every kind of frame")


def estimator_id(entry):
    return entry[0] + "-fp_tree" * ("engine" in entry[1])


@pytest.fixture(params=ESTIMATORS, ids=estimator_id)
def estimator(request):
    """Each classifier in turn, unfitted, with settings that keep it quick."""
    name, settings = request.param
    return getattr(rapidrules, name)(**settings)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public tables that lies beside the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the public tables in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def shared_table(shared_data):
    """A function from a public table's name to its `X, y` in pandas."""
    from benchmarks.tables import find_tables

    tables = find_tables(shared_data)
    return lambda name: tables[name].load()


def _fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped in CI: {report.longrepr}"
        vars(report).pop("wasxfail", None)  # pytest doesn't count a failure that has this
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
