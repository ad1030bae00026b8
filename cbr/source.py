"""A file to read. This module is light, so that a command can name one before Polars loads."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

STANDARD_STREAM = "-"


@dataclass(frozen=True)
class Source:
    """A file, and what cannot be told from the file itself."""

    path: Path
    encoding: str | None = None
    sheet: str | None = None
    label: str | None = None

    @classmethod
    def of(cls, source: "Source | str | PathLike[str]") -> "Source":
        """Return a path as a source, and a source as it is."""
        return source if isinstance(source, Source) else cls(Path(source))

    def __str__(self) -> str:
        return self.label or ("standard input" if str(self.path) == STANDARD_STREAM else str(self.path))
