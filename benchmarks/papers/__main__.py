"""Reproduce the RAPID paper's and the IMLI slides' tables, as Markdown, beside the published figures."""

import inspect
import sys
import time
import warnings

from threadpoolctl import threadpool_limits

from benchmarks.figures import figure_parser
from benchmarks.papers import markdown
from benchmarks.papers.claims import algorithm, approximation, targets
from benchmarks.papers.imli_tables import imli_accuracy, imli_size
from benchmarks.papers.rapid_tables import figure3, table4, table5, table6, table7, table8
from benchmarks.papers.study import Study
from benchmarks.papers.tasks import Splits

FIGURES = {
    figure.__name__: figure
    for figure in (
        *(table4, table5, table6, table7, table8, figure3),
        *(imli_accuracy, imli_size),
        *(algorithm, approximation, targets),
    )
}
LEGEND = (
    "A cell is our mean ± standard deviation (seeds run), with the published figure in *italics*. "
    "Each seed draws its own stratified 80/20 split."
)
BUDGET_HELP = (
    "seconds for one learner on one task, after which no further seed starts (five times that on Titanic "
    "and pima). It also bounds the slowest learners; inf runs everything in full"
)


def main(argv: list[str] | None = None) -> None:
    parser = figure_parser("papers", __doc__, list(FIGURES))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--budget", type=float, default=2.0, help=BUDGET_HELP)
    options = parser.parse_args(argv)
    if options.seeds < 1 or not options.budget > 0:
        parser.error("--seeds and --budget must be above 0")
    if not (options.folder / "datasets.json").exists():
        parser.error(f"{options.folder} has no datasets.json")
    study = Study(Splits(options.folder, options.census_rows), options.seeds, options.budget, options.threads)
    print(f"{LEGEND}\n")
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for name in options.figures:
            start, figure = time.perf_counter(), FIGURES[name]
            print(f"{inspect.getdoc(figure)}\n\n{markdown.table(list(figure(study)))}\n", flush=True)
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
