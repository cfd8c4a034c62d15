"""The query behind a tally: rows grouped by their rules, label and group, with their sums."""

from dataclasses import dataclass, field
from typing import Any, Literal

import narwhals as nw
import pyarrow as pa

from rapidrules.engines.adapters import raw
from rapidrules.engines.breakdown import Breakdown
from rapidrules.engines.cells import amount_cells
from rapidrules.engines.expressions import Tests, by_rule
from rapidrules.engines.merging import merge_alike
from rapidrules.engines.source import COPIES, Source
from rapidrules.engines.weights import WEIGHT, weight_cells, weight_position, weight_sums, with_weight
from rapidrules.errors import RulesError
from rapidrules.rules.predicting import outputs_by_rule

MAX_CELLS = 2_000_000
MAX_CONDITIONS_BY_SET = 50  # each takes a sum for every set of firing rules, so more get a pass of their own
MOMENTS = ("error", "absolute", "squared")


@dataclass(frozen=True)
class Query:
    tests: Tests
    source: Source
    y: str
    weight: str | None
    breakdown: Breakdown | None = None
    unseen: dict[str, nw.Expr] = field(default_factory=dict)
    by_condition: bool = True
    grouping: Literal["firing", "deciding", "none"] = "firing"
    """Which of a row's rules tell it from others of its label and group."""

    @property
    def sums_conditions(self) -> bool:
        is_small = self.grouping != "firing" or len(self.tests.passes) <= MAX_CONDITIONS_BY_SET
        return self.by_condition and is_small

    def all_cells(self) -> pa.Table:
        if (cells := self.cells(MAX_CELLS)) is None:
            raise RulesError(
                f"The rows fall into over {MAX_CELLS:,} combinations of rules, label and group. "
                "Use a sample of them, or a column with fewer values to break the figures down by."
            )
        return cells

    def cells(self, limit: int) -> pa.Table | None:
        """A row for each combination of rules, label and group. None if they reach `limit`."""
        tests, source, breakdown, weighted = self.tests, self.source, self.breakdown, self.weight is not None
        target = source.header.position(self.y, "to use as the target")
        weights = weight_cells(source, weight_position(source.header, self.weight))
        wanted = {**tests.wanted, **weights, **(breakdown.wanted if breakdown else {})}
        keys = {"label": nw.col(raw(target)), **({"by": breakdown.key} if breakdown else {})}
        sums = {"square": nw.col(WEIGHT) * nw.col(WEIGHT)} if weighted else {}
        if not tests.model.classes:
            wanted["amount"], keys["label"] = amount_cells(target), nw.col("amount").is_null()
            sums |= _moments(tests, weighted)
        totals = [*sums, *weight_sums(weighted)]

        def plan(frame: Any) -> Any:
            frame = with_weight(frame, weighted).with_columns(**keys, **sums, **{COPIES: nw.lit(1, nw.Int64)})
            frame, merged = (
                merge_alike(frame, tests, list(keys), totals) if source.is_engine else (frame, tests)
            )
            added = self._rule_keys(merged) | self._rule_sums(merged)
            return frame.with_columns(**added) if added else frame

        grouped, summed = [*self._rule_keys(tests), *keys], [COPIES, *totals, *self._rule_sums(tests)]
        stage = f"counting each {'condition' if self.grouping == 'none' else 'rule'}'s rows"
        return source.groups(stage, plan, grouped, summed, limit, wanted)

    def _rule_keys(self, tests: Tests) -> dict[str, nw.Expr]:
        if self.grouping != "firing":
            return {"deciding": tests.deciding()} if self.grouping == "deciding" else {}
        return {f"word{place}": word for place, word in enumerate(tests.words())}

    def _rule_sums(self, tests: Tests) -> dict[str, nw.Expr]:
        counted: dict[str, nw.Expr] = {}
        if self.sums_conditions:
            counted |= {f"passing{place}": test for place, test in enumerate(tests.passes.values())}
        if self.grouping == "deciding":
            counted |= {f"hits{place}": test for place, test in enumerate(tests.fires)}
        weight = nw.col(COPIES if self.weight is None else WEIGHT).cast(nw.Float64)
        sums = {name: nw.when(test).then(weight).otherwise(nw.lit(0.0)) for name, test in counted.items()}
        return sums | {f"unseen_{name}": flags * nw.col(COPIES) for name, flags in self.unseen.items()}


def _moments(tests: Tests, weighted: bool) -> dict[str, nw.Expr]:
    error = nw.col("amount") - by_rule(tests.deciding(), outputs_by_rule(tests.model)["prediction"])
    moments = zip(MOMENTS, (error, error.abs(), error * error), strict=True)
    return {name: moment * nw.col(WEIGHT) if weighted else moment for name, moment in moments}
