"""What is known of how a file was written, carried in an Arrow table's metadata."""

import json
from typing import NamedTuple

import pyarrow as pa

from rapidrules.errors import RulesError
from rapidrules.rules.table import Convention

_HISTORY, _DATE_ORDER = b"rapidrules.history", b"rapidrules.date_order"
_DATE_ORDERS: dict[str, Convention] = {"dmy": "day first", "mdy": "month first"}


class History(NamedTuple):
    """How a column was written before `read_table` gave it a type."""

    convention: Convention | None = None
    cleaned: tuple[str, ...] = ()

    def as_metadata(self) -> dict[bytes, str] | None:
        return {_HISTORY: json.dumps(self)} if any(self) else None

    @classmethod
    def of(cls, field: pa.Field) -> "History":
        if _HISTORY not in (field.metadata or {}):
            return cls()
        convention, cleaned = json.loads(field.metadata[_HISTORY])
        return cls(convention, tuple(cleaned))


def with_date_order(table: pa.Table, order: str | None) -> pa.Table:
    if order is not None and order not in _DATE_ORDERS:
        raise RulesError(f"date_order must be 'dmy' or 'mdy', not {order!r}.")
    return table if order is None else table.replace_schema_metadata({_DATE_ORDER: order})


def given_date_order(schema: pa.Schema) -> Convention | None:
    return _DATE_ORDERS.get((schema.metadata or {}).get(_DATE_ORDER, b"").decode())
