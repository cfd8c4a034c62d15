"""A table that is not in memory, and the passes that are made over it."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from rapidrules.engines.adapters import DRAW, DUCKDB, Adapter, adapter_for, raw
from rapidrules.engines.cells import Wanted, cells_to_arrow, with_cells
from rapidrules.files.file_sets import FileSet
from rapidrules.files.streaming import Conventions
from rapidrules.run import silent
from rapidrules.tables.buffers import from_numpy
from rapidrules.tables.frames import Frame, as_frame, check_names, with_date_order
from rapidrules.tables.scoring import Findings, read_column

COPIES = "copies"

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
        """What was odd in the cells of text files."""

    @property
    def is_engine(self) -> bool:
        return self._adapter is not None or self._table.is_parquet

    @property
    def header(self) -> Frame:
        """With no rows, to look names up in."""
        return Frame(self.names, 0, lambda position: np.empty(0))

    def named(self, table: pa.Table) -> pa.Table:
        """Collected rows under the table's own names. A column that was not collected is null."""
        present = set(table.column_names)
        columns = [
            table.column(raw(place)) if raw(place) in present else pa.nulls(table.num_rows)
            for place in range(len(self.names))
        ]
        order = self._table.options.date_order if isinstance(self._table, FileSet) else None
        return with_date_order(pa.Table.from_arrays(columns, names=self.names), order)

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

    def groups(
        self, stage: str, plan: Plan, keys: Sequence[str], sums: Sequence[str], limit: int, wanted: Wanted
    ) -> pa.Table | None:
        """Each combination of `keys` in the plan, with its `COPIES` and `sums`. None at `limit`."""

        def grouped(frame: Any) -> Any:
            totals = (nw.len().cast(nw.Int64).alias(COPIES), *(nw.col(name).sum() for name in sums))
            return plan(frame).group_by(*keys).agg(*totals).head(limit)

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
            with self._table.relation() as relation:
                found = self._run(relation, DUCKDB, plan, wanted, seed)
            yield found
        else:
            yield from self._run_on_batches(plan, wanted, seed)

    def _run(self, table: Any, adapter: Adapter, plan: Plan, wanted: Wanted, seed: int | None) -> pa.Table:
        table = adapter.renamed(table, [raw(position) for position in range(len(self.names))])
        table = table if seed is None else adapter.with_draws(table, seed)
        return adapter.collect(plan(with_cells(table, adapter, wanted)).to_native())

    def _run_on_batches(
        self, plan: Plan, wanted: Wanted, seed: int | None
    ) -> Generator[pa.Table, None, None]:
        from rapidrules.files.database import connected

        rng, conventions = np.random.default_rng(seed), Conventions()
        for batch in self._table.batches():
            frame, columns = as_frame(batch), {raw(place): own for place, own in enumerate(batch.columns)}
            for name, (position, column) in wanted.items():
                given = frame.column(position)
                cells, oddities = read_column(given, conventions.settled(column, given, frame), frame)
                self.findings.add(column, oddities)
                columns[name] = cells_to_arrow(cells)
            if seed is not None:
                columns[DRAW] = from_numpy(rng.random(batch.num_rows))
            with connected() as connection:
                found = DUCKDB.collect(
                    plan(nw.from_native(connection.from_arrow(pa.table(columns)))).to_native()
                )
            yield found


def _merged(parts: Sequence[pa.Table], keys: Sequence[str]) -> pa.Table:
    if len(parts) == 1:
        return parts[0]
    sums = [name for name in parts[0].column_names if name not in keys]
    merged = pa.concat_tables(parts).group_by(list(keys)).aggregate([(name, "sum") for name in sums])
    return merged.rename_columns({f"{name}_sum": name for name in sums}).select(parts[0].column_names)
