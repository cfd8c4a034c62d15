"""The local files that files, folders and globs stand for."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import unquote

from rapidrules.atomic import FilePath
from rapidrules.errors import RulesError

# Not .txt, which in a folder is more often a note than a table.
DATA_ENDINGS = (
    *(".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".json"),
    *(".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".arff", ".tab"),
)
PACKED_ENDINGS = (".zip", ".bz2", ".xz", ".zst", ".lz4", ".snappy", ".7z")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_URL = re.compile(r"[a-z][a-z\d+.-]+://", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?[]")


def ending(path: FilePath) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def partitions(path: str, stored: Sequence[str]) -> dict[str, str | None]:
    """The columns that folders such as `year=2020` stand for, but for those `stored` in the file itself."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in Path(path).parent.parts if "=" in folder)
    return {
        name: None if value in (_NO_VALUE, "") else value
        for name, value in pairs
        if name and name not in stored
    }


def find_files(given: Sequence[str], passed_over: list[str] | None = None) -> list[str]:
    """Each once: in the order given, and within a folder or glob by name, with 2 before 10.

    A folder's other files are added to `passed_over`.
    """
    others = [] if passed_over is None else passed_over
    files: dict[str, str] = {}
    for path in given:
        if _URL.match(path):
            raise RulesError(f"Can't read {path}: only local files are read. Download it first.")
        for file in _expand(os.path.expanduser(path), others, alone=len(given) == 1):
            files.setdefault(os.path.realpath(file), file)
    if not files:
        raise RulesError("There is no data to read. Name a file, a folder or a glob.")
    return list(files.values())


def takes_in(given: str, file: str) -> bool:
    """Whether a folder or glob stands for `file`, or would once it was written."""
    given, path = os.path.expanduser(given), Path(os.path.realpath(file))
    if _is_glob(given):
        parts = Path(given).parts
        fixed = next(at for at, part in enumerate(parts) if _WILDCARD.search(part))
        root, pattern = Path(*parts[:fixed]).resolve(), parts[fixed:]
    else:
        root, pattern = Path(os.path.realpath(given)), ()
    return root.is_dir() and root in path.parents and _fits(path.relative_to(root).parts, pattern, False)


def _fits(parts: Sequence[str], pattern: Sequence[str], matched: bool) -> bool:
    if not pattern:
        return not any(map(_is_hidden, parts)) and ending(parts[-1]) in DATA_ENDINGS if parts else matched
    if not parts:
        return False
    if pattern[0] == "**":
        return _fits(parts, pattern[1:], matched) or _fits(parts[1:], pattern, matched)
    return fnmatch(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:], True)


def _is_glob(path: str) -> bool:
    return bool(_WILDCARD.search(path)) and not os.path.lexists(path)


def _expand(path: str, others: list[str], alone: bool) -> list[str]:
    if _is_glob(path):
        fixed = len(Path(_WILDCARD.split(path)[0] + "x").parts) - 1
        matches = [
            match
            for match in glob.glob(path, recursive=True)
            if not any(map(_is_hidden, Path(match).parts[fixed:-1])) and not _is_marker(match)
        ]
        files = [
            file for match in matches for file in (_walk(match, others) if os.path.isdir(match) else [match])
        ]
        if not files:
            raise RulesError(f"Can't read {path}: no file matches it.")
    elif not alone and _is_marker(path):  # the shell expanded a glob
        return []
    elif not os.path.isdir(path):
        return [path]
    elif not (files := list(_walk(path, others))):
        raise RulesError(
            f"Can't read {path}: it is a directory with no data file, such as .csv or .parquet. "
            f"For other endings give a glob, such as {os.path.join(path, '*.txt')!r}."
        )
    return sorted(files, key=_natural)


def _is_hidden(name: str) -> bool:
    """As Spark has it, but also the lock file of an open workbook."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _is_marker(path: str) -> bool:
    """Such as _SUCCESS or _temporary."""
    name = Path(path).name
    return name.startswith("_") and _is_hidden(name) and ending(name) not in DATA_ENDINGS


def _walk(folder: str, others: list[str]) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise RulesError(f"Can't read {error.filename}: {str(error.strerror).lower()}.")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # links may lead in a circle
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        for path in (os.path.join(parent, name) for name in names if not _is_hidden(name)):
            # A packed table is taken, to be refused by name.
            if ending(Path(path).stem if ending(path) in PACKED_ENDINGS else path) in DATA_ENDINGS:
                yield path
            else:
                others.append(path)


def _natural(path: str) -> tuple[list[list[int | str]], str]:
    parts = (re.split(r"([0-9]+)", part) for part in Path(path).parts)
    return [[int(piece) if at % 2 else piece for at, piece in enumerate(part)] for part in parts], path
