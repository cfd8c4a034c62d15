"""A lazy table as rows that fit in memory: all of them, its distinct rows with weights, or a sample."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.coverage.cuts import MAX_CUTS, choose_cuts, sorted_sample
from rapidrules.engines.adapters import DRAW, raw
from rapidrules.engines.cells import Typed
from rapidrules.engines.expressions import cut_at
from rapidrules.engines.source import COPIES, Source
from rapidrules.engines.tallying import tally_lazily
from rapidrules.engines.weights import WEIGHT, check_weights, weight_cells, weight_sums, with_weight
from rapidrules.errors import RulesError
from rapidrules.rules.predicting import number_rows
from rapidrules.rules.recounting import Whole
from rapidrules.rules.sampling import Floats, class_rates, expected_distinct, row_budget
from rapidrules.rules.table import Task, TrainingTable
from rapidrules.settings import Settings
from rapidrules.tables.buffers import to_numpy
from rapidrules.tables.distinct import distinct
from rapidrules.tables.frames import Frame, Raw, as_frame
from rapidrules.tables.messages import count
from rapidrules.tables.targets import MAX_CLASSES, holds_amounts
from rapidrules.tables.training import chosen_columns, training_table, why_left_out

HEAD_ROWS = 100_000  # show which columns are of no use, and whether rows repeat
ENGINE_CUTS = 255  # each is a branch in the query
SPARE_DEVIATIONS = 5  # a sample aims this far under the budget, so that chance never takes it over

Reduced = tuple[TrainingTable, Whole | None]


@dataclass
class Reducer:
    source: Source
    y: str
    weight: str | None
    groups: str | None
    task: Task | None
    settings: Settings
    seed: int
    threads: int

    def __post_init__(self) -> None:
        header = self.source.header
        self._target = header.position(self.y, "to use as the target")
        self._wanted = weight_cells(self.source, self.weight)
        self._ignored = chosen_columns(header, self.settings.ignore, "to ignore")
        roles = {header.position(name, "to use as groups") for name in (self.y, self.groups) if name}
        self._ignored -= roles
        self._roles = roles | {own.position for own in self._wanted.values()}
        self._budget = row_budget(self.settings.row_budget, len(header.names) - len(self._ignored))
        self._notes: list[str] = []

    def reduce(self) -> Reduced:
        head = self._first_rows(None, min(HEAD_ROWS, self._budget))
        if head.num_rows < min(HEAD_ROWS, self._budget):
            return self._table(head), None
        self._look_at(first := as_frame(self.source.named(head)))
        if self._may_fit(map(first.column, self._read)) and (table := self._grouped({})):
            return table, None
        classes = self._count_classes()
        n_rows = int(to_numpy(classes[COPIES]).sum())
        if n_rows <= self._budget:
            return self._table(self._first_rows("reading the rows", self._budget)), None
        table = self._table(*self._sample(classes))
        whole = Whole(
            "sample", n_rows, lambda model: tally_lazily(model, self.source, self.y, self.weight, warns=False)
        )
        if (cuts := self._cuts(table)) and (binned := self._grouped(cuts, table)):
            return binned, replace(whole, searched="bins", cuts=cuts)
        return table, whole

    @property
    def _keys(self) -> list[str]:
        return list(map(raw, self._read))

    @property
    def _read(self) -> list[int]:
        unused = self._ignored | {own.position for own in self._wanted.values()}
        return [place for place in range(len(self.source.names)) if place not in unused]

    def _first_rows(self, stage: str | None, limit: int) -> pa.Table:
        weights = [raw(own.position) for own in self._wanted.values()]
        return self.source.rows(stage, lambda frame: frame.select(*self._keys, *weights), limit)

    def _look_at(self, head: Frame) -> None:
        """An identifier would make every row distinct."""
        if self.task is None:
            self.task = "regression" if holds_amounts(head.column(self._target)) else None
        coded = chosen_columns(head, self.settings.categorical, "to treat as categorical")
        for position in sorted(set(range(len(head.names))) - self._ignored - self._roles):
            with suppress(RulesError):  # later rows may settle what these leave in doubt
                if note := why_left_out(head, position, position in coded):
                    self._ignored.add(position)
                    self._notes.append(note)

    def _grouped(
        self, cuts: Mapping[str, Floats], sample: TrainingTable | None = None
    ) -> TrainingTable | None:
        """None if the distinct rows don't fit after all."""
        columns = {column.name: column for column in sample.columns} if sample else {}
        places = {name: self.source.header.positions[name] for name in cuts}
        wanted = {**self._wanted, **{f"k{places[name]}": Typed(places[name], columns[name]) for name in cuts}}
        binned = {
            raw(places[name]): cut_at(nw.col(f"k{places[name]}"), own[:-1].tolist(), own.tolist())
            for name, own in cuts.items()
        }

        def plan(frame: Any) -> Any:
            return with_weight(frame.with_columns(**binned) if binned else frame, bool(self.weight))

        sums = weight_sums(bool(self.weight))
        found = self.source.groups("counting the distinct rows", plan, self._keys, sums, self._budget, wanted)
        if found is None:
            return None
        check_weights(found)
        weights = to_numpy(found[WEIGHT if self.weight else COPIES]).astype(np.float64)
        table = self._table(found, weights, to_numpy(found[COPIES]))
        return replace(
            table,
            columns=tuple(
                columns[own.name] if own.name in cuts and own.kind else own for own in table.columns
            ),
        )

    def _stratum(self) -> nw.Expr:
        """As text, which every engine can look up."""
        label = nw.col(raw(self._target))
        return label.is_null().cast(nw.String) if self.task == "regression" else label.cast(nw.String)

    def _count_classes(self) -> pa.Table:
        def plan(frame: Any) -> Any:
            return with_weight(frame, bool(self.weight)).with_columns(stratum=self._stratum())

        sums = weight_sums(bool(self.weight))
        found = self.source.groups(
            "counting the classes", plan, ["stratum"], sums, 10 * MAX_CLASSES, self._wanted
        )
        if found is None and self.task is None:  # the first rows had hidden that these are amounts
            self.task = "regression"
            return self._count_classes()
        if found is None:
            raise RulesError(
                f"The target has over {MAX_CLASSES:,} values. Use regression, or merge them into classes."
            )
        check_weights(found)
        return found

    def _sample(self, classes: pa.Table) -> tuple[pa.Table, Floats]:
        """A row's chance goes by its class and its weight, and its new weight makes up for that chance."""
        strata, copies = classes["stratum"].to_pylist(), to_numpy(classes[COPIES]).astype(np.float64)
        has_label = np.array(
            [own != "true" if self.task == "regression" else own is not None for own in strata]
        )
        if not has_label.any():
            raise RulesError("No row has a label: the target y is all missing or NaN.")
        if not has_label.all():
            self._notes.append(f"Left out {count(int(copies[~has_label].sum()), 'row')} with no label.")
        aim = max(self._budget - SPARE_DEVIATIONS * math.sqrt(self._budget), self._budget / 2)
        rates = class_rates(copies * has_label, aim)
        if self.weight:  # a class that is kept whole keeps its lightest rows too
            rates = np.where(rates < 1, rates * copies / to_numpy(classes[WEIGHT]), math.inf)
        by_stratum = {
            own: rate
            for own, rate, labelled in zip(strata, rates.tolist(), has_label, strict=True)
            if labelled
        }
        chance = self._stratum().replace_strict(by_stratum, default=nw.lit(0.0), return_dtype=nw.Float64)
        weight = nw.col(WEIGHT) if self.weight else nw.lit(1.0)

        def plan(frame: Any) -> Any:
            drawn = frame.with_columns(chance=chance * weight).filter(nw.col(DRAW) < nw.col("chance"))
            if self.weight:
                drawn = drawn.filter(weight > 0)
            return drawn.select(*self._keys, stands_for=weight / nw.col("chance").clip(upper_bound=1.0))

        sample = self.source.rows("drawing a sample", plan, self._budget, self._wanted, self.seed)
        return sample, to_numpy(sample["stands_for"])

    def _cuts(self, table: TrainingTable) -> dict[str, Floats]:
        """The top of each bin of the columns with many numbers, if binned rows repeat enough to fit."""
        if (
            table.amounts is not None
            or getattr(self.settings, "keep", None)
            or getattr(self.settings, "special", None)
        ):
            return {}
        cuts, step = {}, 1 + len(table.labels) // HEAD_ROWS
        binned = [table.labels[::step], *([] if table.groups is None else [table.groups[::step]])]
        for column in (column for column in table.columns if column.kind):
            cells = table.cells[column.name]
            some = cells[::step] if isinstance(cells, np.ndarray) else cells.codes[::step]
            if column.kind == "number" and len(np.unique(some)) > MAX_CUTS:
                ordered = sorted_sample(np.asarray(cells, np.float64))
                cuts[column.name] = np.append(choose_cuts(ordered, ENGINE_CUTS), ordered[-1])
                some = cuts[column.name].searchsorted(some)
            binned.append(some)
        return cuts if cuts and self._may_fit(binned) else {}

    def _may_fit(self, columns: Iterable[Raw]) -> bool:
        """Whether all the distinct rows would, to judge by how often some rows repeat."""
        digits = [
            (found.codes.astype(np.intp) + 1, len(found.values) + 1) for found in map(distinct, columns)
        ]
        return expected_distinct(np.bincount(number_rows(digits)[1])) < self._budget

    def _table(self, rows: pa.Table, weights: Floats | None = None, copies: Any = None) -> TrainingTable:
        weighted_here = weights is not None
        table = training_table(
            self.source.named(rows),
            self.y,
            sample_weight=weights if weighted_here else self.weight,
            groups=self.groups,
            categorical=self.settings.categorical,
            ignore=sorted(self._ignored | (self._roles if weighted_here else set())),
            threads=self.threads,
            task=self.task,
            copies=copies,
        )
        columns = tuple(column for column in table.columns if column.name != self.weight)
        return replace(table, columns=columns, notes=(*self._notes, *table.notes))
