"""The `export` command."""

import io
import sys
import unicodedata
from typing import Annotated

from cyclopts import Parameter

from rapidrules.atomic import write_text
from rapidrules.cli.arguments import ModelFile, check_out
from rapidrules.cli.terminal import say
from rapidrules.errors import RulesError
from rapidrules.formats.exports import EXPORTS, find_export


def export(
    model: ModelFile,
    /,
    *,
    to: Annotated[str, Parameter(metavar="FORMAT", help=f"One of {', '.join(EXPORTS)}.")],
    dialect: Annotated[
        str | None,
        Parameter(
            metavar="NAME",
            help="For SQL: duckdb (the default), sqlite, postgresql, spark, bigquery or snowflake.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        Parameter(
            metavar="NAME",
            help="For SQL: prediction (the default), rule, or probability (for a numeric target, spread).",
        ),
    ] = None,
    table: Annotated[
        str | None,
        Parameter(metavar="NAME", help="For SQL: write a whole SELECT from this table, with every output."),
    ] = None,
    out: Annotated[
        str | None, Parameter(metavar="FILE", help="Where to write it. By default, standard output.")
    ] = None,
) -> None:
    """Write a model in a form that people or other programs read."""
    from rapidrules.formats import stored
    from rapidrules.formats.expectations import cleaning_notes

    chosen = find_export(to)
    offered = {"dialect": dialect, "output": output, "table": table}
    options = {name: value for name, value in offered.items() if value is not None}
    if unused := [name for name in options if name not in chosen.options]:
        raise RulesError(f"--{unused[0]} does not apply to --to {to}: leave it out")
    out = None if out == "-" else out
    check_out(out, model)
    loaded = stored.load(model)
    document = chosen.write(loaded, **options).removesuffix("\n") + "\n"
    if out is None:
        _print_exactly(document)
    else:
        write_text(out, document)
    if chosen.runs_elsewhere:
        for note in cleaning_notes(loaded):
            say(f"warning: {note}")


def _print_exactly(document: str) -> None:
    """In UTF-8 whatever the locale: an escape in place of a letter would change a name or a value."""
    if any(unicodedata.category(letter) in ("Cc", "Cf") for letter in set(document) - {"\n", "\t"}):
        raise RulesError(
            "a name holds a control character that this format cannot escape, "
            "and that a terminal might obey: write to a file with --out"
        )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    sys.stdout.write(document)
