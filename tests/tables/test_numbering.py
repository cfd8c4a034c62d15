import numpy as np
import pyarrow as pa
import pytest

from rapidrules.tables import numbering
from rapidrules.tables.buffers import text_buffers
from rapidrules.tables.distinct import KERNEL_ROWS, distinct_for_fit
from rapidrules.tables.text import read_text

# Every size round a word's and two words', and texts that differ in one byte at each place.
TEXTS = [
    *("a" * size for size in range(35)),
    *(
        "a" * place + "b" + "a" * (size - place - 1)
        for size in (7, 8, 9, 16, 17, 25)
        for place in range(size)
    ),
    *("\0", "\0\0", "a\0", "é", "日本語のテキスト"),
]


def drawn(texts, n_rows=3 * KERNEL_ROWS):
    return [texts[place] for place in np.random.default_rng(0).integers(len(texts), size=n_rows)]


def check(column):
    cells, found = column.to_pylist(), distinct_for_fit(column)
    values = found.values.to_pylist()
    assert values == [cell for cell in dict.fromkeys(cells) if cell is not None]
    assert [None if code < 0 else values[code] for code in found.codes] == cells


@pytest.mark.parametrize("of", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("missing", [[], [None] * 20])
def test_texts_are_numbered_in_order_of_first_appearance(of, missing):
    column = pa.array(drawn(TEXTS + missing, 4 * KERNEL_ROWS), of)
    check(column)
    check(column[13:-5])
    check(pa.chunked_array([column[:3], column[:0], column[3:4001], column[4001:]]))


def test_the_kernel_itself_knows_a_text_at_the_end_of_the_buffer():
    codes = np.empty(6, np.int32)
    buffers = text_buffers(pa.array(["ab", "a long text", "c", "ab", "", "c"]))
    firsts = numbering.number_texts(*buffers, np.empty(0, bool), codes)
    assert (codes.tolist(), firsts.tolist()) == ([0, 1, 2, 0, 3, 2], [0, 1, 2, 4])


@pytest.mark.parametrize(
    "texts",
    [
        [f"t{number}" for number in range(numbering.MOST_TEXTS + 1)],
        [f"the same head {number:04} the same tail" for number in range(KERNEL_ROWS)],
        [None] * KERNEL_ROWS,
        [""] * KERNEL_ROWS,
    ],
    ids=["too many", "one slot", "all missing", "all empty"],
)
def test_awkward_columns_are_numbered_too(texts):
    check(pa.array(texts, pa.string()))


@pytest.mark.parametrize("first", ["nan", "NaN", "-Infinity", "inf", None, "?"])
def test_numbers_may_start_with_a_word_for_missing_or_infinite(first):
    reading = read_text(pa.array([first] * 300 + ["1.5", "2"], pa.string()), "x")
    assert (reading.kind, reading.cells[-2:].tolist()) == ("number", [1.5, 2])
