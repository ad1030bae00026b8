"""TableFile: what every format's reader shares."""

import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from cbr.advice import advised, preceded
from cbr.errors import InputError
from cbr.files.geometry import RowShapes
from cbr.files.header import Hints
from cbr.schema import ImportOptions
from cbr.source import Source

CHUNK_ROWS = 50_000


class TableFile:
    """A user's file that holds a table. It can be read any number of times."""

    def __init__(self, source: Source, hints: Hints) -> None:
        self.source = source
        self.hints = hints
        # Whether the reader has put the file's geometry into WGS 84.
        self.has_geometry = False
        self._notes: dict[str, None] = {}

    @property
    def notes(self) -> list[str]:
        """What the user should know of how the file has been read so far."""
        return list(self._notes)

    @property
    def paths(self) -> list[Path]:
        """The files that are read."""
        return [self.source.path]

    @property
    def has_semicolons(self) -> bool:
        """Whether semicolons delimit it. Spreadsheets save so where the comma is the decimal mark."""
        return False

    @property
    def crs_of_columns(self) -> str | None:
        """The system that the user has named for coordinates in its columns. It is known once the file is read."""
        return None if self.has_geometry else self.source.crs

    def shapes(self) -> RowShapes | None:
        """Return the geometry of each row, or None for a file that has none."""
        return None

    def completed(self, options: ImportOptions) -> ImportOptions:
        """Return an import's options with what this file, once it has been read, adds to them."""
        file_name = Path(str(self.source)).name
        return replace(options, has_semicolons=self.has_semicolons, source=file_name, crs=self.crs_of_columns)

    def chunks(self, rows: int = CHUNK_ROWS) -> Generator[pl.DataFrame, None, None]:
        """Yield at least one frame. The last column, `cbr_row`, has each row's number in the file."""
        with explained(self.source), closing(self._frames()) as frames:
            waiting = next(frames)
            is_first = True
            for frame in frames:
                waiting = waiting.vstack(frame)
                while waiting.height >= rows:
                    yield waiting.head(rows).rechunk()
                    waiting = waiting.slice(rows)
                    is_first = False
            if is_first and waiting.is_empty():
                self._note(f"{self.source} has a header but no rows.")
            if is_first or waiting.height:
                yield waiting.rechunk()

    def columns(self) -> list[str]:
        """Return the names of the columns, without reading all rows."""
        with explained(self.source), closing(self._frames()) as frames:
            return next(frames).columns

    def table(self) -> pl.DataFrame:
        """Return the whole table."""
        return pl.concat(self.chunks(), rechunk=True)

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        """Yield the table in pieces of any size. The first has the columns and no rows."""
        raise NotImplementedError

    def _note(self, *notes: str) -> None:
        """Keep these notes for the user, each once."""
        self._notes |= dict.fromkeys(notes)


class UnreadableError(InputError):
    """A file cannot be read. The message names it."""


@contextmanager
def explained(source: Source) -> Iterator[None]:
    """Turn what goes wrong in reading a file into one sentence that names it."""
    try:
        yield
    except UnreadableError:
        raise
    except InputError as error:
        raise UnreadableError(preceded(f"Cannot read {source}: ", error)) from None
    except UnicodeError:
        problem = f"Cannot read {source}: its encoding is not the one expected."
        raise UnreadableError(advised(problem, "wrong_encoding")) from None
    except (OSError, EOFError, LookupError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise UnreadableError(f"Cannot read {source}: {cause}.") from None
