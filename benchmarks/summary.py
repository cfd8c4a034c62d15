"""Means over tables, and each learner against a reference peer."""

import numpy as np
import pandas as pd

COLUMNS = [
    *("table", "rows", "learner", "threads", "accuracy", "auc", "calibration_error"),
    *("rules", "conditions", "seconds", "extra_mb", "peak_mb"),
]
BIG_ROWS = 10_000  # below this, time is mostly overhead
SHORTEST_SECONDS = 1e-4  # Weka rounds a short time to 0, which has no ratio


def summarise(results: pd.DataFrame, reference: str) -> str:
    """Where a table, learner and thread count have several rows, the last one counts."""
    results = results.reindex(columns=COLUMNS).fillna({"threads": 1}).astype({"threads": int})
    results = results.drop_duplicates(["table", "learner", "threads"], keep="last")
    parts = {"Means over tables": means(results)}
    for title, rows in ("all tables", results), (f"{BIG_ROWS:,}+ rows", results[results.rows >= BIG_ROWS]):
        parts[f"Against {reference}, {title} (ratios are geometric means)"] = against(rows, reference)
    return "\n\n".join(f"{title}\n{as_text(part)}" for title, part in parts.items() if not part.empty)


def means(results: pd.DataFrame) -> pd.DataFrame:
    by_learner = results.groupby(["learner", "threads"], sort=False)
    table = by_learner[["accuracy", "auc", "calibration_error", "rules", "conditions", "seconds"]].mean()
    table.insert(0, "tables", by_learner.size())
    return table.assign(most_extra_mb=by_learner.extra_mb.max()).dropna(axis=1, how="all").reset_index()


def against(results: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each other learner, over the tables that both it and the reference finished."""
    results = results.assign(
        conditions=results.conditions.clip(lower=1), seconds=results.seconds.clip(lower=SHORTEST_SECONDS)
    )
    peer = results[results.learner == reference].drop_duplicates("table").set_index("table")
    others = results[(results.learner != reference) & results.table.isin(peer.index)].set_index("table")
    rows = []
    for (learner, threads), own in others.groupby(["learner", "threads"], sort=False):
        theirs = peer.loc[own.index]
        gaps, time_ratios = own.accuracy - theirs.accuracy, own.seconds / theirs.seconds
        rows.append(
            {
                "learner": learner,
                "threads": threads,
                "tables": len(own),
                "accuracy_gap": gaps.mean(),
                "size_ratio": _geometric_mean(own.conditions / theirs.conditions),
                "time_ratio": _geometric_mean(time_ratios),
                "worst_gap": gaps.min(),
                "worst_table": gaps.idxmin(),
                "worst_time_ratio": time_ratios.max(),
                "slowest_table": time_ratios.idxmax(),
            }
        )
    return pd.DataFrame(rows)


def as_text(table: pd.DataFrame) -> str:
    return table.to_string(index=False, na_rep="-", float_format="{:.4g}".format)


def _geometric_mean(ratios: pd.Series) -> float:
    return np.exp(np.log(ratios).mean())
