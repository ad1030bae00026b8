"""From rows of cells, as in a CSV file or a sheet, to a table: the delimiter, the header, and empty rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

import polars as pl

from cbr.errors import InputError
from cbr.files.formats import MAX_COLUMNS, MAX_LINE
from cbr.schema.rows import ROW

# Given a file's first row: the column names if that row is data, else None.
Headless = Callable[[Sequence[str]], list[str] | None]
Numbered = tuple[int, Sequence[str]]
_LOOKAHEAD = 50
_DELIMITERS = ",;\t|"


def delimited_rows(lines: Iterator[str], *, tabs: bool) -> Iterator[Sequence[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    head = list(islice(lines, _LOOKAHEAD))
    if head and (hint := re.fullmatch(r"sep=(.)\s*", head[0])):
        delimiter, head[0] = hint[1], "\n"
    else:
        delimiter = max("\t" + _DELIMITERS if tabs else _DELIMITERS, key=lambda mark: _fit(head, mark))
    if not _fit(head, delimiter)[0]:
        # One column: a comma in it is part of the value, as in an address that nobody quoted.
        delimiter = "\x1f"
    reader = csv.reader(_unpadded(chain(head, lines), delimiter), delimiter=delimiter, strict=True)
    start = 1
    try:
        for row in reader:
            start = reader.line_num + 1
            yield row
    except csv.Error:
        raise InputError(f"the row that starts on line {start} has a quotation mark that is not closed") from None


def tables(rows: Iterable[Sequence[str]], chunk_rows: int, headless: Headless | None) -> Iterator[pl.DataFrame]:
    """At least one table, though it may have no rows."""
    # A lone quoted blank is a value. A blank line, or a row of blank cells, is not a row.
    filled = ((n, row) for n, row in enumerate(rows, 1) if len(row) == 1 and not row[0] or "".join(row).strip())
    head = list(islice(filled, _LOOKAHEAD))
    if not head:
        raise InputError("it is empty")
    start = _header_position([row for _, row in head])
    names = headless(head[start][1]) if headless else None
    body = chain(head[start + (names is None) :], filled)
    names = names or _column_names(head[start][1], [row for _, row in head[start + 1 :]])
    yield _table(list(islice(body, chunk_rows)), names)
    while chunk := list(islice(body, chunk_rows)):
        yield _table(chunk, names)


def _unpadded(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Spaces between a delimiter and a quoted value are padding, which the csv module would take for text."""
    mark = re.escape(delimiter)
    padded = re.compile(rf'(^|{mark}) *("(?:[^"]|"")*") *(?={mark}|\r?$)')
    for line in lines:
        yield padded.sub(r"\1\2", line) if ' "' in line or '" ' in line else line


def _fit(head: list[str], delimiter: str) -> tuple[bool, int, int]:
    """How well a delimiter splits the first lines: whether it finds a header, in how many rows, into how many cells."""
    rows = [row for row in csv.reader(_unpadded(head, delimiter), delimiter=delimiter) if "".join(row).strip()]
    if not rows:
        return False, 0, 0
    header = rows[_header_position(rows)]
    width = len(header)
    # Under a lone title, only a row of names is a header; otherwise the "title" was the header of one column.
    is_header = width > 1 and (len(rows[0]) > 1 or not any(re.match(r"\s*\d+\S* \S", cell) for cell in header))
    return is_header, sum(len(row) == width for row in rows) if is_header else 0, width


def _header_position(rows: Sequence[Sequence[str]]) -> int:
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


def _table(chunk: list[Numbered], names: list[str]) -> pl.DataFrame:
    width = len(names)
    rows = [row if len(row) == width else _fitted(number, row, width) for number, row in chunk]
    cells = zip(*rows, strict=True) if rows else [()] * width
    columns = [pl.Series(name, values, dtype=pl.String) for name, values in zip(names, cells, strict=True)]
    numbers = pl.Series(ROW, [number for number, _ in chunk], dtype=pl.Int64)
    return pl.DataFrame([*(column.replace("", None) for column in columns), numbers])


def _fitted(number: int, row: Sequence[str], width: int) -> Sequence[str]:
    if "".join(row[width:]).strip():
        raise InputError(
            f"row {number} has {len(row)} cells and the header has {width}. "
            "Put quotation marks around a value that holds the delimiter"
        )
    return [*row[:width], *[""] * (width - len(row))]
