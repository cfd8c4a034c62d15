"""The `fit` command."""

import os
from collections import Counter
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from rapidrules.cli.adopt import read_text_file
from rapidrules.cli.arguments import DataFiles, Reading, WeightColumn, check_out
from rapidrules.cli.options import settings_from, with_settings_options
from rapidrules.cli.signals import stopping_gently
from rapidrules.cli.terminal import say, showing_progress
from rapidrules.errors import RulesError, shown, some
from rapidrules.files.options import USUAL
from rapidrules.settings import DecisionSetSettings, SearchSettings, Settings

if TYPE_CHECKING:
    from rapidrules.estimating import Estimate, NumberEstimate
    from rapidrules.preparing import Prepared
    from rapidrules.rules.model import Model

MOSTLY_MISSED = 0.5  # below this recall, a good accuracy hides a class that the rules get wrong
MAX_MISSED_NAMED = 5  # with many classes, the worst few make the point
NO_BETTER = "warning: On held-back rows, rules learned this way do no better than the baseline."


@with_settings_options
def fit(
    data: DataFiles,
    /,
    *,
    target: Annotated[str, Parameter(metavar="COLUMN", help="The column to predict.")],
    out: Annotated[str | None, Parameter(metavar="FILE", help="Where to save the model, as JSON.")] = None,
    path_out: Annotated[
        str | None,
        Parameter(metavar="FOLDER", help="Also save a model of each size that was tried, in this folder."),
    ] = None,
    weight: WeightColumn = None,
    group: Annotated[
        str | None,
        Parameter(
            metavar="COLUMN", help="A column, such as a patient, whose equal rows are held back together."
        ),
    ] = None,
    task: Annotated[
        Literal["classification", "regression"] | None,
        Parameter(help="By default, regression for fractions, percentages or over 30 different numbers."),
    ] = None,
    reading: Reading = USUAL,
    **options: Any,
) -> None:
    """Learn rules from a table, print them, and say how well they do on held-back rows."""
    kept_file = options.get("keep")
    settings = settings_from(options if kept_file is None else options | {"keep": read_text_file(kept_file)})
    class_settings = {f.name for f in fields(DecisionSetSettings)} - {f.name for f in fields(SearchSettings)}
    for_classes = [f"--{name.replace('_', '-')}" for name in sorted(class_settings) if options.get(name)]
    for_classes += [f"--learner {settings.learner}"] * (settings.learner != "auto")
    if for_classes and task == "regression":
        raise RulesError(f"{for_classes[0]} is for classes: leave it out to predict numbers")
    if out == "-":
        raise RulesError("--out needs a file name: standard output takes the printed rules")
    check_out(out, *data, *filter(None, [kept_file]))
    if path_out is not None and not os.path.isdir(path_out):
        raise RulesError(f"--path-out {path_out!r} is not a folder: create it first")
    check_out(path_out and f"{path_out}/0-conditions.json", *data)

    from rapidrules.files.file_sets import open_data
    from rapidrules.formats import stored, text
    from rapidrules.preparing import prepare
    from rapidrules.run import Run

    run = Run.start(settings.n_jobs, None)
    given = open_data(data, reading, lambda *step: run.progress(*step))  # the last pass has another bar
    with showing_progress() as run.progress:
        wanted = "classification" if for_classes else task
        prepared = prepare(given, target, settings, run, task=wanted, sample_weight=weight, groups=group)
    del given  # the text of a large file is several times the size of its cells
    table = prepared.table
    _describe(prepared)
    for name, role in (weight, "weights"), (group, "groups"):
        if name is not None:
            say(f"No rule will use {shown(name)}, which gives the {role}. A copy of it may be used.")
    if task is None and not table.classes:
        say("The target holds amounts, so this is regression. For classes, give --task classification.")

    run.limit_time(settings.time_limit)
    with stopping_gently(run.interrupted), showing_progress() as run.progress:
        from rapidrules.fitting import fit_and_estimate

        fitted, estimate = fit_and_estimate(prepared, settings, run)

    try:
        print(text.model_text(fitted.model), flush=True)
    finally:  # neither a closed pipe nor a full disk may cost the user both copies
        if out is not None:
            stored.save(fitted.model, out)
    for note in fitted.warnings:
        say(f"warning: {note}")
    for other, score in fitted.path if path_out is not None else ():
        stored.save(other, file := f"{path_out}/{other.n_conditions}-conditions.json")
        say(f"Saved {file}, whose score on validation rows is {score:.3f}")
    _report(estimate, fitted.model, settings)
    if out is not None:
        say(f"Saved the model to {out}")


def _describe(prepared: "Prepared") -> None:
    from rapidrules.formats.text import rows_text

    table, whole = prepared.table, prepared.whole
    n_rows = whole.n_rows if whole else len(table.labels) if table.copies is None else int(table.copies.sum())
    total = n_rows if table.weights is None or whole else float(table.weights.sum())
    kinds = Counter(column.kind or "left out" for column in table.columns)
    columns = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common()) or "none"
    weight = "" if total == n_rows else f", weighted as {rows_text(total)}"
    classes = "1 class" if len(table.classes) == 1 else f"{len(table.classes):,} classes"
    target = f"in {classes}" if table.classes else "with a numeric target"
    say(f"Read {rows_text(n_rows)}{weight}, {target}. Columns: {columns}.")
    if table.constants:
        say(f"Left out as constant or empty: {some(table.constants)}.")
    for note in table.notes:
        say(f"warning: {note}")


def _report(estimate: "Estimate | NumberEstimate | None", model: "Model", settings: Settings) -> None:
    from rapidrules.estimating import NumberEstimate
    from rapidrules.formats.literals import label_text
    from rapidrules.formats.text import rows_text
    from rapidrules.rules.evaluation import share_text

    if estimate is None:
        cause = "the fit was cut short" if model.cut_short else "there are too few different rows or groups"
        say(f"No held-back accuracy: {cause}. The figures above are from training, so optimistic.")
        return
    if isinstance(estimate, NumberEstimate):
        say(
            f"Held-back R2: {estimate.r2:.3f} on {rows_text(estimate.n_rows)}, "
            f"with an RMSE of {estimate.rmse:.4g}"
            f" (always-mean baseline: {estimate.baseline_rmse:.4g})."
        )
        if estimate.r2 <= 0 and model.rules:
            say(NO_BETTER)
        return
    say(
        f"Held-back accuracy: {share_text(estimate.accuracy, 1)} on {rows_text(estimate.n_rows)}"
        f" (always-majority baseline: {share_text(estimate.baseline, 1)})."
    )
    objective = getattr(settings, "objective", "accuracy")
    for_accuracy = objective == "accuracy" and getattr(settings, "class_weight", None) is None
    if estimate.accuracy <= estimate.baseline and for_accuracy and model.rules and model.form != "segments":
        say(NO_BETTER)
    missed = [(label, recall) for label, recall in estimate.recall.items() if recall < MOSTLY_MISSED]
    missed.sort(key=lambda pair: pair[1])
    if missed and not model.cut_short:  # then the cure is more time, not another objective
        found = [
            f"{share_text(recall)} of {label_text(label)}" for label, recall in missed[:MAX_MISSED_NAMED]
        ]
        more = f", and under half of {len(missed) - len(found)} more" if len(missed) > len(found) else ""
        say(f"Of the held-back rows, the rules find only {', '.join(found)}{more}.")
        if objective not in ("accuracy", "auc"):
            return
        if model.form == "segments":
            say("Rank the rows by their probability to find more.")
        else:
            learner = "" if model.learner == "auto" else "--learner auto "
            others = " or f1" if len(model.classes) == 2 else ""
            say(f"To find more, try {learner}--objective balanced{others}. To rank by risk, try auc.")
