"""The commands that run a saved model on a table: `predict`, `evaluate` and `report`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from rapidrules.cli.arguments import DataFiles, ModelFile, Reading, WeightColumn, check_out
from rapidrules.cli.options import split_list
from rapidrules.cli.terminal import say, showing_progress
from rapidrules.errors import RulesError
from rapidrules.files.options import USUAL, FileOptions

if TYPE_CHECKING:
    import pyarrow as pa

    from rapidrules.files.file_sets import FileSet
    from rapidrules.ruleset import RuleSet
    from rapidrules.run import Progress
    from rapidrules.tables.results import Columns

LabelColumn = Annotated[
    str | None, Parameter(metavar="COLUMN", help="The column of labels. By default, as in training.")
]


def predict(
    model: ModelFile,
    data: DataFiles,
    /,
    *,
    out: Annotated[
        str | None,
        Parameter(
            metavar="FILE", help="A .csv, .csv.gz or .parquet file. By default, CSV on standard output."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Parameter(metavar="LIST", help="Input columns to write beside the results. Separate with commas."),
    ] = None,
    reasons: Annotated[
        bool,
        Parameter(
            help="Add the deciding rule in words, and the other rules that fired.",
            negative=(),
            show_default=False,
        ),
    ] = False,
    reading: Reading = USUAL,
) -> None:
    """Give each row's prediction, probability and deciding rule (0 is the default)."""
    from rapidrules.files.file_sets import FileSet, open_data
    from rapidrules.files.output import check_ending, write_batches
    from rapidrules.files.streaming import columns_to_score
    from rapidrules.formats.expectations import whose_probability
    from rapidrules.ruleset import RuleSet

    out = None if out == "-" else out
    check_out(out, model, *data)
    check_ending(out)
    rules, names = RuleSet.load(model), [name for names in keep or () for name in split_list(names)]
    rows = open_data(data, reading, choose=columns_to_score(rules.model, reading, names))
    # A bar would be drawn over the predictions.
    with_bar = isinstance(rows, FileSet) and not (out is None and sys.stdout.isatty())
    with showing_progress() if with_bar else nullcontext(lambda *_: None) as progress:
        write_batches(_scored(rules, rows, names, reasons, progress), out)
    if rules.classes:
        say(whose_probability(rules.model))


def _scored(
    rules: "RuleSet", rows: "pa.Table | FileSet", keep: Sequence[str], reasons: bool, progress: "Progress"
) -> Iterator["Columns"]:
    from rapidrules.files.streaming import scoring_batches
    from rapidrules.run import count_threads
    from rapidrules.tables.frames import as_frame
    from rapidrules.tables.results import beside

    for batch, table in scoring_batches(rows, rules.model, keep, count_threads(None), progress):
        kept = {name: batch.column(as_frame(batch).position(name, "to keep")) for name in keep}
        results = rules.explanations(table) if reasons else rules.decisions(rules.deciding_rules(table))
        yield {**kept, **beside(kept, results)}


def evaluate(
    model: ModelFile,
    data: DataFiles,
    /,
    *,
    json: Annotated[
        bool, Parameter(help="Print the figures as JSON.", negative=(), show_default=False)
    ] = False,
    target: LabelColumn = None,
    weight: WeightColumn = None,
    reading: Reading = USUAL,
) -> None:
    """Measure a model on labelled rows, as a whole and rule by rule."""
    with showing_progress() as progress:
        rules = _load_for(model, target)
        evaluation = rules.evaluate(_labelled(data, reading, progress, rules, target, weight), target, weight)
    print(_as_json(evaluation) if json else evaluation)


def report(
    model: ModelFile,
    data: DataFiles,
    /,
    *,
    out: Annotated[str, Parameter(metavar="FILE", help="Where to save the report, as HTML.")],
    by: Annotated[
        str | None,
        Parameter(
            metavar="COLUMN", help="Break the figures down by this column, such as a month or a region."
        ),
    ] = None,
    target: LabelColumn = None,
    weight: WeightColumn = None,
    reading: Reading = USUAL,
) -> None:
    """Write a validation report on labelled rows, as one HTML file."""
    from rapidrules.files.file_sets import open_data

    if out == "-":
        raise RulesError("--out needs a file name, such as report.html")
    check_out(out, model, *data)
    with showing_progress() as progress:
        rules = _load_for(model, target)
        if by is None:
            rows = _labelled(data, reading, progress, rules, target, weight)
        else:  # it may hold dates, whose order any other column may show
            rows = open_data(data, reading, progress)
        rules.report(rows, target, out, sample_weight=weight, by=by)
    say(f"Saved the report to {out}")


def _load_for(model: str, target: str | None) -> "RuleSet":
    from rapidrules.ruleset import RuleSet

    rules = RuleSet.load(model)
    if target is None and rules.model.target is None:
        raise RulesError("the model does not know the name of its target: give the column with --target")
    return rules


def _labelled(
    data: Sequence[str],
    reading: FileOptions,
    progress: "Progress",
    rules: "RuleSet",
    target: str | None,
    weight: str | None,
) -> "pa.Table | FileSet":
    from rapidrules.files.file_sets import open_data
    from rapidrules.files.streaming import columns_to_score

    roles = [name for name in (rules.model.target if target is None else target, weight) if name is not None]
    return open_data(data, reading, progress, columns_to_score(rules.model, reading, roles=roles))


def _as_json(figures: object) -> str:
    import json

    import msgspec

    # msgspec turns NaN into null, and json escapes the characters that a terminal would obey.
    return json.dumps(msgspec.json.decode(msgspec.json.encode(figures)), indent=2)
