"""Any frame or matrix, as named columns that are converted on demand."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rapidrules.errors import RulesError, some
from rapidrules.rules.table import Convention
from rapidrules.tables.buffers import Arrow, chunks, is_text
from rapidrules.tables.distinct import is_declared
from rapidrules.tables.enums import from_enum, from_field
from rapidrules.tables.history import History, given_date_order
from rapidrules.tables.messages import no_such_column
from rapidrules.tables.raw import Raw, is_pandas, raw_from_arrow, raw_from_numpy, raw_from_pandas

MAX_COLUMNS = 50_000
THREADED_ROWS = 45_000  # below this, a column's work is mostly Python's, and threads only contend


@dataclass(frozen=True)
class Frame:
    names: tuple[str, ...]
    n_rows: int
    column: Callable[[int], Raw]
    """Converts on demand, so a column that nobody asks for costs nothing."""
    named: bool = True
    history: Callable[[int], History] = lambda position: History()
    date_order: Convention | None = None
    """What the user said of a file's dates."""

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def position(self, name: str, purpose: str) -> int:
        """An accent may be encoded either way."""
        for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
            if spelling in self.positions:
                return self.positions[spelling]
        raise no_such_column(name, self.names, purpose)

    def vector(self, given: Any, role: str) -> Raw:
        """One value for each row, from a column's name or from anything like an array."""
        if isinstance(given, str):
            return self.column(self.position(given, f"to use as {role}"))
        column = as_column(given, role)
        if len(column) != self.n_rows:
            raise RulesError(
                f"Found inconsistent numbers of samples: the table has {self.n_rows:,} rows, "
                f"but {role} has {len(column):,}."
            )
        return column

    def is_all_text(self) -> bool:
        return all(
            is_text(column) or _is_all_null(column) or _is_text_dictionary(column)
            for column in map(self.column, range(len(self.names)))
        )

    def threads(self, allowed: int) -> int:
        return allowed if self.n_rows >= THREADED_ROWS else 1


def _is_all_null(column: Raw) -> bool:
    return not isinstance(column, np.ndarray) and column.null_count == len(column)


def _is_text_dictionary(column: Raw) -> bool:
    return is_declared(column) and is_text(chunks(column)[0].dictionary)


def positional_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(width))


def check_names(names: Sequence[str]) -> None:
    if len(names) > MAX_COLUMNS:
        raise RulesError(
            f"The table has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check that rows and columns are not swapped, or keep fewer."
        )
    if len(set(names)) < len(names):
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise RulesError(f"More than one column is named {some(repeated)}. Give each its own name.")


def as_frame(X: Any) -> Frame:
    frame = _open(X)
    check_names(frame.names)
    return frame


def _open(X: Any) -> Frame:
    if isinstance(X, Frame):
        return X
    if isinstance(X, pa.Table | pa.RecordBatch):
        return Frame(
            tuple(X.schema.names),
            X.num_rows,
            lambda at: from_field(raw_from_arrow(X.column(at)), X.schema.field(at)),
            history=lambda at: History.of(X.schema.field(at)),
            date_order=given_date_order(X.schema),
        )
    if is_pandas(X, "DataFrame"):
        return Frame(
            tuple(map(str, X.columns.tolist())), len(X), lambda at: raw_from_pandas(X.iloc(axis=1)[at])
        )
    if isinstance(X, np.ndarray) and X.dtype.names:
        return _from_mapping({name: X[name] for name in X.dtype.names})
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        return _from_mapping({name: [row.get(name) for row in X] for name in dict.fromkeys(chain(*X))})
    if isinstance(X, np.ndarray | list | tuple):
        return _from_matrix(X)
    if type(X).__module__.startswith("scipy.sparse"):
        raise RulesError("A sparse matrix is not supported. Convert it with X.toarray().")
    if isinstance(X, Mapping):
        return _from_mapping(X)

    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return _from_matrix(X)
    schema = frame.collect_schema()  # first, since DuckDB's ENUM comes to Arrow as any dictionary
    rows, names = frame.collect() if isinstance(frame, nw.LazyFrame) else frame, tuple(schema)

    def column(at: int) -> Arrow:
        cells = raw_from_arrow(rows.get_column(names[at]).to_arrow())
        return from_enum(cells) if schema[names[at]] == nw.Enum else cells

    return Frame(names, len(rows), column)


def _from_mapping(X: Mapping[Any, Any]) -> Frame:
    if not any(hasattr(values, "__len__") and not isinstance(values, str) for values in X.values()):
        X = {name: [value] for name, value in X.items()}  # one row
    columns = [as_column(values, f"column {name!r}") for name, values in X.items()]
    if len({len(column) for column in columns}) > 1:
        raise RulesError("The columns have different lengths. Give each one value for every row.")
    return Frame(tuple(map(str, X)), len(columns[0]) if columns else 0, columns.__getitem__)


def _as_array(given: Any) -> NDArray[Any]:
    # As objects, a list's numbers don't turn into text, nor its booleans into numbers.
    if isinstance(given, list | tuple):
        return np.array(given, dtype=object)
    return given if isinstance(given, np.ma.MaskedArray) else np.asarray(given)


def _from_matrix(X: Any) -> Frame:
    matrix = _as_array(X)
    if matrix.ndim == 0:
        raise RulesError(f"Expected a table, got {type(X).__name__}. To read a file, use read_table(path).")
    if matrix.ndim != 2:
        raise RulesError(
            f"Expected a table with rows of equal length, got an array of shape {matrix.shape}. Reshape your "
            "data with array.reshape(-1, 1) if it is one column, or array.reshape(1, -1) if it is one row."
        )
    n_rows, width = matrix.shape
    return Frame(positional_names(width), n_rows, lambda at: raw_from_numpy(matrix[:, at]), named=False)


def as_column(given: Any, role: str) -> Raw:
    """A series, an array, a list, or a table of one column."""
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return raw_from_arrow(given)
    if is_pandas(given, "Series", "Index", "Categorical"):
        return raw_from_pandas(given)
    if hasattr(given, "columns"):
        frame = as_frame(given)
        if len(frame.names) != 1:
            raise RulesError(f"{role} should be a 1d array, got {len(frame.names)} columns.")
        return frame.column(0)
    if hasattr(given, "to_arrow"):
        return raw_from_arrow(given.to_arrow())
    array = _as_array(given)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise RulesError(f"{role} should be a 1d array, got one of shape {array.shape}.")
    return raw_from_numpy(array.reshape(-1))
