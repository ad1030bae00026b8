"""CSV and TSV. Polars reads the text for as long as it keeps strictly to the format, and the csv module any other."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import polars as pl

from cbr.errors import InputError
from cbr.files import grid
from cbr.files.formats import MAX_LINE, format_of
from cbr.files.header import Cells, Header, find_header, first_wide, kind_of
from cbr.files.text import TextFile, lines
from cbr.schema import ROW

# Stands in for the delimiter of a file with one column.
NO_DELIMITER = "\x1f"
_DELIMITERS = ",;\t|"
_BLOCKS_AT_ONCE = 16
_SEPARATOR_LINE = re.compile(r"sep=(.) *(?=[\r\n])")


@dataclass(frozen=True)
class Dialect:
    """How a file is delimited. `is_announced` says that its first line is Excel's `sep=`."""

    delimiter: str
    line_end: str
    is_announced: bool


class DelimitedFile(TextFile):
    """A CSV or TSV file."""

    @cached_property
    def dialect(self) -> Dialect:
        """Its delimiter and its line ends."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
        with closing(self.blocks()) as blocks:
            first = next(blocks, "")
        marks = "\t" + _DELIMITERS if format_of(self.source.path)[0] == "tsv" else _DELIMITERS
        if announced := _SEPARATOR_LINE.match(first):
            marks, first = announced[1], first[announced.end() :]
        titles = max((self.source.header_row or 0) - 1, 0)
        head = "".join(islice(lines(first), titles, titles + grid.LOOKAHEAD))
        delimiter = max(marks, key=lambda mark: _fit(head, mark))
        line_end = re.search(r"\r\n|\r|\n|$", first)
        # In one column, a comma is part of the value, as in an address that nobody quoted.
        delimiter = delimiter if _fit(head, delimiter)[0] else NO_DELIMITER
        return Dialect(delimiter, line_end and line_end[0] or "\n", bool(announced))

    @cached_property
    def header(self) -> Header:
        """Its header."""
        with closing(self._text()) as text:
            head = grid.first_rows(_rows(text, self.dialect.delimiter), self.source.header_row)
        if not head:
            raise InputError("it is empty")
        header = find_header(head, self.hints, self.source.header_row, 0)
        if (room := len(next(row for number, row in head if number >= header.end))) > len(header.names):
            # A spreadsheet pads every row out to a note that stands beside the table, however far down.
            header = find_header(head, self.hints, self.source.header_row, self._widest(header.end, room))
        return header

    @property
    def has_semicolons(self) -> bool:
        return self.dialect.delimiter == ";"

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        delimiter, names, done = self.dialect.delimiter, self.header.names, self.header.end
        self._note(*self.header.notes)
        with closing(self._text()) as blocks:
            first = next(blocks)
            opening = list(_rows([first], delimiter)) if _is_strict(first, delimiter) else []
            if len(opening) <= done:
                yield from grid.frames(islice(_rows(chain([first], blocks), delimiter), done, None), names, done)
                return
            yield from grid.frames(iter(opening[done:]), names, done)
            done = len(opening)
            while text := "".join(islice(blocks, _BLOCKS_AT_ONCE)):
                if (table := _strictly_read(text, delimiter, names)) is None:
                    yield from grid.frames(_rows(chain([text], blocks), delimiter), names, done)
                    return
                is_blank = pl.all_horizontal(column.str.strip_chars().fill_null("") == "" for column in table)
                numbers = pl.int_range(done + 1, done + 1 + table.height, eager=True).alias(ROW)
                yield table.with_columns(numbers).filter(~is_blank)
                done += table.height

    def _text(self) -> Generator[str, None, None]:
        with closing(self.blocks()) as blocks:
            first = next(blocks, "")
            yield _SEPARATOR_LINE.sub("", first, 1) if self.dialect.is_announced else first
            yield from blocks

    def _widest(self, skipped: int, most: int) -> int:
        """Return how many of the first `most` columns hold anything in the rows of data."""
        width = 0
        # A broken row is reported when it is read, with its number.
        with closing(self._text()) as text, suppress(csv.Error):
            for row in islice(_rows(text, self.dialect.delimiter), skipped, None):
                while "".join(row[width:most]).strip():
                    width += 1
        return width


def _is_strict(text: str, delimiter: str) -> bool:
    """Whole rows, with quotation marks only around a cell."""
    if delimiter not in _DELIMITERS:
        return False
    cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{delimiter}]*)'
    return pl.Series([text]).str.contains(rf"\A(?:{cell}(?:[{delimiter}]|\r?\n))*{cell}\z")[0]


def _strictly_read(text: str, delimiter: str, names: list[str]) -> pl.DataFrame | None:
    if not _is_strict(text, delimiter):
        return None
    header = delimiter.join(map(str, range(len(names))))
    try:
        table = pl.read_csv(f"{header}\n{text}".encode(), separator=delimiter, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    return pl.DataFrame([column.replace("", None).alias(name) for column, name in zip(table, names, strict=True)])


def _rows(blocks: Iterable[str], delimiter: str) -> Iterator[Cells]:
    unpadded = chain.from_iterable(_unpadded(block, delimiter) for block in blocks)
    return csv.reader(unpadded, delimiter=delimiter, strict=True)


def _unpadded(block: str, delimiter: str) -> Iterator[str]:
    """Spaces between a delimiter and a quoted value are padding, which the csv module would take for text."""
    if ' "' not in block and '" ' not in block:
        return lines(block)
    mark = re.escape(delimiter)
    padded = re.compile(rf'(^|{mark}) *("(?:[^"]|"")*") *(?={mark}|\r?$)')
    return (padded.sub(r"\1\2", line) if ' "' in line or '" ' in line else line for line in lines(block))


def _fit(head: str, delimiter: str) -> tuple[bool, int, int]:
    """How well a delimiter splits the first lines: whether it gives a table, in how many rows, into how many cells."""
    rows = [row for row in csv.reader(_unpadded(head, delimiter), delimiter=delimiter) if "".join(row).strip()]
    if not rows:
        return False, 0, 0
    first = rows[first_wide(rows)]
    width, has_line = len(first), any(kind_of(cell) == "line" for cell in first)
    # A header of one column looks like a title, and the commas of an address like delimiters.
    is_prose = has_line and (len(rows[0]) == 1 or delimiter == "," and all(cell[:1] == " " for cell in first[1:]))
    is_table = width > 1 and not is_prose
    return is_table, sum(len(row) == width for row in rows) if is_table else 0, width
