"""How kernels are compiled, and the processor instructions that Numba does not offer by itself."""

import os
import stat
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.extending import intrinsic
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they need no reference counts, which cost more than a short kernel's work.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CHOOSING_FOLDER = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk where that is allowed."""
    # Numba names the cache after the function, and would not notice a change in a file that it calls.
    function.__qualname__ += f"_{_source_digest()}"
    cached = numba.njit(cache=True, **_OPTIONS)
    with suppress(RuntimeError):  # neither the install nor the home folder is writable
        return cached(function)
    with suppress(RuntimeError, OSError), _caching_in(_private_folder()):
        return cached(function)
    return numba.njit(**_OPTIONS)(function)


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    files = sorted(path for part in ("coverage", "learners") for path in (package / part).rglob("*.py"))
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in files)):08x}"


def _private_folder() -> Path:
    """Under the temporary folder. What is cached gets run, so no other user may fill it or swap it."""
    if not hasattr(os, "geteuid"):
        raise PermissionError("owners cannot be checked here")
    folder = Path(tempfile.gettempdir(), f"rapidrules-{os.geteuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    own, above = folder.lstat(), folder.parent.stat()
    is_private = stat.S_ISDIR(own.st_mode) and own.st_uid == os.geteuid() and not own.st_mode & 0o077
    stays_put = above.st_mode & stat.S_ISVTX or not above.st_mode & 0o022
    if not (is_private and stays_put and above.st_uid in (0, os.geteuid())):
        raise PermissionError(f"{folder} is open to other users")
    return folder


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    """Numba reads its setting as it wraps a function. The caller's own functions must not get ours."""
    with _CHOOSING_FOLDER:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            yield
        finally:
            numba.config.CACHE_DIR = usual


def subkernel(function: Function) -> Function:
    """For what only kernels call. With no entry from Python it compiles sooner."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Frames hand out both writable and read-only arrays, and Numba would compile once for each."""
    view = array.view()
    view.flags.writeable = False
    return view


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever a kernel has to be compiled."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            notify()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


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


class Direct:
    """A kernel whose arguments always have the same types. Checking them takes longer than a short call."""

    def __init__(self, function: Any) -> None:
        self.checked = kernel(function)
        self.call: Callable[..., Any] = self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        self.call = self.checked.compile(tuple(map(numba.typeof, arguments)))
        return self.call(*arguments)
