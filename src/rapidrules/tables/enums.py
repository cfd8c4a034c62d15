"""Whether a Polars `Enum` or a DuckDB `ENUM` is a scale: the type has an order, meant or not."""

import pyarrow as pa

from rapidrules.tables.buffers import Arrow, chunks

MOST_LEVELS = 30  # longer than the scales that people write out, such as credit ratings


def from_enum(cells: Arrow) -> Arrow:
    """Ordered only if somebody chose the order: an alphabetical or long list is only an encoding."""
    levels = chunks(cells)[0].dictionary[: MOST_LEVELS + 1].to_pylist()
    is_scale = len(levels) <= MOST_LEVELS and levels not in (sorted(levels), sorted(levels, key=str.casefold))
    return cells.cast(pa.dictionary(cells.type.index_type, cells.type.value_type, ordered=is_scale))


def from_field(cells: Arrow, field: pa.Field) -> Arrow:
    """In Arrow and Parquet, only a mark that Polars leaves tells its `Enum` from a declared order."""
    is_enum = any(key.startswith(b"_PL_ENUM") for key in field.metadata or ())
    return from_enum(cells) if is_enum and pa.types.is_dictionary(cells.type) else cells
