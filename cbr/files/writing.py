"""Writing a table in chunks. A file appears whole or not at all."""

import gzip
import io
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, time
from pathlib import Path
from typing import IO, Any

import polars as pl

from cbr.errors import InputError
from cbr.files.formats import format_of
from cbr.files.frames import duration_text
from cbr.files.geo_json import feature_texts
from cbr.files.gis import geopackage_writer
from cbr.files.guard import OutputGuard
from cbr.files.outputs import replacing
from cbr.files.xlsx.limits import LONGEST_CELL, MOST_ROWS
from cbr.schema import ROW
from cbr.schema.headers import DECISION

Write = Callable[[pl.DataFrame], None]


def write_table(path: Path, table: pl.DataFrame) -> None:
    """Write a frame in the format that the path's extension names.

    It refuses a case base, a file that a base nearby was imported from, and a file with decisions that the frame lacks.
    """
    with OutputGuard.current().keeping_decisions_of(table).writing(), table_writer(path) as write:
        write(table)


@contextmanager
def table_writer(path: Path, *, choices: Sequence[str] = ()) -> Iterator[Write]:
    """Yield a function that writes one frame after another. The file appears only when all are written.

    With `choices`, a workbook gets a filter, and a drop-down list of them in its column `cbr_decision`.
    """
    if (kind := format_of(path)[0]) == "excel" and path.suffix.lower() != ".xlsx":
        raise InputError(f"Cannot write {path}: Excel output must end in .xlsx.")
    if kind == "gis" and path.suffix.lower() != ".gpkg":
        raise InputError(f"Cannot write {path}: GIS output must end in .gpkg or .geojson.")
    with output_stream(path) as file, _excel(file, choices) if kind == "excel" else _WRITERS[kind](file) as write:
        yield lambda chunk: write(chunk.drop(ROW, strict=False))


@contextmanager
def output_stream(path: Path) -> Iterator[IO[bytes]]:
    """Yield the stream of an output, which is gzipped if its name says so."""
    with replacing(path) as draft:
        # No name and no time in the gzip header, so that equal results are equal files.
        stream: Any = gzip.GzipFile("", "wb", 4, draft, 0) if format_of(path)[1] else nullcontext(draft)
        with stream as file:
            yield file


@contextmanager
def _delimited(file: IO[bytes], separator: str = ",") -> Iterator[Write]:
    is_first = True

    def write(chunk: pl.DataFrame) -> None:
        nonlocal is_first
        # Through a buffer, so that a full disk is Python's own error.
        flat(chunk).write_csv(buffer := io.BytesIO(), include_header=is_first, separator=separator)
        file.write(buffer.getbuffer())
        is_first = False

    yield write


@contextmanager
def _json_lines(file: IO[bytes]) -> Iterator[Write]:
    def write(chunk: pl.DataFrame) -> None:
        file.write(_writable(chunk).write_ndjson().encode())

    yield write


@contextmanager
def _objects(
    file: IO[bytes], texts: Callable[[pl.DataFrame], Iterable[str]], start: str, between: str, end: str
) -> Iterator[Write]:
    is_first = True

    def write(chunk: pl.DataFrame) -> None:
        nonlocal is_first
        if chunk.height:
            file.write((between * (not is_first) + between.join(texts(_writable(chunk)))).encode())
            is_first = False

    file.write(start.encode())
    yield write
    file.write(end.encode())


def _object_texts(chunk: pl.DataFrame) -> list[str]:
    return chunk.write_ndjson().split("\n")[:-1]


@contextmanager
def _geopackage(file: IO[bytes]) -> Iterator[Write]:
    with geopackage_writer(file) as write:
        yield lambda chunk: write(flat(chunk))


@contextmanager
def _parquet(file: IO[bytes]) -> Iterator[Write]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        parts: list[Path] = []

        def write(chunk: pl.DataFrame) -> None:
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            with _as_os_error():
                chunk.write_parquet(parts[-1])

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


@contextmanager
def _excel(file: IO[bytes], choices: Sequence[str]) -> Iterator[Write]:
    import xlsxwriter

    text_stays_text = {"strings_to_formulas": False, "strings_to_urls": False, "strings_to_numbers": False}
    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(
            file, text_stays_text | options | {"default_date_format": "yyyy-mm-dd", "tmpdir": folder}
        )
        sheet = book.add_worksheet()
        # Without this, text of the form {=...} would still become a formula.
        sheet.add_write_handler(str, lambda target, *cell: target.write_string(*cell))
        sheet.add_write_handler(int, _write_whole)
        for kind, code in ((datetime, "yyyy-mm-dd hh:mm:ss"), (time, "hh:mm:ss")):
            style = book.add_format({"num_format": code})
            sheet.add_write_handler(kind, lambda target, *cell, style=style: target.write_datetime(*cell[:3], style))
        sheet.freeze_panes(1, 0)
        written, names = 0, list[str]()

        def write(chunk: pl.DataFrame) -> None:
            nonlocal written
            names[:] = chunk.columns
            for row in [*([] if written else [chunk.columns]), *flat(chunk).iter_rows()]:
                if sheet.write_row(written, 0, row):
                    raise InputError(
                        f"Row {written + 1} does not fit in Excel, which holds {MOST_ROWS:,} rows "
                        f"and {LONGEST_CELL:,} characters a cell. Write .csv or .parquet instead."
                    )
                written += 1

        yield write
        if choices:
            sheet.autofilter(0, 0, written - 1, len(names) - 1)
            at, rule = names.index(DECISION), {"validate": "list", "source": list(choices), "show_error": False}
            sheet.data_validation(1, at, max(written - 1, 1), at, rule)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _write_whole(sheet: Any, row: int, column: int, number: int, *_: Any) -> Any:
    """Excel holds 15 digits of a number, so a longer one is written as text."""
    return sheet.write_string(row, column, str(number)) if abs(number) >= 10**15 else None


def _writable(chunk: pl.DataFrame) -> pl.DataFrame:
    """Return bytes and durations as text, which only Parquet has types for."""
    durations = [duration_text(column) for column in chunk if column.dtype == pl.Duration]
    return chunk.with_columns(pl.selectors.binary().bin.encode("hex"), *durations)


def flat(chunk: pl.DataFrame) -> pl.DataFrame:
    """Return nested values as JSON text, for the formats that have only plain cells."""
    return _writable(chunk).with_columns(
        pl.Series(name, [v if v is None else json.dumps(v, default=str) for v in chunk[name].to_list()], pl.String)
        for name, dtype in chunk.schema.items()
        if dtype.is_nested()
    )


_WRITERS: dict[str, Callable[[IO[bytes]], AbstractContextManager[Write]]] = {
    "csv": _delimited,
    "tsv": lambda file: _delimited(file, "\t"),
    "jsonl": _json_lines,
    "geojson": lambda file: _objects(
        file, feature_texts, '{"type":"FeatureCollection","features":[\n', ",\n", "\n]}\n"
    ),
    "geojsonl": lambda file: _objects(file, feature_texts, "", "\n", "\n"),
    # JSON is YAML too.
    **dict.fromkeys(("json", "yaml"), lambda file: _objects(file, _object_texts, "[\n", ",\n", "\n]\n")),
    "gis": _geopackage,
    "parquet": _parquet,
}
