"""Opening a user's table. Text formats and workbooks give text columns; Parquet and JSON keep their types."""

import shutil
import sys
import tempfile
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from cbr.advice import composed
from cbr.errors import InputError
from cbr.files.delimited import DelimitedFile
from cbr.files.formats import format_of, require_narrow, require_table_content
from cbr.files.gis import GisFile
from cbr.files.header import Headless, Hints
from cbr.files.json_records import JsonFile, YamlFile
from cbr.files.table_file import CHUNK_ROWS, TableFile, UnreadableError, explained
from cbr.files.workbook import Workbook
from cbr.schema import ROW, GivenRows, Rows, text_frame
from cbr.schema.nesting import flattened
from cbr.source import STANDARD_STREAM, Source

NO_HINTS = Hints()


def read_table(source: Source | str | PathLike[str], headless: Headless | None = None) -> pl.DataFrame:
    """Read a CSV, Excel, Parquet, JSON Lines or GIS file as one Polars frame.

    Args:
        source: a path, or a `Source` with an encoding, a sheet or the header's row.
        headless: takes the first row, and returns column names if that row is no header.
    """
    with opened(Source.of(source), Hints(headless=headless)) as file:
        return file.table()


def read_chunks(
    source: Source, chunk_rows: int = CHUNK_ROWS, headless: Headless | None = None
) -> Generator[pl.DataFrame, None, None]:
    """Read a file as frames with the same columns. The last column, `cbr_row`, has each row's number in the file."""
    with opened(source, Hints(headless=headless)) as file:
        yield from file.chunks(chunk_rows)


def table_of(given: Rows, hints: Hints = NO_HINTS) -> pl.DataFrame:
    """Return the table in a file, a frame or some mappings. Nested values become columns with dotted names."""
    if isinstance(given, str | PathLike | Source):
        with opened(Source.of(given), hints) as file:
            return file.table()
    rows = GivenRows(given)
    for name in [
        name for name, own in rows.columns.items() if any(isinstance(v, Mapping | BaseModel) for v in own[:100])
    ]:
        rows.unnest(list({key for value in rows.columns[name] for key in flattened({name: value}) if key != name}))
    return text_frame(rows)


@contextmanager
def opened(source: Source, hints: Hints = NO_HINTS) -> Iterator[TableFile]:
    """Yield the reader of a file, or of a temporary copy of a stream.

    An error about the table gets the reader's notes, since another sheet or header may be its cure.
    """
    with ExitStack() as stack:
        if (is_piped := str(source.path) == STANDARD_STREAM) or not (source.path.is_file() or source.path.is_dir()):
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            copy = Path(folder, f"input{''.join(source.path.suffixes)}")
            with explained(source), copy.open("wb") as kept:
                shutil.copyfileobj(sys.stdin.buffer if is_piped else stack.enter_context(source.path.open("rb")), kept)
            source = replace(source, path=copy, label=str(source))
        file = table_file(source, hints)
        try:
            yield file
        except InputError as error:
            if notes := [note for note in file.notes if note not in str(error)]:
                error.args = (composed(lambda *lines: "\n".join(lines), error, *notes),)
            raise


def table_file(source: Source, hints: Hints = NO_HINTS) -> TableFile:
    """Return the reader of a file, or of a folder of parts."""
    if source.path.is_dir():
        return (GisFile if source.path.suffix.lower() == ".gdb" else Folder)(source, hints)
    with explained(source):
        require_table_content(source.path)
    kind, _ = format_of(source.path)
    readers = {"parquet": ParquetFile, "excel": Workbook, "gis": GisFile, "yaml": YamlFile}
    readers |= dict.fromkeys(("json", "jsonl", "geojson", "geojsonl"), JsonFile)
    return readers.get(kind, DelimitedFile)(source, hints)


class ParquetFile(TableFile):
    """A Parquet file."""

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        table = pl.scan_parquet(self.source.path, glob=False)
        require_narrow(len(table.collect_schema()))
        yield table.head(0).collect().with_columns(pl.Series(ROW, [], pl.Int64))
        for start in range(0, table.select(pl.len()).collect().item(), CHUNK_ROWS):
            chunk = table.slice(start, CHUNK_ROWS).collect()
            yield chunk.with_columns(pl.int_range(start + 1, start + 1 + chunk.height).alias(ROW))


class Folder(TableFile):
    """A folder of files with the same columns."""

    @cached_property
    def paths(self) -> list[Path]:
        """The files in it, less hidden ones and Excel's lock files."""
        paths = sorted(path for path in self.source.path.iterdir() if path.is_file() and path.name[0] not in "._~")
        if not paths:
            raise UnreadableError(f"The folder {self.source} holds no files.")
        return paths

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        first = None
        for path in self.paths:
            part = table_file(replace(self.source, path=path), self.hints)
            for chunk in part.chunks():
                if first is None:
                    first = chunk.schema
                    yield chunk.clear()
                if chunk.schema != first:
                    raise UnreadableError(f"{path} has other columns than the parts before it.")
                yield chunk
            self._note(*part.notes)
