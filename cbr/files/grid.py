"""From rows of cells, as in a CSV file or a sheet, to a table: the header, and empty rows."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

import polars as pl

from cbr.errors import InputError
from cbr.files.formats import MAX_COLUMNS
from cbr.schema import ROW

# Given a file's first row: the column names if that row is data, else None.
Headless = Callable[[Sequence[str]], list[str] | None]
Numbered = tuple[int, Sequence[str]]
LOOKAHEAD = 50
_AT_ONCE = 5_000


def tables(rows: Iterable[Sequence[str]], headless: Headless | None) -> Iterator[pl.DataFrame]:
    """Yield rows of cells as tables. The first has the columns and no rows."""
    rows, head, count = iter(rows), list[Numbered](), 0
    while len(head) < LOOKAHEAD and (row := _taken(rows, 1, count)):
        count += 1
        head += [(count, row[0])] if _is_filled(row[0]) else []
    if not head:
        raise InputError("it is empty")
    start = header_position([row for _, row in head])
    names = headless(head[start][1]) if headless else None
    done, known = head[start][0] - (names is not None), dict(head)
    names = names or _column_names(head[start][1], [row for _, row in head[start + 1 :]])
    yield _table([], names, 1)
    yield from body(chain((known.get(number, ()) for number in range(done + 1, count + 1)), rows), names, done)


def body(rows: Iterator[Sequence[str]], names: list[str], done: int) -> Iterator[pl.DataFrame]:
    """The rows that follow the first `done`."""
    while chunk := _taken(rows, _AT_ONCE, done):
        yield _table(chunk, names, done + 1)
        done += len(chunk)


def _taken(rows: Iterator[Sequence[str]], count: int, done: int) -> list[Sequence[str]]:
    taken: list[Sequence[str]] = []
    try:
        taken.extend(islice(rows, count))
    except csv.Error:
        raise InputError(f"row {done + len(taken) + 1} has a quotation mark that is not closed") from None
    return taken


def _is_filled(row: Sequence[str]) -> bool:
    """A lone quoted blank is a value. A blank line, or a row of blank cells, is not a row."""
    return len(row) == 1 and not row[0] or bool("".join(row).strip())


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """The first row that fills most of the table's width. Rows above it are titles."""
    counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]
    return next(position for position, count in enumerate(counts) if count > usual / 2 or count == usual)


def _column_names(header: Sequence[str], sample: list[Sequence[str]]) -> list[str]:
    names = [cell.strip() for cell in header]
    while len(names) > 1 and not names[-1] and not any("".join(row[len(names) - 1 :]).strip() for row in sample):
        names.pop()
    if len(names) > MAX_COLUMNS:
        raise InputError(f"it has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}")
    names = [name or f"column_{position}" for position, name in enumerate(names, 1)]
    for name, count in Counter([*names, ROW]).items():
        if count > 1:
            raise InputError(f"two columns are named {name!r}. Rename one")
    return names


def _table(rows: list[Sequence[str]], names: list[str], first: int) -> pl.DataFrame:
    width, blank = len(names), []
    for at in [at for at, row in enumerate(rows) if len(row) != width or not row[0].strip()]:
        blank += [] if _is_filled(rows[at]) else [first + at]
        rows[at] = _fitted(first + at, rows[at], width)
    cells = list(chain.from_iterable(rows))
    columns = [pl.Series(name, cells[at::width], dtype=pl.String).replace("", None) for at, name in enumerate(names)]
    numbers = pl.int_range(first, first + len(rows), eager=True).alias(ROW)
    return pl.DataFrame([*columns, numbers]).filter(~numbers.is_in(blank))


def _fitted(number: int, row: Sequence[str], width: int) -> Sequence[str]:
    if "".join(row[width:]).strip():
        raise InputError(
            f"row {number} has {len(row)} cells and the header has {width}. "
            "Put quotation marks around a value that holds the delimiter"
        )
    return [*row[:width], *[""] * (width - len(row))]
