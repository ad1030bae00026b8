"""Writing results in the layout of the file that they answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.csv_layout import CsvLayoutWriter, output_delimiter, output_encoding
from cbr.files.delimited import DelimitedFile
from cbr.files.formats import format_of
from cbr.files.geometry import RowShapes
from cbr.files.header import Header
from cbr.files.table_file import TableFile, explained
from cbr.files.workbook import Workbook
from cbr.files.writing import DELIMITERS, flat, holds_geometry, output_stream, table_writer
from cbr.files.xlsx.cells import CellReader
from cbr.files.xlsx.sheet_results import SheetResults, has_room_for_header, write_with_results
from cbr.schema import ROW
from cbr.schema.headers import DECISION

# Takes a chunk as it was read, and the same rows with their results.
WriteResults = Callable[[pl.DataFrame, pl.DataFrame], None]


class ResultsWriter:
    """Writes the results of one file.

    Args:
        keep_layout: write the file again with the results added, in place of a plain table.
        choices: what a workbook's drop-down for decisions offers.

    Attributes:
        notes: what of the file is not in the output.
    """

    def __init__(self, file: TableFile, path: Path, *, keep_layout: bool, choices: Sequence[str]) -> None:
        self._file = file
        self._path = path
        self._keep_layout = keep_layout
        self._choices = choices
        self._format = format_of(path)[0]
        self._shapes = self._shapes_to_keep()
        self.notes: list[str] = []

    @contextmanager
    def writing(self) -> Iterator[WriteResults]:
        """Yield a function that takes one chunk after another. The output appears only when all are written."""
        file = self._file
        if self._keep_layout and isinstance(file, DelimitedFile) and self._format in DELIMITERS:
            with output_stream(self._path) as stream:
                yield CsvLayoutWriter(file, stream, self._format).write
        elif self._keep_layout and isinstance(file, Workbook) and not self._obstacle(file):
            yield from self._workbook(file)
        elif self._shapes:
            with table_writer(self._path, shapes=self._shapes) as write:
                yield lambda rows, joined: write(joined.with_columns(rows[ROW]))
        else:
            yield from self._plain_table()
            self._note_losses()

    def _shapes_to_keep(self) -> RowShapes | None:
        """Return the input's geometry if its layout is to be kept, and refuse an output that cannot hold it."""
        if not self._keep_layout:
            return None
        with explained(self._file.source):
            shapes = self._file.shapes()
        if shapes and not holds_geometry(self._format):
            problem = f"{self._path} cannot keep the geometry of {self._file.source}."
            raise InputError(advised(problem, "layout_needs_gis"))
        return shapes

    def _plain_table(self) -> Iterator[WriteResults]:
        is_for_review = self._keep_layout and self._format == "excel" and bool(self._choices)
        with table_writer(self._path, choices=self._choices if is_for_review else ()) as write:
            yield lambda _, joined: write(_with_decisions(joined) if is_for_review else joined)

    def _workbook(self, book: Workbook) -> Iterator[WriteResults]:
        chunks: list[pl.DataFrame] = []

        def write(rows: pl.DataFrame, joined: pl.DataFrame) -> None:
            table = flat(_with_decisions(joined) if self._choices else joined)
            result_columns = [column for column in table if column.name.startswith("cbr_")]
            chunks.append(pl.DataFrame([*result_columns, rows[ROW]]))

        with output_stream(self._path) as stream:
            yield write
            sheets = _split_by_sheet(pl.concat(chunks, how="vertical_relaxed"), book)
            assert isinstance(book.cells, CellReader)
            macros = self._path.suffix.lower() == ".xlsm"
            self.notes += write_with_results(book.cells.package, sheets, self._choices, stream, macros=macros)

    def _obstacle(self, book: Workbook) -> str | None:
        """Say why a workbook cannot be written again as it is."""
        if self._format != "excel" or self._path.suffix.lower() == ".xls":
            return "Only an .xlsx output can keep them"
        with explained(book.source):
            cells = book.cells
            if not isinstance(cells, CellReader):
                return "Save the input as .xlsx to keep them"
            if not all(has_room_for_header(cells.package, sheet.name, sheet.header) for sheet in book.sheets):
                return "A new header row would move cells that the workbook refers to. Add a header to keep them"
        return None

    def _note_losses(self) -> None:
        """Note what of the input's layout a plain table lacks, and how to keep it."""
        file = self._file
        losses = []
        if isinstance(file, Workbook):
            losses = self._workbook_losses(file)
        elif isinstance(file, DelimitedFile) and self._format in DELIMITERS:
            losses = self._csv_losses(file)
        if not losses:
            return
        problem = f"Not kept in the output: {'; '.join(losses)}."
        if isinstance(file, Workbook) and self._keep_layout:
            self.notes.append(f"{problem} {self._obstacle(file)}.")
        elif isinstance(file, Workbook) and self._format != "excel":
            self.notes.append(advised(problem, "layout_needs_workbook"))
        else:
            self.notes.append(advised(problem, "layout_lost"))

    def _workbook_losses(self, book: Workbook) -> list[str]:
        losses = []
        if len(book.cells.visible) > len(book.sheets) or len(book.sheets) > 1:
            losses.append("the other sheets")
        if any(_has_titles(sheet.header) for sheet in book.sheets):
            losses.append("the rows above the header")
        if getattr(book.cells, "has_types", True):
            losses.append("cell types, formats and formulas")
        if self._format == "excel":
            losses.append("column widths and styles")
        return losses

    def _csv_losses(self, file: DelimitedFile) -> list[str]:
        losses = []
        if output_delimiter(file, self._format) != DELIMITERS[self._format]:
            losses.append("the delimiter")
        if output_encoding(file) != "utf-8":
            losses.append("the byte-order mark, which Excel needs to show accents")
        if _has_titles(file.header):
            losses.append("the rows above the header")
        return losses


def _has_titles(header: Header) -> bool:
    header_rows = 1 if header.is_typed else 0
    return len(header.above) > header_rows


def _split_by_sheet(results: pl.DataFrame, book: Workbook) -> list[SheetResults]:
    sheets = []
    start = 0
    for sheet in book.sheets:
        sheets.append(SheetResults(sheet.name, sheet.header, sheet.width, results.slice(start, sheet.table.height)))
        start += sheet.table.height
    return sheets


def _with_decisions(table: pl.DataFrame) -> pl.DataFrame:
    """Return the table with a column for a reviewer's decisions, which is blank if it is new."""
    if DECISION in table.columns:
        return table
    return table.with_columns(pl.lit(None, pl.String).alias(DECISION))
