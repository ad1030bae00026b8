"""CSV and TSV. Polars reads the text for as long as it keeps strictly to the format, and the csv module any other."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import polars as pl

from cbr.files import grid
from cbr.files.formats import MAX_LINE
from cbr.files.text import lines
from cbr.schema import ROW

_DELIMITERS = ",;\t|"
_BLOCKS_AT_ONCE = 16


def tables(blocks: Iterator[str], headless: grid.Headless | None, *, tabs: bool) -> Iterator[pl.DataFrame]:
    """Yield delimited text as tables. The first has the columns and no rows."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
    first, marks = next(blocks, ""), "\t" + _DELIMITERS if tabs else _DELIMITERS
    if hint := re.match(r"sep=(.) *(?=[\r\n])", first):
        marks, first = hint[1], first[hint.end() :]
    head = "".join(islice(lines(first), grid.LOOKAHEAD))
    delimiter = max(marks, key=lambda mark: _fit(head, mark))
    if not _fit(head, delimiter)[0]:
        # One column: a comma in it is part of the value, as in an address that nobody quoted.
        yield from grid.tables(_rows(chain([first], blocks), "\x1f"), headless)
        return
    opening = list(_rows([first], delimiter)) if _is_strict(first, delimiter) else []
    if len(opening) < grid.LOOKAHEAD:
        yield from grid.tables(_rows(chain([first], blocks), delimiter), headless)
        return
    yield from (opened := list(grid.tables(opening, headless)))
    names, done = opened[0].drop(ROW).columns, len(opening)
    while text := "".join(islice(blocks, _BLOCKS_AT_ONCE)):
        if (table := _strictly_read(text, delimiter, names)) is None:
            yield from grid.body(_rows(chain([text], blocks), delimiter), names, done)
            return
        is_blank = pl.all_horizontal(column.str.strip_chars().fill_null("") == "" for column in table)
        yield table.with_row_index(ROW, done + 1).select(pl.exclude(ROW), pl.col(ROW).cast(pl.Int64)).filter(~is_blank)
        done += table.height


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


def _rows(blocks: Iterable[str], delimiter: str) -> Iterator[Sequence[str]]:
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
    """How well a delimiter splits the first lines: whether it finds a header, in how many rows, into how many cells."""
    rows = [row for row in csv.reader(_unpadded(head, delimiter), delimiter=delimiter) if "".join(row).strip()]
    if not rows:
        return False, 0, 0
    header = rows[grid.header_position(rows)]
    width = len(header)
    # Under a lone title, only a row of names is a header; otherwise the "title" was the header of one column.
    is_header = width > 1 and (len(rows[0]) > 1 or not any(re.match(r"\s*\d+\S* \S", cell) for cell in header))
    return is_header, sum(len(row) == width for row in rows) if is_header else 0, width
