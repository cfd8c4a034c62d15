"""A lazy table with a model's decisions as more columns, still lazy."""

from typing import Any

import narwhals as nw

from rapidrules.engines.adapters import Adapter, raw
from rapidrules.engines.cells import with_cells
from rapidrules.engines.expressions import Tests, by_rule
from rapidrules.engines.source import Source
from rapidrules.engines.units import check_units
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import outputs_by_rule
from rapidrules.rules.table import free_names


def apply_lazily(model: Model, table: Any, adapter: Adapter) -> Any:
    source, outputs = Source(table), outputs_by_rule(model)
    tests, given = Tests.of(model, source.header), [raw(place) for place in range(len(source.names))]
    check_units(tests, source)
    frame = with_cells(adapter.renamed(table, given), adapter, tests.wanted, source.findings)
    source.findings.warn()
    added = {name: by_rule(nw.col("deciding"), values) for name, values in outputs.items()}
    frame = frame.with_columns(deciding=tests.deciding()).select(*given, **added)
    return adapter.renamed(frame.to_native(), [*source.names, *free_names(outputs, source.names)])
