"""Telling a text file's delimiter and line ends from its first lines."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from cbr.files.cell_kinds import Cells, column_kinds, first_wide, kind_of
from cbr.files.csv_parser import parse_rows
from cbr.files.formats import format_of
from cbr.files.grid import LOOKAHEAD
from cbr.files.header import Hints, Numbered, is_result
from cbr.files.text import lines
from cbr.source import Source

# Stands in for the delimiter of a file with one column.
NO_DELIMITER = "\x1f"
SEPARATOR_LINE = re.compile(r"sep=(.) *(?=[\r\n])")
_DELIMITERS = ",;\t|"
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Dialect:
    """How a file is delimited. `is_announced` says that its first line is Excel's `sep=`."""

    delimiter: str
    line_end: str
    is_announced: bool


class _Fit(NamedTuple):
    """How well a delimiter splits the first lines. A greater fit is a better one."""

    gives_table: bool
    rows_as_wide_as_header: int = 0
    width: int = 0


def detect_dialect(start: str, source: Source, hints: Hints) -> Dialect:
    """Return the dialect of a file that begins with this text. Only a delimiter that splits the header counts."""
    candidates = _DELIMITERS
    if format_of(source.path)[0] == "tsv":
        # Of equal fits, the first wins.
        candidates = "\t" + _DELIMITERS
    announcement = SEPARATOR_LINE.match(start)
    if announcement:
        candidates = announcement[1]
        start = start[announcement.end() :]

    title_lines = max((source.header_row or 0) - 1, 0)
    head = "".join(islice(lines(start), title_lines, title_lines + LOOKAHEAD))
    fits = {mark: _fit(head, mark, hints, starts_at_header=bool(source.header_row)) for mark in candidates}
    best = max(fits, key=fits.__getitem__)
    # In one column, a comma is part of the value, as in an address that nobody quoted.
    delimiter = best if fits[best].gives_table else NO_DELIMITER
    line_end = _LINE_END.search(start)
    return Dialect(delimiter, line_end[0] if line_end else "\n", is_announced=bool(announcement))


def _fit(head: str, delimiter: str, hints: Hints, *, starts_at_header: bool) -> _Fit:
    numbered = _filled_rows(head, delimiter)
    if not numbered:
        return _Fit(gives_table=False)
    rows = [cells for _, cells in numbered]
    position = 0 if starts_at_header else first_wide(rows)
    header = rows[position]
    if len(header) == 1 or _is_unquoted_address(header, delimiter):
        return _Fit(gives_table=False)
    if len(rows[0]) == 1 and not _is_header_under_title(numbered, position, delimiter, hints):
        return _Fit(gives_table=False)
    return _Fit(True, sum(len(row) == len(header) for row in rows), len(header))


def _filled_rows(head: str, delimiter: str) -> list[Numbered]:
    rows: list[Numbered] = []
    # The head may end within a quoted cell. A broken row is reported when the file is read.
    with suppress(csv.Error):
        for number, cells in enumerate(parse_rows([head], delimiter), 1):
            if "".join(cells).strip():
                rows.append((number, cells))
    return rows


def _is_unquoted_address(cells: Cells, delimiter: str) -> bool:
    """Say whether a row is one value such as `12 Elm St, Larkmoor, OH`."""
    return delimiter == "," and _has_street_line(cells) and _is_spaced_like_prose(cells)


def _has_street_line(cells: Cells) -> bool:
    return any(kind_of(cell) == "line" for cell in cells)


def _is_spaced_like_prose(cells: Cells) -> bool:
    return all(cell.startswith(" ") for cell in cells[1:])


def _is_header_under_title(rows: list[Numbered], position: int, delimiter: str, hints: Hints) -> bool:
    """Say whether the row at `position` is the header, though the delimiter does not split the file's first row.

    If not, the first row is the header of one column, as `title` is above `Gold Ring | Ombray Jewellers`.
    """
    number, names = rows[position]
    if _has_street_line(names):
        return False
    if delimiter == "\t" or any(is_result(name) or hints.field_of(name.strip()) for name in names):
        return True

    body = [cells for _, cells in rows[position + 1 :]]
    kinds = column_kinds(body, least_share=0.8)
    typed_names = [names[column] for column in kinds if column < len(names)]
    if typed_names and not any(map(kind_of, typed_names)):
        # Words stand above numbers or dates.
        return True
    if _is_spaced_like_prose(names):
        return False
    follows_blank_line = number > rows[position - 1][0] + 1
    if follows_blank_line:
        return True

    first_cell = rows[0][1][0]
    has_worded_title = len(first_cell.split()) > 1 and not hints.field_of(first_cell)
    if delimiter == ",":
        # A program would have quoted a value with a comma, but people type `1,840`.
        return has_worded_title or not typed_names
    # Nothing quotes a value with a semicolon or a bar, and no spreadsheet saves a title above bars.
    return delimiter != "|" and has_worded_title and all(len(row) == len(names) for row in body)
