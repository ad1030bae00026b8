"""Writing a table in chunks. A file appears whole or not at all."""

import gzip
import io
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, NamedTuple, cast

import polars as pl

from cbr.errors import InputError
from cbr.files.excel_writer import excel_writer
from cbr.files.formats import format_of
from cbr.files.formula_guard import guarded, guarded_row
from cbr.files.frames import duration_text
from cbr.files.geo_json import feature_texts
from cbr.files.geometry import RowShapes
from cbr.files.geopackage import geopackage_writer
from cbr.files.guard import OutputGuard
from cbr.files.outputs import replacing
from cbr.files.shapefile import shapefile_writer
from cbr.schema import ROW

Write = Callable[[pl.DataFrame], None]
DELIMITERS = {"csv": ",", "tsv": "\t"}
_GZIP_LEVEL = 4
_GIS_WRITERS = {".gpkg": geopackage_writer, ".zip": shapefile_writer}


class _Punctuation(NamedTuple):
    """What stands before, between and after the JSON objects of a file."""

    start: str
    between: str
    end: str


_JSON_LIST = _Punctuation("[\n", ",\n", "\n]\n")
_FEATURE_COLLECTION = _Punctuation('{"type":"FeatureCollection","features":[\n', ",\n", "\n]}\n")
_FEATURE_LINES = _Punctuation("", "\n", "\n")


def write_table(path: str | PathLike[str], table: pl.DataFrame) -> None:
    """Write a frame in the format that the path's extension names.

    It refuses a case base, a file that a base nearby was imported from, and a file with decisions that the frame lacks.
    """
    with OutputGuard.current().keeping_decisions_of(table).writing(), table_writer(path) as write:
        write(table)


@contextmanager
def table_writer(
    path: str | PathLike[str], *, choices: Sequence[str] = (), shapes: RowShapes | None = None
) -> Iterator[Write]:
    """Yield a function that writes one frame after another. The file appears only when all are written.

    With `choices`, a workbook gets a filter, and a drop-down list of them in its column `cbr_decision`.
    With `shapes`, each row of a GIS file has the geometry of its `cbr_row`, in place of a point.
    """
    path = Path(path)
    kind, _ = format_of(path)
    if kind == "excel" and path.suffix.lower() != ".xlsx":
        raise InputError(f"Cannot write {path}: Excel output must end in .xlsx.")
    if kind == "gis" and path.suffix.lower() not in _GIS_WRITERS:
        raise InputError(f"Cannot write {path}: GIS output must end in .gpkg, .geojson, or .zip for a shapefile.")
    with output_stream(path) as file:
        if kind == "gis":
            with _GIS_WRITERS[path.suffix.lower()](file, path, shapes) as write:
                yield lambda chunk: write(flat(chunk))
        elif kind in ("geojson", "geojsonl") or shapes:
            punctuation = _FEATURE_LINES if kind in ("geojsonl", "jsonl") else _FEATURE_COLLECTION
            with _json_objects(file, partial(_features, shapes=shapes), punctuation) as write:
                yield write
        else:
            with _plain_writer(file, kind, choices) as write:
                yield lambda chunk: write(chunk.drop(ROW, strict=False))


@contextmanager
def output_stream(path: Path) -> Iterator[IO[bytes]]:
    """Yield the stream of an output, which is gzipped if its name says so."""
    _, is_gzipped = format_of(path)
    with replacing(path) as draft:
        if not is_gzipped:
            yield draft
            return
        # No name and no time in the gzip header, so that equal results are equal files.
        with gzip.GzipFile(filename="", mode="wb", compresslevel=_GZIP_LEVEL, fileobj=draft, mtime=0) as packed:
            yield cast(IO[bytes], packed)


def holds_geometry(kind: str) -> bool:
    """Say whether a format can hold the shapes of a GIS input. GeoJSON is often named as plain JSON."""
    return kind in ("gis", "geojson", "geojsonl", "json", "jsonl")


def flat(chunk: pl.DataFrame) -> pl.DataFrame:
    """Return nested values as JSON text, for the formats that have only plain cells."""
    nested = [_as_json_text(column) for column in chunk if column.dtype.is_nested()]
    return _without_parquet_types(chunk).with_columns(nested)


def csv_cells(chunk: pl.DataFrame) -> pl.DataFrame:
    """Return a frame with plain cells, of which a spreadsheet runs none as a formula."""
    return pl.DataFrame([guarded(column) for column in flat(chunk)])


def _as_json_text(column: pl.Series) -> pl.Series:
    texts = [None if value is None else json.dumps(value, default=str) for value in column.to_list()]
    return pl.Series(column.name, texts, pl.String)


def _without_parquet_types(chunk: pl.DataFrame) -> pl.DataFrame:
    """Return bytes and durations as text, since only Parquet has types for them."""
    durations = [duration_text(column) for column in chunk if column.dtype == pl.Duration]
    return chunk.with_columns(pl.selectors.binary().bin.encode("hex"), *durations)


def _plain_writer(file: IO[bytes], kind: str, choices: Sequence[str]) -> AbstractContextManager[Write]:
    """Return the writer of a format that has no geometry."""
    if kind in DELIMITERS:
        return _delimited(file, DELIMITERS[kind])
    if kind == "excel":
        return _excel(file, choices)
    if kind == "parquet":
        return _parquet(file)
    if kind == "jsonl":
        return _json_lines(file)
    # JSON is YAML too.
    return _json_objects(file, _rows_as_objects, _JSON_LIST)


@contextmanager
def _delimited(file: IO[bytes], delimiter: str) -> Iterator[Write]:
    is_first = True

    def write(chunk: pl.DataFrame) -> None:
        nonlocal is_first
        cells = csv_cells(chunk)
        cells.columns = guarded_row(cells.columns)
        # Through a buffer, so that a full disk is Python's own error.
        buffer = io.BytesIO()
        cells.write_csv(buffer, include_header=is_first, separator=delimiter)
        file.write(buffer.getbuffer())
        is_first = False

    yield write


@contextmanager
def _excel(file: IO[bytes], choices: Sequence[str]) -> Iterator[Write]:
    with excel_writer(file, choices) as write:
        yield lambda chunk: write(flat(chunk))


@contextmanager
def _json_lines(file: IO[bytes]) -> Iterator[Write]:
    def write(chunk: pl.DataFrame) -> None:
        file.write(_without_parquet_types(chunk).write_ndjson().encode())

    yield write


@contextmanager
def _json_objects(
    file: IO[bytes], texts_of: Callable[[pl.DataFrame], Iterable[str]], punctuation: _Punctuation
) -> Iterator[Write]:
    is_first = True

    def write(chunk: pl.DataFrame) -> None:
        nonlocal is_first
        if not chunk.height:
            return
        if not is_first:
            file.write(punctuation.between.encode())
        texts = texts_of(_without_parquet_types(chunk))
        file.write(punctuation.between.join(texts).encode())
        is_first = False

    file.write(punctuation.start.encode())
    yield write
    file.write(punctuation.end.encode())


def _rows_as_objects(chunk: pl.DataFrame) -> list[str]:
    return chunk.write_ndjson().split("\n")[:-1]


def _features(chunk: pl.DataFrame, shapes: RowShapes | None) -> Iterator[str]:
    geometries = shapes.as_geojson(chunk[ROW]) if shapes else None
    return feature_texts(chunk.drop(ROW, strict=False), geometries)


@contextmanager
def _parquet(file: IO[bytes]) -> Iterator[Write]:
    """Keep each chunk as a file of its own until the end, so that the table is never in memory whole."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        parts: list[Path] = []

        def write(chunk: pl.DataFrame) -> None:
            part = Path(folder, f"{len(parts)}.parquet")
            with _as_os_error():
                chunk.write_parquet(part)
            parts.append(part)

        yield write
        with _as_os_error():
            pl.scan_parquet(parts, glob=False).sink_parquet(file)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Polars reports a full disk as an error of its own."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error).partition("\n")[0]) from None
