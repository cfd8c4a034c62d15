"""A weighted sample of a lazy table, in which a rare class is kept whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import DRAW, raw
from rapidrules.engines.cells import Wanted, amount_cells
from rapidrules.engines.roles import Roles
from rapidrules.engines.source import COPIES, Source
from rapidrules.engines.weights import WEIGHT, check_weights, weight_cells, weight_sums, with_weight
from rapidrules.errors import RulesError
from rapidrules.rules.arrays import Floats, Mask
from rapidrules.rules.sampling import class_rates, rates_by_weight
from rapidrules.tables.buffers import to_numpy
from rapidrules.tables.cleaning import clean, placeholders
from rapidrules.tables.distinct import distinct
from rapidrules.tables.frames import as_column
from rapidrules.tables.targets import MAX_CLASSES

SPARE_DEVIATIONS = 5  # a sample aims this far under the budget, so that chance never takes it over
MAX_STRATA = 10 * MAX_CLASSES  # leaves room for other spellings of a class


@dataclass(frozen=True)
class Strata:
    """The labelled rows by class, or all as one if the target holds amounts."""

    roles: Roles
    names: list[str]
    copies: Floats
    weights: Floats
    n_unlabelled: int

    @property
    def n_rows(self) -> int:
        return int(self.copies.sum())


def count_strata(source: Source, roles: Roles) -> Strata:
    weighted = roles.weight is not None

    def plan(frame: Any) -> Any:
        return with_weight(frame, weighted).with_columns(stratum=_stratum(roles))

    sums, wanted = weight_sums(weighted), _wanted(source, roles)
    found = source.groups("counting the classes", plan, ["stratum"], sums, MAX_STRATA, wanted)
    if found is None and roles.task is None:  # the first rows had hidden that these are amounts
        return count_strata(source, replace(roles, task="regression"))
    if found is None:
        raise RulesError(
            f"The target has over {MAX_CLASSES:,} values. Use regression, or merge them into classes."
        )
    check_weights(found)
    has_label = _are_labels(found["stratum"], source.is_all_text)
    if not has_label.any():
        raise RulesError("No row has a label: the target y is all missing or NaN.")
    copies = to_numpy(found[COPIES]).astype(np.float64)
    weights = to_numpy(found[WEIGHT]) if weighted else copies
    names = [name for name, own in zip(found["stratum"].to_pylist(), has_label, strict=True) if own]
    return Strata(roles, names, copies[has_label], weights[has_label], int(copies[~has_label].sum()))


def draw_sample(source: Source, strata: Strata, budget: int, seed: int) -> tuple[pa.Table, Floats]:
    """A row's chance goes by its class and its weight, and its new weight makes up for that chance."""
    rates = class_rates(strata.copies, max(budget - SPARE_DEVIATIONS * math.sqrt(budget), budget / 2))
    if strata.roles.weight is not None:
        rates = rates_by_weight(rates, strata.copies, strata.weights)
    return _draw(source, strata, "drawing a sample", rates, budget, seed, {})


def draw_every(
    source: Source, strata: Strata, budget: int, tests: Sequence[nw.Expr], wanted: Wanted
) -> tuple[pa.Table, Floats]:
    """The labelled rows that pass any test, with their own weights."""
    rates, only = np.full(len(strata.names), np.inf), nw.any_horizontal(*tests, ignore_nulls=True)
    return _draw(source, strata, "looking for the values that the rules name", rates, budget, 0, wanted, only)


def _draw(
    source: Source,
    strata: Strata,
    stage: str,
    rates: Floats,
    limit: int,
    seed: int,
    wanted: Wanted,
    *only: nw.Expr,
) -> tuple[pa.Table, Floats]:
    roles = strata.roles
    weight = nw.lit(1.0) if roles.weight is None else nw.col(WEIGHT)
    by_name = dict(zip(strata.names, rates.tolist(), strict=True))
    rate = _stratum(roles).replace_strict(by_name, default=nw.lit(0.0), return_dtype=nw.Float64)

    def plan(frame: Any) -> Any:
        frame = with_weight(frame, roles.weight is not None).with_columns(chance=rate * weight)
        drawn = frame.filter(nw.col(DRAW) < nw.col("chance"), *only)
        return drawn.select(*map(raw, roles.keys), stands_for=weight / nw.col("chance").clip(upper_bound=1.0))

    sample = source.rows(stage, plan, limit, {**_wanted(source, roles), **wanted}, seed)
    return sample, to_numpy(sample["stands_for"])


def _wanted(source: Source, roles: Roles) -> Wanted:
    amounts = {"amount": amount_cells(roles.target)} if roles.task == "regression" else {}
    return {**weight_cells(source, roles.weight), **amounts}


def _stratum(roles: Roles) -> nw.Expr:
    """As text, which every engine can look up."""
    if roles.task == "regression":
        return nw.when(~nw.col("amount").is_null()).then(nw.lit("amount"))
    return nw.col(raw(roles.target)).cast(nw.String)


def _are_labels(strata: Any, is_all_text: bool) -> Mask:
    """Not NaN or '?', nor the 'NA' among a file's numbers."""
    found = clean(distinct(as_column(strata.cast(pa.string()), "the target")))
    names = found.values.to_pylist()
    is_empty = np.array([name == "-nan" for name in names], np.bool_)
    if is_all_text:
        others = [name for name, own in zip(names, placeholders(found), strict=True) if not own]
        is_empty = placeholders(found) & bool(others and all(name.lstrip("-").isdecimal() for name in others))
    return found.without(is_empty).codes >= 0
