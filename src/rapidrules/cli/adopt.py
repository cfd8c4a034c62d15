"""The `adopt` command."""

from typing import Annotated, Literal

from cyclopts import Parameter

from rapidrules.cli.arguments import DataFiles, Reading, WeightColumn, check_out
from rapidrules.cli.options import split_list
from rapidrules.cli.terminal import say
from rapidrules.errors import RulesError
from rapidrules.files.options import USUAL
from rapidrules.reading import read_at_most

MAX_BYTES = 16 << 20  # far above any readable rules, and below the table that may be given in their place


def adopt(
    rules: Annotated[str, Parameter(help="A text file of rules, as fit prints them.")],
    data: DataFiles,
    /,
    *,
    target: Annotated[
        str | None, Parameter(metavar="COLUMN", help="The column to predict. By default, the last.")
    ] = None,
    out: Annotated[str | None, Parameter(metavar="FILE", help="Where to save the model, as JSON.")] = None,
    weight: WeightColumn = None,
    categorical: Annotated[
        list[str] | None,
        Parameter(metavar="LIST", help="Columns whose numbers name categories. Separate with commas."),
    ] = None,
    pos_label: Annotated[
        str | None,
        Parameter(metavar="VALUE", help="The class whose probability is reported. By default, the rarer."),
    ] = None,
    task: Annotated[
        Literal["classification", "regression"] | None,
        Parameter(help="By default, as the rules' outcomes and the target suggest."),
    ] = None,
    reading: Reading = USUAL,
) -> None:
    """Turn written or edited rules into a model, without learning, and count their statistics on a table."""
    if out == "-":
        raise RulesError("--out needs a file name: standard output takes the printed rules")
    check_out(out, rules, *data)
    text = read_text_file(rules)

    from rapidrules.files.file_sets import FileSet, open_data
    from rapidrules.ruleset import RuleSet
    from rapidrules.tables.frames import as_frame

    table = open_data(data, reading)
    if target is None:
        target = (table if isinstance(table, FileSet) else as_frame(table)).names[-1]
        say(f"The target is the last column, {target!r}. For another, give --target.")
    coded = [name for names in categorical or () for name in split_list(names)]
    adopted = RuleSet.from_text(
        text, table, target, weight, categorical=coded, pos_label=pos_label, task=task
    )
    try:
        print(adopted, flush=True)
    finally:  # a closed pipe must not cost the user the model
        if out is not None:
            adopted.save(out)
    if out is not None:
        say(f"Saved the model to {out}")


def read_text_file(path: str) -> str:
    """A file of rules, in UTF-8, with or without a byte-order mark."""
    content = read_at_most(path, MAX_BYTES + 1, "rules")
    if len(content) > MAX_BYTES:
        raise RulesError(
            f"{path!r} is over {MAX_BYTES >> 20} MB, too large for rules: check that it is the right file"
        )
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise RulesError(f"the rules {path!r} are not UTF-8 text: save them as UTF-8") from None
    if text.lstrip().startswith("{"):
        raise RulesError(f"{path!r} looks like a saved model: give the rules as text, as fit prints them")
    return text
