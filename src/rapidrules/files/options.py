"""What a user may have to say about a file."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

ChooseColumns = Callable[[Sequence[str]], Collection[str] | None]
"""From a file's columns to those that are needed, or None for all. The others may come back blank."""


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    encoding: str = "utf-8"
    """The encoding of a text file."""
    header: bool = True
    """Without a header, the columns are named x0, x1 and so on."""
    sheet: str | None = None
    """The sheet of an Excel file, by name."""
    date_order: Literal["dmy", "mdy"] | None = None
    """For dates such as 01/02/2024: dmy is day first, and mdy month first."""


USUAL = FileOptions()
