"""Read a small file of ours, with a bound on how much of a wrong one is loaded."""

import os

from rapidrules.atomic import FilePath
from rapidrules.errors import RulesError


def read_at_most(path: FilePath, n_bytes: int, noun: str) -> bytes:
    """`noun` is what the error calls the file."""
    try:
        with open(path, "rb") as file:
            return file.read(n_bytes)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise RulesError(f"cannot read the {noun} {os.fspath(path)!r}: {cause}") from error
