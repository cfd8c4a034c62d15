"""Standard CSV cut into cells of text by Arrow: all of them, or only some columns of plain rows."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

BLOCK_BYTES = 4 << 20
BLOCK_BYTES_PER_COLUMN = 8 << 10  # wide rows need larger blocks, or each column comes in tiny pieces
LARGEST_BLOCK = 1 << 30
COUNTED_BYTES = 1 << 18  # stay in the cache while they are compared


def split_cells(
    body: memoryview,
    width: int,
    separator: str,
    *,
    only: Sequence[int] = (),
    multiline: bool = False,
    if_ragged: Callable[[Any], str] | None = None,
) -> pa.Table:
    """Columns are named by their positions. `multiline` allows a line break in a quoted cell."""
    keys = [str(position) for position in range(width)]
    # In a single column an empty line may be a row, so tidying must see it, and "" is one for certain.
    several = width > 1
    block = min(max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * width), LARGEST_BLOCK)
    # On the main thread Arrow puts in its own signal handler, which loses a Ctrl-C that comes as a read ends.
    with ThreadPoolExecutor(1) as other_thread:
        return other_thread.submit(
            pyarrow.csv.read_csv,
            pa.BufferReader(pa.py_buffer(body)),
            pyarrow.csv.ReadOptions(column_names=keys, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=multiline,
                ignore_empty_lines=several,
                invalid_row_handler=if_ragged,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                include_columns=[keys[position] for position in only],
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=several,
            ),
        ).result()


def split_some(
    body: memoryview, width: int, separator: str, only: Sequence[int], quoted: bool
) -> pa.Table | None:
    """None if a row is ragged, or if another column may hide bad bytes or a quote that swallows lines."""
    try:
        table = split_cells(body, width, separator, only=only, multiline=quoted)
        bounds = pa.py_buffer(np.array([0, len(body)], np.int64))
        pa.Array.from_buffers(pa.large_string(), 1, [None, bounds, pa.py_buffer(body)]).validate(full=True)
    except pa.ArrowInvalid:
        return None
    return None if quoted and table.num_rows != _count_lines(body) else table


def _count_lines(body: memoryview) -> int:
    """With any mixture of line ends."""
    data, n_ends = np.frombuffer(body, np.uint8), 0
    for start in range(0, len(data), COUNTED_BYTES):
        part = data[start : start + COUNTED_BYTES + 1]
        feeds = part[1:] == ord("\n")
        n_ends += int(np.count_nonzero(feeds) + np.count_nonzero((part[:-1] == ord("\r")) > feeds))
    # The loop sees no feed in the first byte, and no return in the last.
    return n_ends + (body[0] == ord("\n")) + (body[-1] != ord("\n"))
