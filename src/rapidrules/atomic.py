"""Writing a file so that a reader sees all of the old one or all of the new."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rapidrules.errors import RulesError

FilePath = str | os.PathLike[str]

_NAME_TAIL = 40  # enough of a name to keep its endings, and short enough for any file system
_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"))  # /dev/stdout may lead to a file that the shell holds open


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary file, with the same ending as `path`, that takes its place if the block succeeds.

    A link is followed, and a device or a pipe is yielded itself, so neither is replaced.
    """
    with _explaining(path):
        target = _file_to_replace(Path(path))
        if target is None:
            yield Path(path)
            return
        with _temporary_beside(target) as temporary:
            yield temporary
            with temporary.open("ab") as written:
                os.fsync(written.fileno())
            temporary.replace(target)


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


def check_writable(path: FilePath) -> None:
    """Raise now, before a long job, what `replacing` would raise after it."""
    with _explaining(path):
        target = _file_to_replace(Path(path))
        if target is not None:
            with _temporary_beside(target):
                pass


def _file_to_replace(path: Path) -> Path | None:
    if path.is_dir():
        raise OSError(errno.EISDIR, "It is a folder; name a file")
    if path.exists():
        if not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        if not path.is_file() or path.parent in _DEVICE_FOLDERS:
            return None
    target = Path(os.path.realpath(path))
    if target.is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, "Its folder does not exist; create it first")
    return target


@contextmanager
def _temporary_beside(target: Path) -> Iterator[Path]:
    temporary = target.with_name(f".{os.urandom(6).hex()}.{target.name[-_NAME_TAIL:]}")
    try:
        temporary.touch(exist_ok=False)
        with suppress(OSError):  # there may be no old file, or a file system without permissions
            shutil.copymode(target, temporary)
        yield temporary
    finally:
        with suppress(OSError):  # it has taken the file's place, or could not be made
            temporary.unlink()


@contextmanager
def _explaining(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = " ".join((error.strerror or str(error)).split())
        raise RulesError(f"cannot write {os.fspath(path)!r}: {cause[:1].lower()}{cause[1:]}") from error
