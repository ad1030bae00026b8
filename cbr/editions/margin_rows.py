"""The rows of a spreadsheet that are no cases: units under the header, and totals at the foot."""

import math
import re

import polars as pl

from cbr.schema import ROW, cell_text
from cbr.schema.spelling import read_number

_TOTAL_LABEL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)
# A dash, or a word in brackets such as `(m2)`.
_UNIT = re.compile(r"-+|[(\[][^\d)\]][^)\]]{0,15}[)\]]")
# With fewer, a row may be a case that lacks a value, or equal the one above it.
_FEWEST_UNITS = 2
_FEWEST_SUMMED_ROWS = 2
# The rows above a total may be shown rounded.
_SUM_TOLERANCE = 1e-4


def without_margin_rows(table: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Return a table without a row of units or of totals, and a note for each row that is left out."""
    columns = [name for name in table.columns if name != ROW]
    notes = []
    if table.height > _FEWEST_SUMMED_ROWS and _starts_with_units(table, columns):
        table = table[1:]
        notes.append("The row under the header holds only units or dashes, and is left out.")
    if table.height > _FEWEST_SUMMED_ROWS and _ends_with_totals(table, columns):
        table = table[:-1]
        notes.append("The last row holds the totals of the others, and is left out.")
    return table, notes


def _starts_with_units(table: pl.DataFrame, columns: list[str]) -> bool:
    """Say whether each filled cell of the first row is a unit that stands over numbers."""
    filled_columns = [name for name in columns if _text(table[name][0])]
    if len(filled_columns) < _FEWEST_UNITS:
        return False
    if not all(_UNIT.fullmatch(_text(table[name][0])) for name in filled_columns):
        return False
    return any(read_number(_text(table[name][1]), ".") is not None for name in filled_columns)


def _ends_with_totals(table: pl.DataFrame, columns: list[str]) -> bool:
    """Say whether the last row is labelled as a total, and holds a column's sum. A firm named Total does not."""
    if not any(_TOTAL_LABEL.fullmatch(_text(table[name][-1])) for name in columns):
        return False
    return any(_ends_with_sum(table[name], decimal_mark) for name in columns for decimal_mark in ".,")


def _ends_with_sum(column: pl.Series, decimal_mark: str) -> bool:
    total = read_number(_text(column[-1]), decimal_mark)
    if not total:
        return False
    numbers = [read_number(_text(cell), decimal_mark) for cell in column[:-1]]
    summands = [number for number in numbers if number]
    return len(summands) >= _FEWEST_SUMMED_ROWS and math.isclose(sum(summands), total, rel_tol=_SUM_TOLERANCE)


def _text(cell: object) -> str:
    return (cell_text(cell) or "").strip()
