"""The arguments that several commands take."""

import os
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from rapidrules.atomic import check_writable
from rapidrules.errors import RulesError
from rapidrules.files.options import FileOptions
from rapidrules.files.paths import find_files, takes_in

ModelFile = Annotated[str, Parameter(help="A model saved by fit --out.")]
DataFiles = Annotated[
    list[str],
    Parameter(
        help="Files (CSV, TSV, Excel, Parquet, JSON Lines, ARFF or .tab), folders or globs, "
        "or - for standard input.",
    ),
]
Reading = Annotated[FileOptions, Parameter(name="*", group="Reading the file")]
WeightColumn = Annotated[
    str | None, Parameter(metavar="COLUMN", help="The column that says how many rows each row stands for.")
]


def check_out(out: str | None, *inputs: str) -> None:
    """Refuse, before the work starts, an `--out` that cannot be written or that would destroy an input."""
    if out is None:
        return
    for path in (file for given in inputs for file in find_files([given])):
        with suppress(OSError):  # a file that does not exist is no input
            if os.path.isfile(out) and os.path.samestat(os.stat(out), os.stat(0 if path == "-" else path)):
                raise RulesError(f"--out {out!r} is also an input, and would be overwritten: choose another")
    for given in inputs:
        if takes_in(given, out):
            raise RulesError(f"--out {out!r} would become part of the input {given!r}: put it elsewhere")
    check_writable(out)
