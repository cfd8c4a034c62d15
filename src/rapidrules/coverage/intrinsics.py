"""The processor instructions that Numba does not offer by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _popcount(_: Any, word: Any) -> Any:
    """The number of set bits. A loop over it vectorises."""
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


def _lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word, or 64 if there is none."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), generate


def _bins_within(_: Any, bins: Any, word: Any, low: Any, high: Any) -> Any:
    """A word whose bit `i` says `low <= bins[64 * word + i] <= high`, by one vector comparison."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(16), 64)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        block = builder.load(builder.gep(builder.bitcast(data, lanes.as_pointer()), [arguments[1]]), align=2)

        def spread(scalar: Any) -> Any:
            return _spread(builder, builder.trunc(scalar, ir.IntType(16)), lanes)

        width = builder.sub(arguments[3], arguments[2])
        within = builder.icmp_unsigned("<=", builder.sub(block, spread(arguments[2])), spread(width))
        return builder.bitcast(within, ir.IntType(64))

    return types.uint64(bins, types.int64, types.int64, types.int64), generate


def _count_below(_: Any, cuts: Any, block: Any, value: Any) -> Any:
    """How many of the eight float64 `cuts` from `8 * block` are below `value`, by one vector comparison."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.DoubleType(), 8)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        eight = builder.load(builder.gep(builder.bitcast(data, lanes.as_pointer()), [arguments[1]]), align=8)
        below = builder.fcmp_ordered("<", eight, _spread(builder, arguments[2], lanes))
        return builder.ctpop(builder.zext(builder.bitcast(below, ir.IntType(8)), ir.IntType(64)))

    return types.int64(cuts, types.int64, types.float64), generate


def _on_stack(_: Any, length: Any, dtype: Any) -> Any:
    """Room for a constant number of items, until the kernel returns. Indices are not checked."""
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(dtype.dtype), length.literal_value)

    return types.CPointer(dtype.dtype)(length, dtype), generate


def _prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start to load an item that will soon be read."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, flag = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])

    return types.void(array, types.int64), generate


def _spread(builder: Any, scalar: Any, lanes: Any) -> Any:
    first = builder.insert_element(ir.Constant(lanes, None), scalar, ir.Constant(ir.IntType(32), 0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), lanes.count), None))


count_below: Any = intrinsic(_count_below)
popcount: Any = intrinsic(_popcount)
lowest_bit: Any = intrinsic(_lowest_bit)
on_stack: Any = intrinsic(prefer_literal=True)(_on_stack)
prefetch: Any = intrinsic(_prefetch)
bins_within: Any = intrinsic(_bins_within)
