"""Frames that are gone through more than once, and may not fit in memory together."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from cbr.errors import StoreError


class Spool:
    """Frames in order. The first stays in memory, and the others wait in a temporary folder until this is dropped.

    Attributes:
        height: the number of their rows together.
    """

    def __init__(self) -> None:
        self.height = 0
        self._first: list[pl.DataFrame] = []
        self._paths: list[Path] = []
        self._folder: TemporaryDirectory[str] | None = None

    def add(self, frame: pl.DataFrame) -> None:
        """Add a frame at the end."""
        self.height += frame.height
        if not self._first:
            self._first.append(frame)
            return
        try:
            self._folder = self._folder or TemporaryDirectory(ignore_cleanup_errors=True)
            path = Path(self._folder.name, f"{len(self._paths)}.parquet")
            frame.write_parquet(path, compression="lz4", statistics=False)
        except (OSError, pl.exceptions.ComputeError) as error:
            raise StoreError(f"A temporary file cannot be written: {error}. Nothing was changed.") from error
        self._paths.append(path)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        yield from self._first
        yield from map(pl.read_parquet, self._paths)
