"""Draw accuracy against size, beside C5.0's, from the rows that `compare --out` saved."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

OURS = {"small": 'size="small"', "default": "default", "large": 'size="large"'}
PEERS = {"c50": "C5.0", "jrip": "RIPPER", "cart": "tuned tree"}
BLUE, GREY = "#1f66b0", "#555555"


def points(results: pd.DataFrame) -> pd.DataFrame:
    """Each learner's mean lead over C5.0, and its share of C5.0's conditions, on the tables that it ran."""
    results = results[results.threads == 1].set_index("table")
    reference = results[results.learner == "c50"]
    results = results.assign(
        lead=results.accuracy.to_numpy() - reference.accuracy[results.index].to_numpy(),
        log_share=np.log(
            results.conditions.clip(lower=1).to_numpy() / reference.conditions[results.index].to_numpy()
        ),
    )
    means = results.groupby("learner")[["lead", "log_share"]].mean()
    return means.assign(share=np.exp(means.log_share))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.picture", description=__doc__)
    parser.add_argument("results", type=Path, metavar="CSV")
    parser.add_argument("out", type=Path, metavar="PNG")
    options = parser.parse_args(argv)
    found = points(pd.read_csv(options.results))
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    ax = figure.subplots()
    ax.axhline(0, color="#cccccc", linewidth=1)
    for names, colour, style in ((OURS, BLUE, "o-"), (PEERS, GREY, "s")):
        own = found.reindex(names).dropna()
        ax.plot(own.share, own.lead, style, color=colour, label="rapidrules" if names is OURS else None)
        for learner, point in own.iterrows():
            ax.annotate(
                names[learner],
                (point.share, point.lead),
                (-6, 6),
                textcoords="offset points",
                color=colour,
                ha="right",
            )
    ax.set(
        xscale="log",
        xlim=(0.045, 1.3),
        xlabel="conditions, as a share of C5.0's",
        ylabel="accuracy less C5.0's, points",
    )
    ax.set_xticks([0.05, 0.1, 0.2, 0.5, 1], ["5%", "10%", "20%", "50%", "100%"])
    ax.margins(y=0.15)
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper left")
    figure.savefig(options.out, dpi=130)


if __name__ == "__main__":
    main()
