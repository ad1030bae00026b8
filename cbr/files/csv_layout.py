"""Writing a CSV file again with its results: its delimiter, encoding, line ends, titles and empty rows are kept."""

import codecs
import csv
import io
from collections.abc import Sequence
from typing import IO

import polars as pl

from cbr.files.delimited import DelimitedFile
from cbr.files.dialect import NO_DELIMITER
from cbr.files.formats import format_of
from cbr.files.formula_guard import guarded_row
from cbr.files.header import Numbered, is_result
from cbr.files.table_file import explained
from cbr.files.writing import DELIMITERS, csv_cells
from cbr.schema import ROW

# Told of both line ends, the csv module quotes a cell that holds either.
_BOTH_LINE_ENDS = "\r\n"


def output_delimiter(file: DelimitedFile, output_format: str) -> str:
    """Return the file's own delimiter, unless it has none or the output's extension asks for another."""
    input_format, _ = format_of(file.source.path)
    if file.dialect.delimiter == NO_DELIMITER or input_format != output_format:
        return DELIMITERS[output_format]
    return file.dialect.delimiter


def output_encoding(file: DelimitedFile) -> str:
    """Return the encoding to write. Excel takes text with no mark for Windows-1252, so that becomes marked UTF-8."""
    name = codecs.lookup(file.encoding).name
    if name.startswith("utf-16"):
        return "utf-16"
    with file.open() as stream:
        is_marked = stream.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
    if name in ("utf-8", "ascii") and not is_marked:
        return "utf-8"
    return "utf-8-sig"


class CsvLayoutWriter:
    """Writes each row on the row number that it had in the input."""

    def __init__(self, file: DelimitedFile, stream: IO[bytes], output_format: str) -> None:
        with explained(file.source):
            self._header = file.header
            self._dialect = file.dialect
            self._encoder = codecs.getincrementalencoder(output_encoding(file))()
        self._delimiter = output_delimiter(file, output_format)
        self._stream = stream
        self._last_number = 0

    def write(self, rows: pl.DataFrame, joined: pl.DataFrame) -> None:
        """Write a chunk. `rows` is as it was read, and `joined` has the same rows with their results."""
        text = io.StringIO()
        numbered: list[tuple[int, Sequence[object]]] = []
        if not self._last_number:
            numbered += self._titles_and_header(joined.columns)
            if self._dialect.is_announced:
                text.write(f"sep={self._delimiter}{self._dialect.line_end}")
                self._last_number = 1
        numbered += zip(rows[ROW], csv_cells(joined).iter_rows(), strict=True)

        writer = csv.writer(text, delimiter=self._delimiter, lineterminator=_BOTH_LINE_ENDS)
        for number, cells in numbered:
            empty_rows = number - self._last_number - 1
            text.write(self._dialect.line_end * empty_rows)
            writer.writerow(cells)
            self._replace_line_end(text)
            # A header that the input lacked has the number 0.
            self._last_number = max(number, 1)
        self._stream.write(self._encoder.encode(text.getvalue()))

    def _titles_and_header(self, columns: list[str]) -> list[Numbered]:
        """Return the rows above the data. The input's own columns have their names as they were typed."""
        header = self._header
        titles = header.above
        typed_names: dict[str, str] = {}
        if header.is_typed:
            *titles, (_, typed_header) = header.above
            typed_names = dict(zip(header.names, typed_header, strict=False))
        names = [name if is_result(name) else typed_names.get(name, name) for name in columns]
        return [(number, guarded_row(cells)) for number, cells in [*titles, (header.end, names)]]

    def _replace_line_end(self, text: io.StringIO) -> None:
        text.seek(text.tell() - len(_BOTH_LINE_ENDS))
        text.write(self._dialect.line_end)
        text.truncate()
