"""Opening a user's table. Text formats and workbooks give text columns; Parquet and JSON keep their types."""

import shutil
import sys
import tempfile
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from cbr.advice import composed
from cbr.errors import InputError
from cbr.files.delimited import DelimitedFile
from cbr.files.formats import format_of, require_table_content
from cbr.files.gis import GisFile
from cbr.files.header import Headless, Hints
from cbr.files.json_records import JsonFile, YamlFile
from cbr.files.parquet import ParquetFile
from cbr.files.table_file import CHUNK_ROWS, TableFile, UnreadableError, explained
from cbr.files.workbook import Workbook
from cbr.schema import GivenRows, Rows, text_frame
from cbr.schema.nesting import flattened
from cbr.source import STANDARD_STREAM, Source

NO_HINTS = Hints()
_READERS: dict[str, type[TableFile]] = {
    "csv": DelimitedFile,
    "tsv": DelimitedFile,
    "excel": Workbook,
    "parquet": ParquetFile,
    "json": JsonFile,
    "jsonl": JsonFile,
    "geojson": JsonFile,
    "geojsonl": JsonFile,
    "yaml": YamlFile,
    "gis": GisFile,
}
# How many of a column's first values are looked at to tell whether it holds mappings.
_NESTING_SAMPLE = 100


def read_table(source: Source | str | PathLike[str], headless: Headless | None = None) -> pl.DataFrame:
    """Read a CSV, Excel, Parquet, JSON Lines or GIS file as one Polars frame.

    Args:
        source: a path, or a `Source` with an encoding, a sheet or the header's row.
        headless: takes the first row, and returns column names if that row is no header.
    """
    with opened(Source.of(source), Hints(headless=headless)) as file:
        return file.table()


def read_chunks(
    source: Source | str | PathLike[str], chunk_rows: int = CHUNK_ROWS, headless: Headless | None = None
) -> Generator[pl.DataFrame, None, None]:
    """Read a file as frames with the same columns. The last column, `cbr_row`, has each row's number in the file."""
    with opened(Source.of(source), Hints(headless=headless)) as file:
        yield from file.chunks(chunk_rows)


def table_of(data: Rows, hints: Hints = NO_HINTS) -> pl.DataFrame:
    """Return the table in a file, a frame or some mappings. Nested values become columns with dotted names."""
    if isinstance(data, str | PathLike | Source):
        with opened(Source.of(data), hints) as file:
            return file.table()
    rows = GivenRows(data)
    for name, values in list(rows.columns.items()):
        if any(isinstance(value, Mapping | BaseModel) for value in values[:_NESTING_SAMPLE]):
            dotted_names = {key for value in values for key in flattened({name: value})}
            rows.unnest(list(dotted_names - {name}))
    return text_frame(rows)


@contextmanager
def opened(source: Source, hints: Hints = NO_HINTS) -> Iterator[TableFile]:
    """Yield the reader of a file, or of a temporary copy of a stream.

    An error about the table gets the reader's notes, since another sheet or header may be its cure.
    """
    with _rereadable(source) as on_disk:
        file = table_file(on_disk, hints)
        try:
            yield file
        except InputError as error:
            if notes := [note for note in file.notes if note not in str(error)]:
                error.args = (composed(lambda *lines: "\n".join(lines), error, *notes),)
            raise


def table_file(source: Source, hints: Hints = NO_HINTS) -> TableFile:
    """Return the reader of a file, or of a folder of parts."""
    if source.path.is_dir():
        is_geodatabase = source.path.suffix.lower() == ".gdb"
        return GisFile(source, hints) if is_geodatabase else Folder(source, hints)
    with explained(source):
        require_table_content(source.path)
    kind, _ = format_of(source.path)
    return _READERS[kind](source, hints)


@contextmanager
def _rereadable(source: Source) -> Iterator[Source]:
    """Yield a file or folder as it is, and standard input or a pipe as a temporary copy."""
    is_standard_input = str(source.path) == STANDARD_STREAM
    is_on_disk = source.path.is_file() or source.path.is_dir()
    if is_on_disk and not is_standard_input:
        yield source
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, f"input{''.join(source.path.suffixes)}")
        with (
            explained(source),
            copy.open("wb") as target,
            nullcontext(sys.stdin.buffer) if is_standard_input else source.path.open("rb") as stream,
        ):
            shutil.copyfileobj(stream, target)
        yield replace(source, path=copy, label=str(source))


class Folder(TableFile):
    """A folder of files with the same columns."""

    @cached_property
    def paths(self) -> list[Path]:
        """The files in it, less hidden ones and Excel's lock files."""
        files = [path for path in self.source.path.iterdir() if path.is_file()]
        paths = sorted(path for path in files if not path.name.startswith((".", "_", "~")))
        if not paths:
            raise UnreadableError(f"The folder {self.source} holds no files.")
        return paths

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        schema = None
        for path in self.paths:
            part = table_file(replace(self.source, path=path), self.hints)
            for chunk in part.chunks():
                if schema is None:
                    schema = chunk.schema
                    yield chunk.clear()
                if chunk.schema != schema:
                    raise UnreadableError(f"{path} has other columns than the parts before it.")
                yield chunk
            self._note(*part.notes)
