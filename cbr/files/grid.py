"""From the rows of cells in a CSV file to frames. Empty rows are left out."""

import csv
from collections.abc import Iterator
from itertools import islice

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.cell_kinds import Cells
from cbr.files.formats import MAX_LINE
from cbr.files.formula_guard import unguarded
from cbr.files.header import Numbered
from cbr.schema import ROW

# How many filled rows are looked at to find the header.
LOOKAHEAD = 50
_ROWS_PER_FRAME = 5_000


def first_rows(rows: Iterator[Cells], header_row: int | None) -> list[Numbered]:
    """Return enough filled rows to find the header in, or to see the rows under a named one."""
    wanted = LOOKAHEAD + (header_row or 0)
    head: list[Numbered] = []
    number = 0
    while len(head) < wanted:
        number += 1
        row = _next_row(rows, number)
        if row is None:
            break
        if _is_filled(row):
            head.append((number, row))
    return head


def frames(rows: Iterator[Cells], names: list[str], rows_before: int) -> Iterator[pl.DataFrame]:
    """Yield the rows that follow a file's first `rows_before`. The first frame has the columns and no rows."""
    yield _frame([], [], names)
    width = len(names)
    number = rows_before
    while True:
        previous_number = number
        # One flat list of cells, since thousands of living lists would keep the garbage collector busy.
        cells: list[str] = []
        numbers: list[int] = []
        try:
            for row in islice(rows, _ROWS_PER_FRAME):
                number += 1
                if len(row) != width or not row[0].strip():
                    if not _is_filled(row):
                        continue
                    row = _fitted(row, width, number)
                cells += row
                numbers.append(number)
        except csv.Error:
            raise _unclosed_quote(number + 1) from None
        if number == previous_number:
            return
        yield _frame(cells, numbers, names)


def _next_row(rows: Iterator[Cells], number: int) -> Cells | None:
    try:
        return next(rows, None)
    except csv.Error:
        raise _unclosed_quote(number) from None


def _unclosed_quote(number: int) -> InputError:
    return InputError(
        f"row {number} has a quotation mark that is not closed, "
        f"or a cell that is longer than the limit of {MAX_LINE:,} characters"
    )


def _is_filled(row: Cells) -> bool:
    """A lone quoted blank is a value. A blank line, or a row of blank cells, is not a row."""
    is_quoted_blank = len(row) == 1 and not row[0]
    return is_quoted_blank or bool("".join(row).strip())


def _fitted(row: Cells, width: int, number: int) -> Cells:
    """Return a row padded or cut to the header's width. Only blank cells may be cut off."""
    if "".join(row[width:]).strip():
        raise InputError(advised(f"row {number} has {len(row)} cells and the header has {width}.", "long_row"))
    padding = [""] * (width - len(row))
    return [*row[:width], *padding]


def _frame(cells: list[str], numbers: list[int], names: list[str]) -> pl.DataFrame:
    """Return a frame from the cells of its rows, given one row after another."""
    texts = unguarded(pl.Series(cells, dtype=pl.String))
    texts = texts.set(texts == "", None)
    columns = [texts.gather_every(len(names), offset).alias(name) for offset, name in enumerate(names)]
    return pl.DataFrame([*columns, pl.Series(ROW, numbers, pl.Int64)])
