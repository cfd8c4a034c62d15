"""Conditions as learners see them, on a feature's bins, and their way back to the table's own values."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rapidrules.coverage.features import CategoryFeature, Feature, NumberFeature
from rapidrules.rules.conditions import MAX_SET_VALUES, Condition, IsNull, OneOf, Range, opposites
from rapidrules.rules.scales import roundest_instant, spelled

# The packed form, for kernels: these fields, then room for the listed bins.
FEATURE, MISSING_BIN, LOW, HIGH, OR_NULL, NEGATED, N_LISTED, LISTED = range(8)
PACKED_WIDTH = LISTED + MAX_SET_VALUES


class BinTest(NamedTuple):
    """Passes the bins from `low` to `high`, or else those `listed` (all the others, if negated).

    With no range and no list, `or_null` alone makes it `is null`.
    """

    feature: int
    low: int = 0
    high: int = -1
    or_null: bool = False
    negated: bool = False
    listed: tuple[int, ...] = ()


Conjunction = tuple[BinTest, ...]


def pack(tests: Sequence[BinTest], features: Sequence[Feature]) -> NDArray[np.int32]:
    padding = (0,) * MAX_SET_VALUES
    fields = [
        (test.feature, features[test.feature].n_bins, *test[1:5], len(test.listed), *test.listed, *padding)
        for test in tests
    ]
    return np.array([row[:PACKED_WIDTH] for row in fields], np.int32).reshape(-1, PACKED_WIDTH)


def kept_test(feature: int) -> list[int]:
    """Packed, the test that passes the rows of a kept rule."""
    return [feature, 2, 1, 1, *[0] * (PACKED_WIDTH - 4)]


def size_of(tests: Conjunction, features: Sequence[Feature]) -> int:
    return sum(1 + (0 < test.low <= test.high < features[test.feature].top_bin) for test in tests)


def unpack(fields: Sequence[int]) -> BinTest:
    listed = tuple(fields[LISTED : LISTED + fields[N_LISTED]])
    return BinTest(
        fields[FEATURE], fields[LOW], fields[HIGH], bool(fields[OR_NULL]), bool(fields[NEGATED]), listed
    )


def negate(test: BinTest, feature: Feature) -> BinTest:
    """The test that passes all other rows. A range must be open on one side."""
    if test.listed:
        return test._replace(negated=not test.negated, or_null=not test.or_null)
    low, high = (0, test.low - 1) if test.low else (test.high + 1, feature.n_bins - 1)
    return BinTest(test.feature, *((low, high) if low <= high else (0, -1)), or_null=not test.or_null)


def merge_tests(tests: Iterable[BinTest]) -> Conjunction:
    """Join the tests on each feature into one, in the place of the first, where one can say the same."""
    tests = tuple(tests)
    if len({test.feature for test in tests}) == len(tests):
        return tests
    merged: list[BinTest] = []
    for test in tests:
        for place, earlier in enumerate(merged):
            if earlier.feature == test.feature and (both := _both(earlier, test)):
                merged[place] = both
                break
        else:
            merged.append(test)
    return tuple(merged)


def _both(one: BinTest, other: BinTest) -> BinTest | None:
    or_null = one.or_null and other.or_null
    one, other = sorted((one, other), key=lambda test: (not test.listed, test.negated))
    if not one.listed:
        return BinTest(one.feature, max(one.low, other.low), min(one.high, other.high), or_null)
    if one.negated and other.listed:
        listed = {*one.listed, *other.listed}
    elif other.listed:
        listed = {value for value in one.listed if (value in other.listed) != other.negated}
    else:  # on a category, a range is `is null` or `is not null`
        listed = set(one.listed) if other.high >= 0 else set()
    if len(listed) > MAX_SET_VALUES:
        return None
    return BinTest(
        one.feature, or_null=or_null, negated=one.negated and bool(listed), listed=tuple(sorted(listed))
    )


def to_condition(test: BinTest, feature: Feature) -> Condition:
    name, or_null = feature.column.name, test.or_null
    if test.listed:
        assert isinstance(feature, CategoryFeature)
        listed, negated = set(test.listed), test.negated
        if (
            len(feature.categories) == feature.n_bins
            and 0 < feature.n_bins - len(listed) < len(listed) + negated
        ):
            listed, negated = set(range(feature.n_bins)) - listed, not negated
        return OneOf(name, tuple(feature.categories[place] for place in sorted(listed)), negated, or_null)
    if feature.n_bins == 1 and (ticked := _as_tick(feature)):  # a later FALSE or 0 must not pass for one
        return opposites(ticked)[0] if test.low > test.high else replace(ticked, or_null=or_null)
    if test.low > test.high:
        return IsNull(name)
    special = feature.special if isinstance(feature, NumberFeature) else ()
    if test.low == 0 and test.high == feature.top_bin:
        return OneOf(name, special, True, or_null) if special else IsNull(name, negated=True)
    assert isinstance(feature, NumberFeature)
    if feature.column.kind != "number":
        return _spelled_range(test, feature)
    above = _threshold_after(test.low - 1, feature) if test.low > 0 else None
    at_most = _threshold_after(test.high, feature) if test.high < feature.top_bin else None
    within = Range(name, above, at_most, or_null)
    return (
        replace(within, excluding=tuple(np.compress(within.holds(np.array(special)), special).tolist()))
        if special
        else within
    )


def _as_tick(feature: Feature) -> OneOf | Range | None:
    """For a column of one value or none, such as a box that is ticked or blank."""
    if isinstance(feature, CategoryFeature):
        return OneOf(feature.column.name, feature.categories)
    if isinstance(feature, NumberFeature) and feature.column.kind == "number" and feature.extremes[0, 0] > 0:
        return Range(feature.column.name, above=0.0)
    return None


def _spelled_range(test: BinTest, feature: NumberFeature) -> Condition:
    """Dates run from the start of one day to the start of another. Levels include both ends."""
    column, is_date = feature.column, feature.column.kind == "date"

    def first_after(last_bin: int) -> float:
        low, high = float(feature.extremes[last_bin, 1]), float(feature.extremes[last_bin + 1, 0])
        return roundest_instant(low, high) if is_date else low + 1

    bounds = {">=": first_after(test.low - 1)} if test.low > 0 else {}
    if test.high < feature.top_bin:
        bounds |= {"<": first_after(test.high)} if is_date else {"<=": first_after(test.high) - 1}
    bounds = {sign: spelled(bound, column) for sign, bound in bounds.items()}
    if len(set(bounds.values())) < len(bounds):
        return OneOf(column.name, (bounds[">="],), or_null=test.or_null)
    return Range.of(column.name, bounds, test.or_null)


def _threshold_after(last_bin: int, feature: NumberFeature) -> float:
    low, high = float(feature.extremes[last_bin, 1]), float(feature.extremes[last_bin + 1, 0])
    if feature.precision is np.float32 and max(abs(low), abs(high)) < 1 << 24:
        # A float32 0.2 is a little above 0.2. It must fall on one side whether it is widened or retyped.
        as_typed = max(low, float(str(np.float32(low)))), min(high, float(str(np.float32(high))))
        if as_typed[0] < as_typed[1]:
            low, high = as_typed
    return shortest_decimal(low, high)


@lru_cache(maxsize=4096)
def shortest_decimal(low: float, high: float) -> float:
    """The roundest number with `low <= number < high`; of several as round, the nearest to the middle."""
    if low <= 0 < high:
        return 0.0
    if math.isinf(high):
        high = min(2 * low + 1, float(np.finfo(np.float64).max))
    if math.isinf(low):
        low = max(2 * high - 1, -float(np.finfo(np.float64).max))
    middle = (Decimal(repr(low)) + Decimal(repr(high))) / 2
    coarsest = Decimal(max(abs(low), abs(high))).adjusted()
    for exponent in range(coarsest, coarsest - 17, -1):
        steps = middle.scaleb(-exponent)
        for whole in sorted((math.floor(steps), math.floor(steps) + 1), key=lambda whole: abs(whole - steps)):
            number = float(f"{whole}e{exponent}")
            if low <= number < high:
                return number
    return low
