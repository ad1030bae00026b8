"""Writing a plain table as a new workbook, in which text stays text."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from typing import IO, TYPE_CHECKING

import polars as pl

from cbr.errors import InputError
from cbr.files.xlsx.limits import LONGEST_CELL, MOST_ROWS
from cbr.schema.headers import DECISION

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

_OPTIONS = {
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "strings_to_numbers": False,
    "constant_memory": True,
    "nan_inf_to_errors": True,
    "remove_timezone": True,
    "default_date_format": "yyyy-mm-dd",
}
_EXACT_DIGITS = 15


@contextmanager
def excel_writer(file: IO[bytes], choices: Sequence[str]) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that adds rows to the one sheet. With `choices`, it gets a filter and a drop-down of them."""
    import xlsxwriter

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(file, _OPTIONS | {"tmpdir": folder})
        sheet = _SheetWriter(book)
        yield sheet.write
        if choices:
            sheet.add_review_controls(choices)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


class _SheetWriter:
    """Writes one frame after another to a new sheet, under a frozen header."""

    def __init__(self, book: "Workbook") -> None:
        self._sheet = book.add_worksheet()
        self._names: list[str] = []
        self._row_count = 0
        self._sheet.freeze_panes(1, 0)
        self._sheet.add_write_handler(str, _write_text)
        self._sheet.add_write_handler(int, _write_long_integer)
        for python_type, number_format in ((datetime, "yyyy-mm-dd hh:mm:ss"), (time, "hh:mm:ss")):
            self._sheet.add_write_handler(python_type, _time_writer(book.add_format({"num_format": number_format})))

    def write(self, chunk: pl.DataFrame) -> None:
        if not self._row_count:
            self._names = chunk.columns
            self._write_row(self._names)
        for row in chunk.iter_rows():
            self._write_row(row)

    def add_review_controls(self, choices: Sequence[str]) -> None:
        """Add a filter, and a drop-down list for decisions that also takes any other text, such as an id."""
        last_row = self._row_count - 1
        self._sheet.autofilter(0, 0, last_row, len(self._names) - 1)
        column = self._names.index(DECISION)
        rule = {"validate": "list", "source": list(choices), "show_error": False}
        self._sheet.data_validation(1, column, max(last_row, 1), column, rule)

    def _write_row(self, cells: Sequence[object]) -> None:
        error_code = self._sheet.write_row(self._row_count, 0, cells)
        if error_code:
            raise InputError(
                f"Row {self._row_count + 1} does not fit in Excel, which holds {MOST_ROWS:,} rows "
                f"and {LONGEST_CELL:,} characters a cell. Write .csv or .parquet instead."
            )
        self._row_count += 1


def _write_text(sheet: "Worksheet", row: int, column: int, text: str, *_: object) -> int:
    """Without this handler, text of the form `{=...}` would become a formula whatever the options say."""
    return sheet.write_string(row, column, text)


def _write_long_integer(sheet: "Worksheet", row: int, column: int, number: int, *_: object) -> int | None:
    """Excel holds 15 digits of a number, so a longer one is written as text. None leaves the others to XlsxWriter."""
    if abs(number) < 10**_EXACT_DIGITS:
        return None
    return sheet.write_string(row, column, str(number))


def _time_writer(style: "Format") -> Callable[..., int]:
    def write(sheet: "Worksheet", row: int, column: int, moment: datetime | time, *_: object) -> int:
        return sheet.write_datetime(row, column, moment, style)

    return write
