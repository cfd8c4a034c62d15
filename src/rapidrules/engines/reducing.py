"""A lazy table as rows that fit in memory: all of them, its distinct rows with weights, or a sample."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import raw
from rapidrules.engines.binning import bin_tops, may_fit
from rapidrules.engines.cells import Typed, typed_name
from rapidrules.engines.drawing import count_strata, draw_every, draw_sample
from rapidrules.engines.expressions import cut_at
from rapidrules.engines.free_text import after_counts, after_first_rows, after_sample
from rapidrules.engines.missed import missed_rows
from rapidrules.engines.roles import HEAD_ROWS, Roles, with_task
from rapidrules.engines.source import COPIES, Source
from rapidrules.engines.tallying import Recounter
from rapidrules.engines.weights import WEIGHT, check_weights, weight_cells, weight_sums, with_weight
from rapidrules.formats.grammar import Script
from rapidrules.rules.arrays import Floats
from rapidrules.rules.recounting import Whole
from rapidrules.rules.sampling import row_budget
from rapidrules.rules.table import Label, TrainingTable
from rapidrules.settings import Settings
from rapidrules.tables.buffers import from_codes, from_numpy, to_numpy
from rapidrules.tables.frames import as_column, as_frame
from rapidrules.tables.messages import count
from rapidrules.tables.results import to_arrow
from rapidrules.tables.scoring import read_labels
from rapidrules.tables.training import training_table


def reduce_table(
    source: Source, roles: Roles, settings: Settings, seed: int, threads: int, script: Script | None
) -> tuple[TrainingTable, Whole | None]:
    """The rows to search and, if they are binned or sampled, what they stand for.

    They have each value that the user's `script` names, if the table has it.
    """
    budget = row_budget(settings.row_budget, len({*roles.keys, roles.weight} - {None}))
    reader = _Reader(source, roles, budget, threads)
    head = reader.first_rows(min(HEAD_ROWS, budget))
    if len(head) < min(HEAD_ROWS, budget):
        return reader.table(head), None

    first = as_frame(source.named(head))
    roles, in_doubt = after_first_rows(with_task(roles, first), first)
    reader = replace(reader, roles=roles)
    # Rows are grouped at most once, which holds a fit to four passes.
    grouped = not in_doubt and may_fit(map(first.column, roles.keys), budget)
    if grouped and (table := reader.distinct_rows()):
        return table, None

    strata = count_strata(source, roles)
    if strata.n_rows + strata.n_unlabelled <= budget:
        return replace(reader, roles=strata.roles).whole_table(), None

    rows, weights = draw_sample(source, strata, budget, seed)
    some = as_frame(source.named(rows.take(from_numpy(np.arange(0, len(rows), 1 + len(rows) // HEAD_ROWS)))))
    reader = replace(reader, roles=after_sample(strata.roles, some, strata.n_rows))
    regrouped = not grouped and may_fit(map(some.column, reader.roles.keys), budget)
    if regrouped and (table := reader.distinct_rows()):
        return table, None

    sample = reader.table(rows, weights)
    if script:
        tests, wanted = missed_rows(script, sample, rows, source)
        if tests:
            more, theirs = draw_every(source, strata, budget, tests, wanted)
            sample = reader.table(pa.concat_tables([rows, more]), np.concatenate([weights, theirs]))
    elif sample.classes and not (grouped or regrouped or getattr(settings, "special", None)):
        tops = bin_tops(sample, budget)
        if tops and (binned := reader.binned_rows(tops, sample)):
            return binned, Whole("bins", strata.n_rows, reader.recounter(), tops)
    notes = [f"Left out {count(strata.n_unlabelled, 'row')} with no label."] if strata.n_unlabelled else []
    notes += [own if own in reader.roles.notes else f"In a sample of the rows: {own}" for own in sample.notes]
    return replace(sample, notes=tuple(notes)), Whole("sample", strata.n_rows, reader.recounter())


@dataclass(frozen=True)
class _Reader:
    source: Source
    roles: Roles
    budget: int
    threads: int

    def first_rows(self, limit: int) -> pa.Table:
        return self.source.rows(None, self._used_columns, limit)

    def whole_table(self) -> TrainingTable:
        """Rows of no weight were not counted, so they must not take up the budget."""

        def plan(frame: Any) -> Any:
            return self._used_columns(with_weight(frame, self._is_weighted))

        wanted = weight_cells(self.source, self.roles.weight)
        return self.table(self.source.rows("reading the rows", plan, self.budget, wanted))

    def distinct_rows(self) -> TrainingTable | None:
        """None if they don't fit after all."""
        found = self._grouped({}, {})
        return None if found is None else self._counted_table(found)

    def binned_rows(self, tops: Mapping[str, Floats], sample: TrainingTable) -> TrainingTable | None:
        """The distinct rows once each number is its bin's top, read the way that the sample was."""
        columns = {column.name: column for column in sample.columns if column.name in tops}
        cells, binned = {}, {}
        for name, own in tops.items():
            position = self.source.header.positions[name]
            cells[typed_name(position)] = Typed(position, columns[name])
            binned[raw(position)] = cut_at(nw.col(typed_name(position)), own[:-1].tolist(), own.tolist())
        found = self._grouped(cells, binned)
        if found is not None and not isinstance(sample.classes[0], str):
            found = _with_classes(found, raw(self.roles.target), sample.classes)
        if found is None:
            return None
        table = self._counted_table(found)
        described = (columns.get(own.name, own) if own.kind else own for own in table.columns)
        return replace(table, columns=tuple(described))

    def table(self, rows: pa.Table, weights: Floats | None = None, copies: Any = None) -> TrainingTable:
        """Without `weights`, the rows have their own column of them, if any."""
        roles, weight = self.roles, self._name(self.roles.weight)
        table = training_table(
            self.source.named(rows),
            self._name(roles.target),
            sample_weight=weight if weights is None else weights,
            groups=self._name(roles.groups),
            categorical=roles.coded,
            ignore=set(range(len(self.source.names))) - set(roles.features),
            threads=self.threads,
            task=roles.task,
            copies=copies,
        )
        columns = tuple(column for column in table.columns if column.name != weight)
        return replace(table, columns=columns, notes=(*roles.notes, *table.notes))

    def recounter(self) -> Recounter:
        y = self.source.names[self.roles.target]
        return Recounter(self.source, y, self._name(self.roles.weight), self.budget)

    @property
    def _is_weighted(self) -> bool:
        return self.roles.weight is not None

    def _name(self, position: int | None) -> str | None:
        return None if position is None else self.source.names[position]

    def _used_columns(self, frame: Any) -> Any:
        used = dict.fromkeys([*self.roles.keys, self.roles.weight])
        return frame.select(raw(position) for position in used if position is not None)

    def _grouped(self, cells: Mapping[str, Typed], binned: Mapping[str, nw.Expr]) -> pa.Table | None:
        def plan(frame: Any) -> Any:
            return with_weight(frame.with_columns(**binned) if binned else frame, self._is_weighted)

        keys, sums = list(map(raw, self.roles.keys)), weight_sums(self._is_weighted)
        wanted = {**weight_cells(self.source, self.roles.weight), **cells}
        return self.source.groups("counting the distinct rows", plan, keys, sums, self.budget, wanted)

    def _counted_table(self, groups: pa.Table) -> TrainingTable:
        check_weights(groups)
        weights = to_numpy(groups[WEIGHT if self._is_weighted else COPIES]).astype(np.float64)
        copies = to_numpy(groups[COPIES])
        roles = after_counts(self.roles, as_frame(self.source.named(groups)), copies)
        return replace(self, roles=roles).table(groups, weights, copies)


def _with_classes(rows: pa.Table, name: str, classes: tuple[Label, ...]) -> pa.Table | None:
    """Beside binned numbers, a file's 0 and 1 would stay text. None if the sample has missed a class."""
    labels = read_labels(as_column(rows[name], "the target"), classes, in_table=True)
    if (labels == len(classes)).any():
        return None
    values = to_arrow(list(classes)).take(from_codes(labels))
    return rows.set_column(rows.column_names.index(name), name, values)
