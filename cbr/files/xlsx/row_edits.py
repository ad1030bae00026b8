"""Putting cells into the rows of a sheet's XML, and leaving every other cell as it is."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from string import digits
from typing import IO

from cbr.files.xlsx.areas import column_letters, column_number
from cbr.files.xlsx.cell_parsers import next_row_number
from cbr.files.xlsx.markup import Attributes, local_name, new_parser, parse_in_blocks

_ATTRIBUTE_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)


@dataclass
class Row:
    """One row of a sheet.

    Attributes:
        tag: the element's name, with any prefix.
        cells: the XML of each cell, by its column.
        attributes: the row's settings, such as its height.
        styles: the style of each cell that has one, by its column.
    """

    tag: str
    number: int
    cells: dict[int, str] = field(default_factory=dict)
    attributes: Attributes = field(default_factory=dict)
    styles: dict[int, str] = field(default_factory=dict)

    def to_xml(self) -> str:
        """Write the row, with its cells in the order of their columns."""
        cells = "".join([self.cells[column] for column in sorted(self.cells)])
        return f'<{self.tag} r="{self.number}"{_attributes_xml(*self.attributes.items())}>{cells}</{self.tag}>'


class RowParser:
    """Reads a sheet's rows in order to write them again.

    Args:
        inserted_row: the number of a row to make room for. The rows from there on move down by one.
    """

    def __init__(self, inserted_row: int | None = None) -> None:
        self._inserted_row = inserted_row
        self._finished_rows: list[Row] = []
        self._row = Row("row", 0)
        self._original_row_number = 0
        self._column = 0
        self._cell_markup: list[str] = []
        self._parser = new_parser()
        self._parser.StartElementHandler = self._start_outside_rows

    def read(self, file: IO[bytes]) -> Generator[Row, None, None]:
        """Yield the rows in order."""
        for _ in parse_in_blocks(self._parser, file):
            yield from self._finished_rows
            self._finished_rows.clear()

    def _start_outside_rows(self, name: str, _: Attributes) -> None:
        if local_name(name) == "sheetData":
            self._parser.StartElementHandler = self._start
            self._parser.EndElementHandler = self._end
            # This handler gets text as it is written, and so it needs no escaping.
            self._parser.DefaultHandler = self._cell_markup.append

    def _start(self, name: str, attributes: Attributes) -> None:
        tag = local_name(name)
        if tag == "c":
            self._start_cell(name, attributes)
        elif tag == "row":
            self._start_row(name, attributes)
        elif attributes:
            self._cell_markup.append(f"<{name}{_attributes_xml(*attributes.items())}>")
        else:
            self._cell_markup.append(f"<{name}>")

    def _start_row(self, name: str, attributes: Attributes) -> None:
        self._original_row_number = next_row_number(attributes, self._original_row_number)
        number = self._original_row_number
        if self._inserted_row and number >= self._inserted_row:
            number += 1
        attributes.pop("r", None)
        # This is a hint of the columns in use, which new cells would make wrong.
        attributes.pop("spans", None)
        self._row = Row(name, number, attributes=attributes)
        self._column = 0

    def _start_cell(self, name: str, attributes: Attributes) -> None:
        letters = attributes.pop("r", "").rstrip(digits) or column_letters(self._column + 1)
        self._column = column_number(letters)
        if "s" in attributes:
            self._row.styles[self._column] = attributes["s"]
        self._cell_markup.clear()
        place = f"{column_letters(self._column)}{self._row.number}"
        self._cell_markup.append(f'<{name} r="{place}"{_attributes_xml(*attributes.items())}>')

    def _end(self, name: str) -> None:
        self._cell_markup.append(f"</{name}>")
        tag = local_name(name)
        if tag == "c":
            self._row.cells[self._column] = "".join(self._cell_markup)
        elif tag == "row":
            self._finished_rows.append(self._row)
            self._cell_markup.clear()
        elif tag == "sheetData":
            self._parser.StartElementHandler = None
            self._parser.EndElementHandler = None
            self._parser.DefaultHandler = None


def style_of_cell(file: IO[bytes], row_number: int, column: int) -> str | None:
    """Return the style of one cell of a sheet."""
    with closing(RowParser().read(file)) as rows:
        return next((row.styles.get(column) for row in rows if row.number == row_number), None)


def merge_rows(
    old_rows: Iterator[Row], new_rows: Iterator[Row], header_row: int, result_columns: Collection[int]
) -> Iterator[Row]:
    """Yield a sheet's rows with the cells of `new_rows`. Both come in order.

    Below the header, the new cells take the place of all that the `result_columns` held in their row.
    """
    new_row = next(new_rows, None)
    for row in old_rows:
        while new_row and new_row.number < row.number:
            yield new_row
            new_row = next(new_rows, None)
        if new_row and new_row.number == row.number:
            if row.number != header_row:
                row.cells = {column: xml for column, xml in row.cells.items() if column not in result_columns}
            row.cells.update(new_row.cells)
            new_row = next(new_rows, None)
        yield row
    if new_row:
        yield new_row
        yield from new_rows


@lru_cache(maxsize=1024)
def _attributes_xml(*attributes: tuple[str, str]) -> str:
    return "".join(f' {name}="{value.translate(_ATTRIBUTE_ESCAPES)}"' for name, value in attributes)
