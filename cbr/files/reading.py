"""A user's table, whole or in chunks. Text formats give text columns; Parquet and JSON keep their types."""

import json
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

import polars as pl

from cbr.errors import InputError
from cbr.files import delimited, grid, text
from cbr.files.formats import MAX_COLUMNS, MAX_WORKBOOK_BYTES, format_of
from cbr.schema import ROW, cell_text
from cbr.source import STANDARD_STREAM, Source

CHUNK_ROWS = 50_000


def read_table(source: Source | str | PathLike[str], headless: grid.Headless | None = None) -> pl.DataFrame:
    """Read a CSV, Excel, Parquet or JSON Lines file as one Polars frame.

    Args:
        source: a path, or a `Source` with an encoding or a sheet.
        headless: takes the first row, and returns column names if that row is no header.
    """
    return pl.concat(read_chunks(Source.of(source), CHUNK_ROWS, headless), rechunk=True)


def read_chunks(
    source: Source, chunk_rows: int = CHUNK_ROWS, headless: grid.Headless | None = None
) -> Generator[pl.DataFrame, None, None]:
    """Read a file as frames with the same columns. The last column, `cbr_row`, has each row's number in the file."""
    kind, packed = format_of(source.path)
    with _explained(source), _opened(source.path) as file:
        if kind == "parquet":
            yield from _parquet_chunks(source.path, chunk_rows)
        elif kind == "excel":
            yield from _in_chunks(grid.tables(_sheet_rows(source), headless), chunk_rows)
        elif kind == "jsonl":
            yield from _json_chunks(source, packed, chunk_rows)
        else:
            blocks = text.blocks(file, packed=packed, encoding=source.encoding)
            yield from _in_chunks(delimited.tables(blocks, headless, tabs=kind == "tsv"), chunk_rows)


@contextmanager
def rereadable(source: Source) -> Iterator[Source]:
    """Yield a source that can be read twice: itself, or a temporary copy of a stream."""
    if str(source.path) != STANDARD_STREAM and (source.path.is_file() or source.path.is_dir()):
        yield source
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"input{''.join(source.path.suffixes)}")
        with _explained(source), _opened(source.path) as file, copy.open("wb") as kept:
            shutil.copyfileobj(file, kept)
        yield replace(source, path=copy, label=str(source))


def sheets_of(path: Path) -> list[Source]:
    """Return a source for each sheet of a workbook, or the one of any other file."""
    if format_of(path)[0] != "excel":
        return [Source(path)]
    import fastexcel

    try:
        return [Source(path, sheet=name) for name in fastexcel.read_excel(path).sheet_names]
    except fastexcel.FastExcelError:
        return []


def has_semicolons(source: Source) -> bool:
    """Say whether a file is delimited by semicolons.

    Spreadsheets save so where the comma is the decimal mark. A stream cannot be read again to tell.
    """
    kind, packed = format_of(source.path)
    if kind != "csv" or not source.path.is_file():
        return False
    with _explained(source), source.path.open("rb") as file:
        start = next(text.blocks(file, packed=packed, encoding=source.encoding), "")
    return all(";" in line for line in start.splitlines()[-3:] if line) and start.count(";") >= start.count(",")


def _in_chunks(tables: Iterator[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """At least one, though it may have no rows."""
    waiting, is_first = next(tables), True
    for table in tables:
        waiting = waiting.vstack(table)
        while waiting.height >= rows:
            yield waiting.head(rows).rechunk()
            waiting, is_first = waiting.slice(rows), False
    if is_first or waiting.height:
        yield waiting.rechunk()


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with sys.stdin.buffer if str(path) == STANDARD_STREAM else path.open("rb") as file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {source}: {error}.") from None
    except UnicodeError:
        raise InputError(
            f"Cannot read {source}: its encoding is not the one expected. Name it with --encoding."
        ) from None
    except (OSError, EOFError, LookupError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"Cannot read {source}: {cause}.") from None


def _parquet_chunks(path: Path, chunk_rows: int) -> Iterator[pl.DataFrame]:
    table = pl.scan_parquet(path, glob=False)
    _require_narrow(len(table.collect_schema()))
    for start in range(0, max(table.select(pl.len()).collect().item(), 1), chunk_rows):
        chunk = table.slice(start, chunk_rows).collect()
        yield chunk.with_columns(pl.int_range(start + 1, start + 1 + chunk.height).alias(ROW))


def _sheet_rows(source: Source) -> Iterator[list[str]]:
    import fastexcel

    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_WORKBOOK_BYTES // 1024**3} GB")
    try:
        book = fastexcel.read_excel(source.path)
        cells = book.load_sheet(source.sheet or 0, header_row=None, skip_rows=0, dtypes="string").to_polars()
    except fastexcel.SheetNotFoundError:
        raise InputError(f"it has no sheet {source.sheet!r}, only {', '.join(book.sheet_names)}") from None
    except fastexcel.FastExcelError:
        raise InputError("it is not an Excel workbook, or it is damaged") from None
    dates_without_midnight = pl.all().str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1").fill_null("")
    # A second, blank cell marks an empty row of a one-column sheet as no row.
    return ([*row, ""] for row in cells.select(dates_without_midnight).iter_rows())


def _json_chunks(source: Source, packed: bool, chunk_rows: int) -> Iterator[pl.DataFrame]:
    # Any line may bring a new key or another type, so a first pass settles the columns.
    kinds: dict[str, set[type]] = {}
    for _, record in _json_records(source, packed):
        for name, value in record.items():
            kinds.setdefault(name, set()).update([] if value is None else [_json_kind(value)])
        _require_narrow(len(kinds))
    if not kinds:
        raise InputError("it is empty")
    native = {frozenset([int]): pl.Int64, frozenset([bool]): pl.Boolean}
    native |= dict.fromkeys([frozenset([float]), frozenset([int, float])], pl.Float64)
    records = _json_records(source, packed)
    while chunk := list(islice(records, chunk_rows)):
        columns = []
        for name, seen in kinds.items():
            values, dtype = [record.get(name) for _, record in chunk], native.get(frozenset(seen))
            columns.append(pl.Series(name, values if dtype else map(_json_text, values), dtype=dtype or pl.String))
        yield pl.DataFrame(columns).with_columns(pl.Series(ROW, [number for number, _ in chunk]))


def _json_records(source: Source, packed: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    with source.path.open("rb") as file:
        blocks = text.blocks(file, packed=packed, encoding=source.encoding)
        for number, line in enumerate(chain.from_iterable(map(text.lines, blocks)), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(f"line {number} is not one JSON object")
            yield number, _flat_feature(record) if record.get("type") == "Feature" else record


def _flat_feature(feature: dict[str, Any]) -> dict[str, Any]:
    match feature:
        case {"properties": dict(properties), "geometry": {"type": "Point", "coordinates": [lon, lat, *_]}}:
            return {"lon": lon, "lat": lat} | properties
        case {"properties": dict(properties)}:
            return properties
    return feature


def _json_kind(value: Any) -> type:
    return str if isinstance(value, int) and abs(value) >= 2**63 else type(value)


def _json_text(value: Any) -> str | None:
    is_nested = isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict | list) for v in value))
    return json.dumps(value, ensure_ascii=False) if is_nested else cell_text(value)


def _require_narrow(width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
