"""Inputs that go wrong in other rule learners. A test that takes `setup` runs over every estimator.

Each gets pandas with object columns, and another kind of frame in rotation. `--all-frames` gives every kind.
"""

import warnings
import zlib

import pytest

import rapidrules
from tests.cases.setups import FRAMES, Setup
from tests.conftest import ESTIMATORS, estimator_id


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "only(estimators, frames, slow): a case's setups; if slow, one frame each"
    )


def pytest_generate_tests(metafunc):
    if "setup" not in metafunc.fixturenames:
        return
    only = getattr(metafunc.definition.get_closest_marker("only"), "kwargs", {})
    kinds, first = list(only.get("frames", FRAMES)), zlib.crc32(metafunc.function.__name__.encode())
    setups = {}
    for place, entry in enumerate([*ESTIMATORS, ("DecisionSetRegressor", {})]):
        name, settings = entry
        if name.endswith(only.get("estimators", "")):
            settings = settings | {"n_trials": 2} if "n_trials" in settings else settings
            rotating = kinds[(first + place) % len(kinds)]
            usual = [rotating] if only.get("slow") else [kinds[0], rotating]
            for kind in kinds if metafunc.config.getoption("all_frames") else usual:
                setups[f"{estimator_id(entry)}-{kind}"] = Setup(getattr(rapidrules, name)(**settings), kind)
    metafunc.parametrize("setup", setups.values(), ids=setups)


@pytest.fixture(autouse=True)
def _no_unexpected_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", rapidrules.RulesWarning)
        warnings.filterwarnings("ignore", ".*all but determines")  # made-up targets are that simple
        yield
