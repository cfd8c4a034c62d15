"""Where kernels are kept when neither the install nor the home folder can be written to."""

import os
import runpy
import sys
import tempfile

import numba
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="blocks the cache folders of Linux")

SOURCE = """
from rapidrules.compiling import kernel

@kernel
def double(number):
    return 2 * number
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The last resort. Files stand where the usual folders would be, which stops even root."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "cache").touch()
    (tmp_path / "doubling.py").write_text(SOURCE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"rapidrules-{os.geteuid()}"


def run_kernel(folder):
    double = runpy.run_path(str(folder.parent / "doubling.py"), run_name="__main__")["double"]
    assert double(21) == 42
    return double


def test_kernels_are_kept_in_a_private_temporary_folder(folder):
    assert not run_kernel(folder).stats.cache_hits
    assert run_kernel(folder).stats.cache_hits
    assert folder.stat().st_mode & 0o777 == 0o700
    assert numba.config.CACHE_DIR == ""


@pytest.mark.parametrize("flaw", ["open", "link", "open above", "another's"])
def test_a_folder_that_others_could_fill_is_not_used(folder, flaw, monkeypatch):
    if flaw == "open":
        folder.mkdir()
        folder.chmod(0o777)
    elif flaw == "link":
        folder.with_name("elsewhere").mkdir(mode=0o700)
        folder.symlink_to("elsewhere")
    elif flaw == "open above":
        folder.parent.chmod(0o777)
    else:
        another = os.geteuid() + 1
        monkeypatch.setattr(os, "geteuid", lambda: another)
    run_kernel(folder)
    assert not list(folder.parent.rglob("*.nb?"))
