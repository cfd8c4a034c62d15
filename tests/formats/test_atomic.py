import os

import pytest

from rapidrules.atomic import check_writable, replacing
from rapidrules.errors import RulesError


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.csv.gz").write_text("old")
    return tmp_path / "old.csv.gz"


def test_a_failure_leaves_the_old_file_and_nothing_else(old):
    def write_half():
        with replacing(old) as temporary:
            temporary.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


def test_a_new_file_has_the_usual_permissions_and_a_replaced_one_keeps_its_own(old):
    usual, new = old.stat().st_mode, old.with_name("new")
    old.chmod(0o600)
    for path in (old, new):
        with replacing(path) as temporary:
            temporary.write_text("new")
    assert (new.stat().st_mode, old.stat().st_mode & 0o777, old.read_text()) == (usual, 0o600, "new")


def test_a_link_is_written_through(old):
    link = old.with_name("link")
    link.symlink_to(old)
    with replacing(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), old.read_text()) == (True, "new")


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with replacing(tmp_path / "pipe") as written:
        assert written == tmp_path / "pipe"
    assert written.is_fifo()


@pytest.mark.parametrize(("name", "complaint"), [(".", "is a folder"), ("no/file", "does not exist")])
def test_a_place_that_cannot_take_a_file_is_explained(tmp_path, name, complaint):
    with pytest.raises(RulesError, match=complaint):
        check_writable(tmp_path / name)
