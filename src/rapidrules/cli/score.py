"""The commands that run a saved model on a table: `predict` and `evaluate`."""

from typing import Annotated

from cyclopts import Parameter

from rapidrules.cli.arguments import DataFile, Encoding, ModelFile, WeightColumn, check_out
from rapidrules.cli.terminal import say
from rapidrules.errors import RulesError
from rapidrules.formats.literals import label_text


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
    encoding: Encoding = "utf-8",
) -> None:
    """Give each row's prediction, probability and deciding rule (0 is the default)."""
    from rapidrules.ruleset import RuleSet
    from rapidrules.run import count_threads
    from rapidrules.tables.files import read_raw
    from rapidrules.tables.output import check_ending, write_table

    out = None if out == "-" else out
    check_out(out, model, data)
    check_ending(out)
    rules = RuleSet.load(model)
    deciding = rules.deciding_rules(read_raw(data, encoding=encoding), threads=count_threads(None))
    write_table(rules.decisions(deciding), out)
    whose = "the predicted class" if rules.pos_label is None else label_text(rules.pos_label)
    if rules.classes:
        say(f"The probability is that of {whose}.")


def evaluate(
    model: ModelFile,
    data: DataFile,
    /,
    *,
    json: Annotated[
        bool, Parameter(help="Print the figures as JSON.", negative=(), show_default=False)
    ] = False,
    target: Annotated[
        str | None, Parameter(metavar="COLUMN", help="The column of labels. By default, as in training.")
    ] = None,
    weight: WeightColumn = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Measure a model on labelled rows, as a whole and rule by rule."""
    from rapidrules.ruleset import RuleSet
    from rapidrules.tables.files import read_raw

    rules = RuleSet.load(model)
    if target is None and rules.model.target is None:
        raise RulesError("the model does not know the name of its target: give the column with --target")
    evaluation = rules.evaluate(read_raw(data, encoding=encoding), target, sample_weight=weight)
    print(_as_json(evaluation) if json else evaluation)


def _as_json(figures: object) -> str:
    import json

    import msgspec

    # msgspec turns NaN into null, and json escapes the characters that a terminal would obey.
    return json.dumps(msgspec.json.decode(msgspec.json.encode(figures)), indent=2)
