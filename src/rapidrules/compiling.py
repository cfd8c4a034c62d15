"""How kernels are compiled, and where their machine code is kept."""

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
from numba.core import event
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
    here = Path(__file__)
    called = sorted(path for part in ("coverage", "learners") for path in here.with_name(part).rglob("*.py"))
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in (here, *called))):08x}"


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


class Direct:
    """A kernel whose arguments always have the same types. Checking them takes longer than a short call."""

    def __init__(self, function: Any) -> None:
        self.checked = kernel(function)
        self.call: Callable[..., Any] = self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        self.call = self.checked.compile(tuple(map(numba.typeof, arguments)))
        return self.call(*arguments)
