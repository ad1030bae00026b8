"""Writing a table in chunks. A file appears whole or not at all."""

import gzip
import io
import json
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import polars as pl

from cbr.errors import InputError
from cbr.files.formats import format_of
from cbr.schema import ROW
from cbr.source import STANDARD_STREAM

Write = Callable[[pl.DataFrame], None]
_SHEET_ROWS = 1_048_576
_SHEET_CELL = 32_767


def require_distinct(output: Path, *inputs: Path) -> None:
    """Refuse an output that is one of the inputs."""
    for source in inputs:
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"The output {output} would overwrite {source}. Name another file.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A draft that takes the place of `path`, or goes to standard output, only once it is complete."""
    draft = path.resolve().with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        if str(path) == STANDARD_STREAM or (path.exists() and not path.is_file()):
            with tempfile.TemporaryFile() as file:
                yield file
                file.seek(0)
                with nullcontext(sys.stdout.buffer) if str(path) == STANDARD_STREAM else path.open("wb") as stream:
                    shutil.copyfileobj(file, stream)
            return
        if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise InputError(f"Cannot write {path}: it is read-only.")
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path.resolve())
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        if draft.exists():
            draft.unlink()


def write_table(path: Path, table: pl.DataFrame) -> None:
    """Write a frame in the format that the path's extension names."""
    with table_writer(path) as write:
        write(table)


@contextmanager
def table_writer(path: Path) -> Iterator[Write]:
    """Yield a function that writes one frame after another. The file appears only when all are written."""
    kind, packed = format_of(path)
    if kind == "excel" and path.suffix.lower() != ".xlsx":
        raise InputError(f"Cannot write {path}: Excel output must end in .xlsx.")
    with replacing(path) as draft:
        # No name and no time in the gzip header, so that equal results are equal files.
        stream: AbstractContextManager[Any] = gzip.GzipFile("", "wb", 4, draft, 0) if packed else nullcontext(draft)
        with stream as file, _WRITERS[kind](file) as write:
            yield lambda chunk: write(chunk.drop(ROW, strict=False))


@contextmanager
def _delimited(file: IO[bytes], separator: str = ",") -> Iterator[Write]:
    is_first = True

    def write(chunk: pl.DataFrame) -> None:
        nonlocal is_first
        # Through a buffer, so that a full disk is Python's own error.
        _flat(chunk).write_csv(buffer := io.BytesIO(), include_header=is_first, separator=separator)
        file.write(buffer.getbuffer())
        is_first = False

    yield write


@contextmanager
def _json_lines(file: IO[bytes]) -> Iterator[Write]:
    def write(chunk: pl.DataFrame) -> None:
        file.write(_without_bytes(chunk).write_ndjson().encode())

    yield write


@contextmanager
def _parquet(file: IO[bytes]) -> Iterator[Write]:
    with tempfile.TemporaryDirectory() as folder:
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
def _excel(file: IO[bytes]) -> Iterator[Write]:
    import xlsxwriter

    text_stays_text = {"strings_to_formulas": False, "strings_to_urls": False, "strings_to_numbers": False}
    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(
            file, text_stays_text | options | {"default_date_format": "yyyy-mm-dd", "tmpdir": folder}
        )
        sheet = book.add_worksheet()
        # Without this, text of the form {=...} would still become a formula.
        sheet.add_write_handler(str, lambda target, *cell: target.write_string(*cell))
        sheet.freeze_panes(1, 0)
        written = 0

        def write(chunk: pl.DataFrame) -> None:
            nonlocal written
            for row in [*([] if written else [chunk.columns]), *_flat(chunk).iter_rows()]:
                if sheet.write_row(written, 0, row):
                    raise InputError(
                        f"Row {written + 1} does not fit in Excel, which holds {_SHEET_ROWS:,} rows "
                        f"and {_SHEET_CELL:,} characters a cell. Write .csv or .parquet instead."
                    )
                written += 1

        yield write
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _without_bytes(chunk: pl.DataFrame) -> pl.DataFrame:
    return chunk.with_columns(pl.selectors.binary().bin.encode("hex"))


def _flat(chunk: pl.DataFrame) -> pl.DataFrame:
    """Nested values as JSON text, for the formats that have only plain cells."""
    return _without_bytes(chunk).with_columns(
        pl.Series(name, [v if v is None else json.dumps(v, default=str) for v in chunk[name].to_list()], pl.String)
        for name, dtype in chunk.schema.items()
        if dtype.is_nested()
    )


_WRITERS: dict[str, Callable[[IO[bytes]], AbstractContextManager[Write]]] = {
    "csv": _delimited,
    "tsv": lambda file: _delimited(file, "\t"),
    "jsonl": _json_lines,
    "parquet": _parquet,
    "excel": _excel,
}
