"""From rows of cells, as in a CSV file or a sheet, to frames. Empty rows are left out."""

import csv
from collections.abc import Iterator
from itertools import chain, islice

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.header import Cells, Numbered
from cbr.schema import ROW

LOOKAHEAD = 50
_AT_ONCE = 5_000


def first_rows(rows: Iterator[Cells], header_row: int | None) -> list[Numbered]:
    """Return enough filled rows to find the header in, or to see the rows under a given one."""
    head, count, wanted = list[Numbered](), 0, LOOKAHEAD + (header_row or 0)
    while len(head) < wanted and (row := _taken(rows, 1, count)):
        count += 1
        head += [(count, row[0])] if _is_filled(row[0]) else []
    return head


def frames(rows: Iterator[Cells], names: list[str], done: int) -> Iterator[pl.DataFrame]:
    """Yield the rows that follow a file's first `done`. The first frame has the columns and no rows."""
    yield _frame([], names, 1)
    while chunk := _taken(rows, _AT_ONCE, done):
        yield _frame(chunk, names, done + 1)
        done += len(chunk)


def _taken(rows: Iterator[Cells], count: int, done: int) -> list[Cells]:
    taken: list[Cells] = []
    try:
        taken.extend(islice(rows, count))
    except csv.Error:
        raise InputError(
            f"row {done + len(taken) + 1} has a quotation mark that is not closed, or text after the closing one"
        ) from None
    return taken


def _is_filled(row: Cells) -> bool:
    """A lone quoted blank is a value. A blank line, or a row of blank cells, is not a row."""
    return len(row) == 1 and not row[0] or bool("".join(row).strip())


def _frame(rows: list[Cells], names: list[str], first: int) -> pl.DataFrame:
    width, blank = len(names), []
    for at in [at for at, row in enumerate(rows) if len(row) != width or not row[0].strip()]:
        blank += [] if _is_filled(rows[at]) else [first + at]
        rows[at] = _fitted(first + at, rows[at], width)
    cells = list(chain.from_iterable(rows))
    columns = [pl.Series(name, cells[at::width], dtype=pl.String).replace("", None) for at, name in enumerate(names)]
    numbers = pl.int_range(first, first + len(rows), eager=True).alias(ROW)
    return pl.DataFrame([*columns, numbers]).filter(~numbers.is_in(blank))


def _fitted(number: int, row: Cells, width: int) -> Cells:
    if "".join(row[width:]).strip():
        raise InputError(advised(f"row {number} has {len(row)} cells and the header has {width}.", "long_row"))
    return [*row[:width], *[""] * (width - len(row))]
