"""The commands that run a saved model on a table: `predict`, `evaluate` and `report`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from rapidrules.cli.arguments import DataFile, ModelFile, Reading, WeightColumn, check_out
from rapidrules.cli.options import split_list
from rapidrules.cli.terminal import say
from rapidrules.errors import RulesError
from rapidrules.tables.options import USUAL

if TYPE_CHECKING:
    from rapidrules.ruleset import RuleSet

LabelColumn = Annotated[
    str | None, Parameter(metavar="COLUMN", help="The column of labels. By default, as in training.")
]


def predict(
    model: ModelFile,
    data: DataFile,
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
    from rapidrules.formats.expectations import whose_probability
    from rapidrules.ruleset import RuleSet
    from rapidrules.run import count_threads
    from rapidrules.tables.frames import as_frame
    from rapidrules.tables.output import beside, check_ending, write_table
    from rapidrules.tables.typed import read_file

    out = None if out == "-" else out
    check_out(out, model, data)
    check_ending(out)
    rules, table = RuleSet.load(model), read_file(data, reading)
    names = [name for names in keep or () for name in split_list(names)]
    kept = {name: table.column(as_frame(table).position(name, "to keep")) for name in names}
    if reasons:
        results = rules.explanations(table)
    else:
        results = rules.decisions(rules.deciding_rules(table, threads=count_threads(None)))
    write_table({**kept, **beside(kept, results)}, out)
    if rules.classes:
        say(whose_probability(rules.model))


def evaluate(
    model: ModelFile,
    data: DataFile,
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
    from rapidrules.tables.typed import read_file

    evaluation = _load_for(model, target).evaluate(read_file(data, reading), target, weight)
    print(_as_json(evaluation) if json else evaluation)


def report(
    model: ModelFile,
    data: DataFile,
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
    from rapidrules.tables.typed import read_file

    if out == "-":
        raise RulesError("--out needs a file name, such as report.html")
    check_out(out, model, data)
    _load_for(model, target).report(read_file(data, reading), target, out, sample_weight=weight, by=by)
    say(f"Saved the report to {out}")


def _load_for(model: str, target: str | None) -> "RuleSet":
    from rapidrules.ruleset import RuleSet

    rules = RuleSet.load(model)
    if target is None and rules.model.target is None:
        raise RulesError("the model does not know the name of its target: give the column with --target")
    return rules


def _as_json(figures: object) -> str:
    import json

    import msgspec

    # msgspec turns NaN into null, and json escapes the characters that a terminal would obey.
    return json.dumps(msgspec.json.decode(msgspec.json.encode(figures)), indent=2)
