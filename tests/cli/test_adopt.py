from pathlib import Path

import pytest

from rapidrules import RuleSet
from rapidrules.cli import main


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("size,shop,y\n1,7,0\n2,7,0\n3,8,1\n4,8,0\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_adopt_prints_fresh_statistics_and_saves(capfd, encoding):
    Path("rules.txt").write_text("if shop = 8 then 1  -- 99 rows, 1% right\n", encoding)
    options = ["--out", "m.json", "--categorical", "shop", "--pos-label", "0"]
    assert main(["adopt", "rules.txt", "data.csv", *options]) == 0
    out, saved = capfd.readouterr().out, RuleSet.load("m.json")
    assert "2 rows, 50% right" in out
    assert (f"{saved}\n", saved.pos_label, saved.model.columns[1].kind) == (out, 0, "code")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot read"),
        (b"\xe9", "not UTF-8"),
        ("if size > 1 then 1".encode("utf-16"), "save them as UTF-8"),
        (b"{}", "saved model"),
        (b"if siz > 1 then 1", "column 4"),
    ],
)
def test_a_bad_file_is_one_line(capfd, content, complaint):
    if content:
        Path("rules.txt").write_bytes(content)
    assert main(["adopt", "rules.txt", "data.csv", "--target", "y"]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert complaint in line
