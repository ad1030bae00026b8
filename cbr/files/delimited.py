"""Reading CSV and TSV files."""

import csv
from collections.abc import Generator
from contextlib import closing, suppress
from functools import cached_property
from itertools import islice

import polars as pl

from cbr.errors import InputError
from cbr.files import grid
from cbr.files.csv_parser import parse_rows
from cbr.files.dialect import SEPARATOR_LINE, Dialect, detect_dialect
from cbr.files.formula_guard import unguarded_row
from cbr.files.header import Header, find_header
from cbr.files.text import TextFile


class DelimitedFile(TextFile):
    """A CSV or TSV file."""

    @cached_property
    def dialect(self) -> Dialect:
        """Its delimiter and its line ends."""
        with closing(self.blocks()) as blocks:
            return detect_dialect(next(blocks, ""), self.source, self.hints)

    @cached_property
    def header(self) -> Header:
        """Its header."""
        header_row = self.source.header_row
        with closing(self._text()) as text:
            first_rows = grid.first_rows(parse_rows(text, self.dialect.delimiter), header_row)
        if not first_rows:
            raise InputError("it is empty")
        head = [(number, unguarded_row(cells)) for number, cells in first_rows]
        header = find_header(head, self.hints, header_row, 0)
        padded_width = next(len(cells) for number, cells in head if number >= header.end)
        if padded_width <= len(header.names):
            return header
        # A spreadsheet pads every row out to a note that stands beside the table, however far down.
        return find_header(head, self.hints, header_row, self._used_width(header.end, padded_width))

    @property
    def has_semicolons(self) -> bool:
        return self.dialect.delimiter == ";"

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        header = self.header
        self._note(*header.notes)
        with closing(self._text()) as text:
            rows = parse_rows(text, self.dialect.delimiter)
            yield from grid.frames(islice(rows, header.end, None), header.names, header.end)

    def _text(self) -> Generator[str, None, None]:
        """Yield the text in blocks, with a `sep=` line left blank."""
        with closing(self.blocks()) as blocks:
            first = next(blocks, "")
            yield SEPARATOR_LINE.sub("", first, 1) if self.dialect.is_announced else first
            yield from blocks

    def _used_width(self, rows_before_data: int, padded_width: int) -> int:
        """Return the number of the last column, up to `padded_width`, that holds anything in a row of data."""
        width = 0
        # A broken row is reported when it is read, with its number.
        with closing(self._text()) as text, suppress(csv.Error):
            for row in islice(parse_rows(text, self.dialect.delimiter), rows_before_data, None):
                while "".join(row[width:padded_width]).strip():
                    width += 1
        return width
