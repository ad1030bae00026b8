"""The cells of a binary workbook, such as an .xls file, as text."""

from collections.abc import Generator
from pathlib import Path

import polars as pl

from cbr.errors import InputError
from cbr.files.xlsx.areas import Area
from cbr.files.xlsx.limits import TextBudget

# calamine gives a date the time of midnight, and a time the day on which Excel's calendar starts.
_PADDED_DATE_OR_TIME = r"^(\d{4}-\d\d-\d\d) 00:00:00$|^1899-12-3[01] (.*)"


class BinaryCellReader:
    """Reads as `CellReader` does, but knows no number formats, formulas or merged cells."""

    def __init__(self, path: Path) -> None:
        import fastexcel

        try:
            book = fastexcel.read_excel(path)
            sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
            self._tables = {sheet.name: sheet.to_polars() for sheet in sheets}
        except fastexcel.FastExcelError:
            raise InputError("it is not an Excel workbook, or it is damaged or has a password") from None
        self.visible = {sheet.name: sheet.visible == "visible" for sheet in sheets}
        self.widths: dict[str, int] = {}
        self.merged: dict[str, list[Area]] = {}
        self.uncomputed: set[tuple[str, int, int]] = set()

    def cells(self, name: str, budget: TextBudget) -> Generator[pl.DataFrame, None, None]:
        """Yield the `row`, `column` and `text` of a sheet's filled cells."""
        row = pl.int_range(1, pl.len() + 1)
        text = pl.col("text").str.replace(_PADDED_DATE_OR_TIME, "$1$2")
        columns = []
        for number, values in enumerate(self._tables[name], 1):
            budget.spend(int(values.cast(pl.String).str.len_bytes().cast(pl.Int64).sum()))
            columns.append(values.to_frame("text").select(row=row, column=pl.lit(number, pl.Int64), text=text))
        if columns:
            yield pl.concat(columns).drop_nulls()
