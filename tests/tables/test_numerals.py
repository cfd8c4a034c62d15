import numpy as np
import pyarrow as pa
import pytest

from rapidrules.tables.numerals import SAMPLE_ROWS, cast_plain, parse_numerals

POINT, COMMA = "decimal point", "decimal comma"


@pytest.mark.parametrize(
    ("values", "trained", "numbers", "convention"),
    [
        (["1.5", "2"], None, [1.5, 2], POINT),
        (["1,5", "1.200"], None, [1.5, 1200], COMMA),
        (["1,5"], POINT, [1.5], COMMA),
        (["1.5", "1.234"], COMMA, [1.5, 1.234], POINT),
        (["1", "2"], COMMA, [1, 2], None),
        (["1.234"], None, [1.234], None),
        (["1,200"], POINT, [1200], None),
        (["1,200"], COMMA, [1.2], None),
        (["$1,234"], None, [1234], POINT),
        (["-£1,234"], None, [-1234], POINT),
        (["1,200", "950"], None, [1200, 950], POINT),
        (["\uff11\uff12\uff0e\uff15", "3"], None, [12.5, 3], POINT),
        (["USD 12", "USD 1,200.50"], None, [12, 1200.5], POINT),
        (["12 EUR", "-3,5 EUR"], None, [12, -3.5], COMMA),
        (["1 200 kr", "12kr"], None, [1200, 12], None),
    ],
)
def test_values_or_else_training_settle_the_decimal_mark(values, trained, numbers, convention):
    read = parse_numerals(pa.array(values), trained)
    assert (read.numbers.tolist(), read.convention, read.doubt) == (numbers, convention, None)


@pytest.mark.parametrize(
    ("values", "trained", "doubt"),
    [
        (["1,200"], None, "comma in '1,200'"),
        (["1,200"], "day first", "comma in '1,200'"),
        (["1,200", "0"], None, "comma in '1,200'"),
        (["1,200", "950", "1500"], None, "comma in '1,200'"),
        (["1,200", "1.200"], POINT, "comma in '1,200'"),
        (["R$ 1,200"], None, "comma in"),
        (["€1,200"], None, "comma in"),
        (["$1,200"], COMMA, "comma in"),
        (["1.234"], COMMA, "point in '1.234'"),
        (["1.234 €", "5000 €"], COMMA, "point in"),
        (["12 EUR", "12 USD"], None, "EUR and USD"),
    ],
)
def test_what_stays_unsettled_is_a_doubt(values, trained, doubt):
    assert doubt in parse_numerals(pa.array(values), trained).doubt


@pytest.mark.parametrize("code", ["ABC 12", "CAD1", "12 kg", "\uff10\uff10\uff17"])
def test_a_code_is_no_number(code):
    assert np.isnan(parse_numerals(pa.array([code])).numbers).all()


@pytest.mark.parametrize("n_before", [0, SAMPLE_ROWS])
def test_the_quick_cast_leaves_a_doubtful_point_wherever_it_is(n_before):
    assert cast_plain(pa.chunked_array([["5"] * n_before, ["1.000"]], pa.string()), COMMA) is None
    assert cast_plain(pa.array(["950"] * (n_before + 1) + ["12.500"])) is None


def test_the_quick_cast_takes_what_is_beyond_doubt():
    assert cast_plain(pa.array(["1.234", "2.500"])).tolist() == [1.234, 2.5]
    assert cast_plain(pa.array(["1.234", "7", "8"])[1:], COMMA).tolist() == [7, 8]
