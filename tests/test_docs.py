"""The manual's examples run, the output that it shows is real, and its links lead somewhere.

A text block under `<!-- output -->` is what the block before it prints. To write those afresh:

    UPDATE_DOCS=1 pytest tests/test_docs.py
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import fields
from itertools import groupby
from pathlib import Path

import pytest

import rapidrules
from rapidrules.cli import main
from rapidrules.cli.commands import COMMANDS
from rapidrules.formats import schema
from rapidrules.settings import LEARNERS

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])

BLOCK = re.compile(r"^(?P<shown><!-- output -->\n)?```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S)
# One command that needs nothing of the shell but quotes and `> file`.
PLAIN_COMMAND = re.compile(
    r"""rapidrules (?P<words>([\w ./,=-]|"[^"$`]*"|'[^']*')+?)( > (?P<file>[\w.]+))?"""
)
INSTALL = "python3 -m venv .venv && .venv/bin/pip install . && .venv/bin/"
INSTALL_AND_TEST = 'python3 -m venv .venv && .venv/bin/pip install -e ".[test]" && .venv/bin/pytest -n auto'


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def run_command(words, file):
    """In this process, where the libraries are already loaded."""
    if file is None:
        assert main(shlex.split(words)) == 0, words
        return
    with open(file, "w", encoding="utf-8") as out, redirect_stdout(out):
        run_command(words, None)


def run_shell(script):
    lines = [line.removeprefix(INSTALL) for line in script.splitlines() if line != INSTALL_AND_TEST]
    for command, group in groupby(lines, PLAIN_COMMAND.fullmatch):
        if command:
            run_command(command["words"], command["file"])
        else:
            shell = ["bash", "-e", "-o", "pipefail", "-c", "\n".join(group)]
            subprocess.run(shell, stdout=sys.stdout, stderr=sys.stderr, check=True)


def run_block(block, names, log):
    """What it prints on both streams, in order, as a terminal would show it."""
    log.write_text("")
    with log.open("a", buffering=1, encoding="utf-8") as out, redirect_stdout(out), redirect_stderr(out):
        if block["language"] == "python":
            exec(block["body"], names)
        else:
            run_shell(block["body"])
    return re.sub(r"(?m)^Compiling the kernels.*\n", "", log.read_text(encoding="utf-8"))


def with_real_output(text, log):
    """Run a page's blocks in order, and give the page as it should be."""
    names, printed = {}, ""

    def visit(block):
        nonlocal printed
        if block["language"] in ("python", "sh"):
            try:
                printed = run_block(block, names, log)
            except Exception as error:
                error.add_note(f"This block:\n{block['body']}printed:\n{log.read_text(encoding='utf-8')}")
                raise
        return f"{block['shown']}```text\n{printed}```" if block["shown"] else block[0]

    return BLOCK.sub(visit, text)


@pytest.fixture
def log(tmp_path, monkeypatch):
    """A file for what is printed, outside a working folder that holds only the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "work" / "examples")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return tmp_path / "printed.txt"


@pytest.mark.filterwarnings("ignore::rapidrules.RulesWarning")
@pytest.mark.parametrize("page", [p for p in PAGES if re.search("```(python|sh)", read(p))], ids=page_id)
def test_examples_run_and_print_what_the_page_shows(page, log):
    text = read(page)
    if "from pypmml" in text and not shutil.which("java"):
        pytest.skip("pypmml needs Java")
    real = with_real_output(text, log)
    if os.environ.get("UPDATE_DOCS") and real != text:
        page.write_text(real, encoding="utf-8")
    else:
        assert text == real, "to refresh the output, run: UPDATE_DOCS=1 pytest tests/test_docs.py"


def test_stale_output_is_noticed(log):
    page = "```sh\necho one\necho two >&2\n```\n\n<!-- output -->\n```text\n{}```\n"
    assert with_real_output(page.format("stale\n"), log) == page.format("one\ntwo\n")


@pytest.mark.parametrize("line", ["rapidrules export absent.json --to sql", "false | cat"])
def test_a_failing_command_is_noticed(line, log):
    with pytest.raises((AssertionError, subprocess.CalledProcessError)):
        with_real_output(f"```sh\n{line}\ntrue\n```\n", log)


def test_ci_runs_the_readmes_test_command():
    assert INSTALL_AND_TEST in read("README.md").splitlines()
    assert INSTALL_AND_TEST in read(".ci/run")


def test_the_churn_files_are_what_their_script_writes(log):
    files = list(Path("examples").glob("churn*.csv"))
    for file in files:
        file.unlink()
    subprocess.run([sys.executable, "examples/make_churn.py"], check=True)
    assert [file.read_text() == read(file) for file in files] == [True, True]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", BLOCK.sub("", read(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, as its file and its anchor."""
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", read(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_and_anchors_resolve(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(ROOT.glob("docs/*.md")) - {file for file, _ in links(ROOT / "README.md")} == set()


def public_names():
    members = [name for name in dir(rapidrules.RuleSet) if not name.startswith("_")]
    settings = [field.name for learner in LEARNERS.values() for field in fields(learner)]
    return [*rapidrules.__all__, *members, *settings]


def stored_fields():
    return [name for part in vars(schema).values() for name in getattr(part, "__struct_fields__", ())]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("api.md", public_names()),
        ("model-format.md", stored_fields()),
        ("commands.md", [f"rapidrules {command.__name__}" for command in COMMANDS]),
    ],
    ids=["api", "model-format", "commands"],
)
def test_a_reference_page_names_all_that_it_covers(page, names):
    text = read(f"docs/{page}")
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []


def test_the_architecture_page_names_real_files():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", read("docs/architecture.md"))
    assert named
    homes = [ROOT / "src" / "rapidrules", ROOT]
    assert [name for name in named if not any((home / name).exists() for home in homes)] == []
