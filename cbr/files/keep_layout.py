"""Writing results in the layout of the file that they answer."""

import codecs
import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from cbr.advice import advised
from cbr.files.delimited import NO_DELIMITER, DelimitedFile
from cbr.files.formats import format_of
from cbr.files.header import is_result
from cbr.files.table_file import TableFile, explained
from cbr.files.workbook import Workbook
from cbr.files.writing import flat, output_stream, table_writer
from cbr.files.xlsx.cells import CellReader
from cbr.files.xlsx.result_columns import SheetResults, has_room_for_header, write_with_results
from cbr.schema import ROW
from cbr.schema.headers import DECISION

# Takes a chunk as it was read, and the same rows with their results.
WriteResults = Callable[[pl.DataFrame, pl.DataFrame], None]
_USUAL_DELIMITERS = {"csv": ",", "tsv": "\t"}


class ResultsWriter:
    """Writes the results of one file.

    Args:
        keep_layout: write the file again with the results added, in place of a plain table.
        choices: what a workbook's drop-down for decisions offers.

    Attributes:
        notes: what of the file is not in the output.
    """

    def __init__(self, file: TableFile, path: Path, *, keep_layout: bool, choices: Sequence[str]) -> None:
        self._file, self._path, self._keep_layout, self._choices = file, path, keep_layout, choices
        self._kind = format_of(path)[0]
        self.notes: list[str] = []

    @contextmanager
    def writing(self) -> Iterator[WriteResults]:
        """Yield a function that takes one chunk after another. The output appears only when all are written."""
        file = self._file
        if self._keep_layout and isinstance(file, DelimitedFile) and self._kind in _USUAL_DELIMITERS:
            yield from self._delimited(file)
        elif self._keep_layout and isinstance(file, Workbook) and not self._obstacle(file):
            yield from self._workbook(file)
        else:
            is_for_review = self._keep_layout and self._kind == "excel" and bool(self._choices)
            with table_writer(self._path, choices=self._choices if is_for_review else ()) as write:
                yield lambda _, joined: write(_with_decisions(joined) if is_for_review else joined)
            self._note_losses()

    def _obstacle(self, book: Workbook) -> str | None:
        """Say why a workbook cannot be written again as it is."""
        if self._kind != "excel" or self._path.suffix.lower() == ".xls":
            return "Only an .xlsx output can keep them"
        with explained(book.source):
            if not isinstance(cells := book.cells, CellReader):
                return "Save the input as .xlsx to keep them"
            if not all(has_room_for_header(cells.package, sheet.name, sheet.header) for sheet in book.sheets):
                return "A new header row would move cells that the workbook refers to. Add a header to keep them"
        return None

    def _note_losses(self) -> None:
        file, lost = self._file, {}
        if isinstance(file, Workbook):
            lost = {
                "the other sheets": len(file.cells.visible) > len(file.sheets) or len(file.sheets) > 1,
                "the rows above the header": any(len(s.header.above) > s.header.is_typed for s in file.sheets),
                "cell types, formats and formulas": getattr(file.cells, "has_types", True),
                "column widths and styles": self._kind == "excel",
            }
        elif isinstance(file, DelimitedFile) and self._kind in _USUAL_DELIMITERS:
            lost = {
                "the delimiter": self._delimiter(file) != _USUAL_DELIMITERS[self._kind],
                "the byte-order mark, which Excel needs to show accents": _marked_encoding(file) != "utf-8",
                "the rows above the header": len(file.header.above) > file.header.is_typed,
            }
        if things := "; ".join(name for name, is_lost in lost.items() if is_lost):
            problem = f"Not kept in the output: {things}."
            if self._keep_layout and isinstance(file, Workbook):
                self.notes.append(f"{problem} {self._obstacle(file)}.")
            else:
                needs_workbook = isinstance(file, Workbook) and self._kind != "excel"
                self.notes.append(advised(problem, "layout_needs_workbook" if needs_workbook else "layout_lost"))

    def _delimiter(self, file: DelimitedFile) -> str:
        """Return the file's own delimiter, unless the output's extension asks for another."""
        is_own = file.dialect.delimiter != NO_DELIMITER and format_of(file.source.path)[0] == self._kind
        return file.dialect.delimiter if is_own else _USUAL_DELIMITERS[self._kind]

    def _delimited(self, file: DelimitedFile) -> Iterator[WriteResults]:
        with explained(file.source):
            header, dialect, encoder = file.header, file.dialect, codecs.getincrementalencoder(_marked_encoding(file))()
        delimiter, done = self._delimiter(file), 0
        typed = dict(zip(header.names, header.above[-1][1], strict=False)) if header.is_typed else {}

        def write(rows: pl.DataFrame, joined: pl.DataFrame) -> None:
            nonlocal done
            text, numbered = io.StringIO(), list(zip(rows[ROW], flat(joined).iter_rows(), strict=True))
            lines = csv.writer(text, delimiter=delimiter, lineterminator="\r\n")
            if not done:
                names = [name if is_result(name) else typed.get(name, name) for name in joined.columns]
                numbered[:0] = [*header.above[: -1 if typed else None], (header.end, names)]  # type: ignore[list-item]
                if dialect.is_announced:
                    text.write(f"sep={delimiter}{dialect.line_end}")
                    done = 1
            for number, cells in numbered:
                text.write(dialect.line_end * (number - done - 1))
                # Told of both line ends, the csv module quotes a cell that holds either.
                lines.writerow(cells)
                text.seek(text.tell() - 2)
                text.write(dialect.line_end)
                text.truncate()
                done = max(number, 1)
            stream.write(encoder.encode(text.getvalue()))

        with output_stream(self._path) as stream:
            yield write

    def _workbook(self, book: Workbook) -> Iterator[WriteResults]:
        chunks: list[pl.DataFrame] = []

        def write(rows: pl.DataFrame, joined: pl.DataFrame) -> None:
            own = [
                column
                for column in flat(_with_decisions(joined) if self._choices else joined)
                if column.name.startswith("cbr_")
            ]
            chunks.append(pl.DataFrame([*own, rows[ROW]]))

        with output_stream(self._path) as stream:
            yield write
            results, sheets = pl.concat(chunks, how="vertical_relaxed"), []
            for sheet in book.sheets:
                sheets.append(SheetResults(sheet.name, sheet.header, sheet.width, results.head(sheet.table.height)))
                results = results.slice(sheet.table.height)
            assert isinstance(book.cells, CellReader)
            macros = self._path.suffix.lower() == ".xlsm"
            self.notes += write_with_results(book.cells.package, sheets, self._choices, stream, macros=macros)


def _with_decisions(table: pl.DataFrame) -> pl.DataFrame:
    return table if DECISION in table.columns else table.with_columns(pl.lit(None, pl.String).alias(DECISION))


def _marked_encoding(file: DelimitedFile) -> str:
    """Return the encoding to write. Excel takes text with no mark for Windows-1252, so that becomes marked UTF-8."""
    name = codecs.lookup(file.encoding).name
    with file.open() as stream:
        is_marked = stream.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
    return (
        "utf-16"
        if name.startswith("utf-16")
        else "utf-8"
        if name in ("utf-8", "ascii") and not is_marked
        else "utf-8-sig"
    )
