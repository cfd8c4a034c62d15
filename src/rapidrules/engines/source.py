"""A table that is not in memory, and the passes that are made over it."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import DRAW, DUCKDB, Adapter, adapter_for, raw
from rapidrules.engines.cells import TEXT_TYPES, Wanted, read_cells, with_cells
from rapidrules.files.file_sets import FileSet
from rapidrules.files.streaming import Conventions
from rapidrules.run import silent
from rapidrules.tables.buffers import Arrow, from_numpy, to_numpy
from rapidrules.tables.frames import Frame, as_frame, check_names
from rapidrules.tables.history import with_date_order
from rapidrules.tables.oddities import Findings
from rapidrules.tables.spreadsheets import check_not_swapped

COPIES = "copies"
_STREAM = 0x72756C65

Plan = Callable[[Any], Any]
"""From one lazy narwhals frame to another."""


class Source:
    """An engine's table is one part. Text files come in many, which our own reader gives to DuckDB."""

    def __init__(self, table: Any) -> None:
        self._table, self._n_passes = table, 0
        self._progress = table.progress if isinstance(table, FileSet) else silent
        self._adapter = adapter_for(table)
        self.names = tuple(self._adapter.names(table) if self._adapter else table.names)
        check_names(self.names)
        self.findings = Findings()
        """What was odd in the cells that our own readers saw."""

    @property
    def is_engine(self) -> bool:
        return self._adapter is not None or self._table.is_parquet

    @property
    def header(self) -> Frame:
        """With no rows, to look names up in."""
        return Frame(self.names, 0, lambda position: np.empty(0))

    @cached_property
    def is_text(self) -> list[bool]:
        """For each column."""
        if self._adapter:
            table = self._adapter.renamed(self._table, list(map(raw, range(len(self.names)))))
            return [of in TEXT_TYPES for of in nw.from_native(table).collect_schema().dtypes()]
        return self._table.parquet.is_text if self._table.is_parquet else [True] * len(self.names)

    @property
    def is_all_text(self) -> bool:
        """Then the table has no types of its own, and labels such as 0 and 1 are numbers."""
        return all(self.is_text)

    def named(self, table: pa.Table) -> pa.Table:
        """Collected rows under the table's own names. A column that was not collected is a blank."""
        present = set(table.column_names)
        blank = pa.nulls(len(table)) if self.is_all_text else from_numpy(np.zeros(len(table), np.int8))
        columns = [table[raw(place)] if raw(place) in present else blank for place in range(len(self.names))]
        found = pa.Table.from_arrays(columns, names=self.names)
        if self._adapter is None and self._table.is_parquet:
            found = self._table.parquet.as_declared(found)
        order = self._table.options.date_order if isinstance(self._table, FileSet) else None
        return with_date_order(found, order)

    def rows(
        self, stage: str | None, plan: Plan, limit: int, wanted: Wanted | None = None, seed: int | None = None
    ) -> pa.Table:
        """The first `limit` rows of the plan. With a `seed` it has the column `DRAW` to sample by."""
        found, n_rows = [], 0
        with closing(self._parts(stage, lambda frame: plan(frame).head(limit), wanted or {}, seed)) as parts:
            for part in parts:
                found.append(part)
                if (n_rows := n_rows + part.num_rows) >= limit:
                    break
        return pa.concat_tables(found).slice(0, limit)

    def some_values(self, stage: str, position: int, limit: int) -> pa.Table:
        """Up to `limit` of a column's values that are not null, drawn evenly from all the rows."""

        def plan(frame: Any) -> Any:
            return frame.select(raw(position), DRAW).drop_nulls().sort(DRAW, descending=True).head(limit)

        found: list[pa.Table] = []
        for part in self._parts(stage, plan, {}, seed=0):
            both = pa.concat_tables([*found, part])
            found = [both.take(from_numpy(np.argsort(to_numpy(both[DRAW]))[-limit:]))]
        return found[0]

    def groups(
        self, stage: str, plan: Plan, keys: Sequence[str], sums: Sequence[str], limit: int, wanted: Wanted
    ) -> pa.Table | None:
        """Each combination of `keys` in the plan, with its `COPIES` and `sums`. None at `limit`.

        A plan that has already merged rows names its own `COPIES` among the `sums`.
        """

        def grouped(frame: Any) -> Any:
            copies = nw.col(COPIES).sum() if COPIES in sums else nw.len()
            totals = (nw.col(name).sum() for name in sums if name != COPIES)
            groups = plan(frame).group_by(*keys).agg(copies.alias(COPIES), *totals)
            return groups.with_columns(nw.col(COPIES).cast(nw.Int64)).head(limit)

        found: list[pa.Table] = []
        with closing(self._parts(stage, grouped, wanted, None)) as parts:
            for part in parts:
                found.append(part)
                if sum(own.num_rows for own in found[1:]) >= found[0].num_rows:
                    found = [_merged(found, keys)]
                if found[0].num_rows >= limit:
                    return None
        merged = _merged(found, keys)
        return merged if merged.num_rows < limit else None

    def _parts(
        self, stage: str | None, plan: Plan, wanted: Wanted, seed: int | None
    ) -> Generator[pa.Table, None, None]:
        if stage is not None:
            self._n_passes += 1
            self._progress(f"Pass {self._n_passes} over the data: {stage}", 0, 0)
        if self._adapter:
            yield self._run(self._table, self._adapter, plan, wanted, seed)
        elif self._table.is_parquet:
            from rapidrules.files.database import interruptibly

            with self._table.relation() as relation:
                found = interruptibly(lambda: self._run(relation, DUCKDB, plan, wanted, seed))
            yield found
        else:
            yield from self._run_on_batches(plan, wanted, seed)

    def _run(self, table: Any, adapter: Adapter, plan: Plan, wanted: Wanted, seed: int | None) -> pa.Table:
        table = adapter.renamed(table, [raw(position) for position in range(len(self.names))])
        table = table if seed is None else adapter.with_draws(table, seed)
        return adapter.collect(plan(with_cells(table, adapter, wanted, self.findings)).to_native())

    def _run_on_batches(
        self, plan: Plan, wanted: Wanted, seed: int | None
    ) -> Generator[pa.Table, None, None]:
        from rapidrules.files.database import connected

        # A stream of its own, since simulated data is often drawn with the same seed.
        rng, conventions = np.random.default_rng([seed or 0, _STREAM]), Conventions()
        for batch in self._table.batches():
            frame, columns = as_frame(batch), {raw(place): own for place, own in enumerate(batch.columns)}
            for name, typed in wanted.items():
                given = frame.column(typed.position)
                settled = typed._replace(column=conventions.settled(typed.column, given, frame))
                columns[name], oddities = read_cells(given, settled, frame)
                check_not_swapped(oddities, typed.column, partial(_n_present, columns[name]))
                self.findings.add(typed.column, oddities)
            if seed is not None:
                columns[DRAW] = from_numpy(rng.random(batch.num_rows))
            with connected() as connection:
                found = DUCKDB.collect(
                    plan(nw.from_native(connection.from_arrow(pa.table(columns)))).to_native()
                )
            yield found


def _n_present(cells: Arrow) -> int:
    return len(cells) - cells.null_count


def _merged(parts: Sequence[pa.Table], keys: Sequence[str]) -> pa.Table:
    if len(parts) == 1:
        return parts[0]
    sums = [name for name in parts[0].column_names if name not in keys]
    merged = pa.concat_tables(parts).group_by(list(keys)).aggregate([(name, "sum") for name in sums])
    return merged.rename_columns({f"{name}_sum": name for name in sums}).select(parts[0].column_names)
