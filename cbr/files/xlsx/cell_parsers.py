"""Streaming parsers for a sheet's cells and for the shared strings, as they are stored.

The handlers run for every tag, so they only collect. Polars does the rest.
"""

from collections.abc import Iterator
from typing import IO

import polars as pl

from cbr.files.xlsx.areas import Area
from cbr.files.xlsx.limits import MOST_COLUMNS, MOST_ROWS, require_short_cell, require_small_tree
from cbr.files.xlsx.markup import Attributes, local_name, new_parser, parse_in_blocks

# Keys that are added to a cell's attributes. No XML name has a space.
_VALUE = "its value"
_FORMULA = "its formula"


class _StringParser:
    """Collects strings. One may be in runs of different fonts, and have a guide to pronunciation, which is dropped."""

    def __init__(self) -> None:
        self._characters: list[str] = []
        self._runs: list[str] = []
        self._is_in_guide = False
        self._parser = new_parser()
        self._parser.CharacterDataHandler = self._characters.append

    def _parse(self, file: IO[bytes]) -> Iterator[None]:
        """Pause after each block. A string that is too long is refused before its end is reached."""
        for _ in parse_in_blocks(self._parser, file):
            require_short_cell(sum(map(len, self._characters)) + sum(map(len, self._runs)))
            yield

    def _start_in_string(self, tag: str) -> None:
        if tag == "rPh":
            self._is_in_guide = True

    def _end_in_string(self, tag: str) -> None:
        if tag == "t" and self._characters and not self._is_in_guide:
            self._runs.append("".join(self._characters))
        elif tag == "rPh":
            self._is_in_guide = False

    def _take_string(self) -> str:
        text = "".join(self._runs)
        self._runs.clear()
        return text


class SharedStringParser(_StringParser):
    """Reads the part that holds each of a workbook's texts once."""

    def __init__(self) -> None:
        super().__init__()
        self._strings: list[str] = []
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end

    def read(self, file: IO[bytes]) -> pl.Series:
        """Return the strings in order."""
        blocks = []
        for _ in self._parse(file):
            blocks.append(_checked_strings(self._strings))
            self._strings.clear()
        return pl.concat(blocks, rechunk=True)

    def _start(self, name: str, _: Attributes) -> None:
        self._characters.clear()
        self._start_in_string(local_name(name))

    def _end(self, name: str) -> None:
        tag = local_name(name)
        if tag == "si":
            self._strings.append(self._take_string())
        else:
            self._end_in_string(tag)
        self._characters.clear()


class SheetParser(_StringParser):
    """Reads one sheet.

    Attributes:
        merged: the merged areas, once the sheet has been read to its end.
    """

    def __init__(self) -> None:
        super().__init__()
        self.merged: list[Area] = []
        self._has_sheet_data = False
        self._row_number = 0
        self._cell: Attributes = {}
        self._cells_of_open_row: list[Attributes] = []
        self._cells: list[Attributes] = []
        self._row_of_each_cell: list[int] = []
        self._leave_rows()

    def read(self, file: IO[bytes]) -> Iterator[pl.DataFrame]:
        """Yield the cells of some whole rows at a time: `row`, `name`, `kind`, `style`, `value` and `has_formula`."""
        for _ in self._parse(file):
            if len(self._cells_of_open_row) > MOST_COLUMNS:
                raise ValueError("a row has more cells than a sheet has columns")
            require_small_tree(len(self.merged))
            if self._cells:
                yield self._take_cells()
        if not self._has_sheet_data:
            raise ValueError("the part is no sheet")

    def _take_cells(self) -> pl.DataFrame:
        cells = self._cells
        columns = {
            "row": pl.Series(self._row_of_each_cell, dtype=pl.Int64),
            "name": pl.Series([cell.get("r") for cell in cells], dtype=pl.String),
            "kind": pl.Series([cell.get("t", "n") for cell in cells], dtype=pl.String),
            "style": pl.Series([cell.get("s", "0") for cell in cells], dtype=pl.String),
            "value": _checked_strings([cell.get(_VALUE, "") for cell in cells]),
            "has_formula": pl.Series([_FORMULA in cell for cell in cells], dtype=pl.Boolean),
        }
        self._cells.clear()
        self._row_of_each_cell.clear()
        return pl.DataFrame(columns)

    def _leave_rows(self) -> None:
        """Stop looking for cells. Elsewhere, other things have the same names, such as a drawing's `row`."""
        self._parser.StartElementHandler = self._start_outside_rows
        self._parser.EndElementHandler = None

    def _start_outside_rows(self, name: str, attributes: Attributes) -> None:
        self._characters.clear()
        tag = local_name(name)
        if tag == "mergeCell":
            self.merged.append(Area.of(attributes.get("ref", "")))
        elif tag == "sheetData":
            self._has_sheet_data = True
            self._parser.StartElementHandler = self._start
            self._parser.EndElementHandler = self._end

    def _start(self, name: str, attributes: Attributes) -> None:
        self._characters.clear()
        tag = local_name(name)
        if tag == "c":
            self._cell = attributes
            self._cells_of_open_row.append(attributes)
        elif tag == "v":
            return
        elif tag == "row":
            self._row_number = next_row_number(attributes, self._row_number)
        elif tag == "f":
            self._cell[_FORMULA] = ""
        else:
            self._start_in_string(tag)

    def _end(self, name: str) -> None:
        tag = local_name(name)
        if tag == "c":
            return
        if tag == "v":
            self._cell[_VALUE] = "".join(self._characters)
        elif tag == "row":
            self._cells += self._cells_of_open_row
            self._row_of_each_cell += [self._row_number] * len(self._cells_of_open_row)
            self._cells_of_open_row.clear()
        elif tag == "is":
            self._cell[_VALUE] = self._take_string()
        elif tag == "sheetData":
            self._leave_rows()
        else:
            self._end_in_string(tag)


def next_row_number(attributes: Attributes, previous: int) -> int:
    """Return a row's number. A row that gives none follows the one before."""
    number = int(attributes.get("r") or previous + 1)
    if not max(previous, 1) <= number <= MOST_ROWS:
        raise ValueError("the rows are out of order")
    return number


def _checked_strings(texts: list[str]) -> pl.Series:
    require_short_cell(max(map(len, texts), default=0))
    return pl.Series(texts, dtype=pl.String)
