"""Columns whose marks could group thousands: `1.090` and `1,090` may each be a thousand and ninety, or a fraction."""

from collections.abc import Sequence

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.schema import spelling
from cbr.schema.values import without_gaps

# A column is numbers if this share of its values are.
MOSTLY = 0.9
NUMERIC = r"^[-+]?[\d.,'\s]*\d[\d.,]*([eE][-+]?\d+)?$"
_EITHER_WAY = r"^[-+(]?[1-9][0-9]{0,2}[.,][0-9]{3}[-)]?$"


def marks_from_other_columns(columns: Sequence[pl.Series], *, semicolons: bool = False) -> dict[str, str]:
    """Return the decimal mark of each column that leaves it open, where the table's other numbers show it.

    `1,840` is 1840 beside a column with `1,250,000`, and `1.500` is 1500 beside one with `1.234,5`.
    `semicolons` says that the table is text with `;` between its cells.
    """
    if not any(column.str.contains(r"\d,\d").any() for column in columns):
        return {}
    open_columns = [column for column in columns if _is_open(column)]
    mark = _table_mark(columns) if open_columns else None
    if mark is None:
        return {}
    if mark == "," and not semicolons:
        for column in open_columns:
            _require_typed_points(column)
    return {column.name: mark for column in open_columns}


def require_clear_cases(column: pl.Series, *, semicolons: bool) -> None:
    """Refuse a point that could group thousands: beside `955`, or in a file whose decimal mark may be a comma."""
    doubtful = _doubtful_points(column)
    if doubtful.is_empty():
        return
    if semicolons or column.str.contains(r"^\s*-?\d{3}\s*$").any():
        raise InputError(advised(_both_readings(doubtful), "thousands"))


def require_clear_queries(column: pl.Series, cases: pl.Series) -> None:
    """Refuse a point that could group thousands, if the cases run into thousands and a fraction lies far below all."""
    doubtful = _doubtful_points(column)
    if doubtful.is_empty():
        return
    sizes = cases.filter(cases != 0).abs()
    fractions = doubtful.cast(pl.Float64).abs()
    smallest = fractions.sort()[0]
    if (sizes >= 1000).any() and (sizes > 10 * smallest).all():
        raise InputError(f"{_both_readings(doubtful)} Leave out the thousands marks, or name `decimal` in the schema.")


def _table_mark(columns: Sequence[pl.Series]) -> str | None:
    """Return the decimal mark on which a table's columns of numbers agree.

    Columns that group thousands decide. A bare `3.5` proves nothing, since a workbook's number cells all read so,
    but it does cast doubt on a bare `3,5`.
    """
    grouped_marks = set()
    bare_marks = set()
    for column in filter(_holds_numbers, columns):
        texts = _marked(column).unique().to_list()
        mark = spelling.proven_mark(texts)
        if mark is None:
            continue
        proofs = (text for text in texts if spelling.only_possible_mark(text) == mark)
        if any(spelling.THOUSANDS_MARKS[mark] in text for text in proofs):
            grouped_marks.add(mark)
        else:
            bare_marks.add(mark)
    if grouped_marks:
        return grouped_marks.pop() if len(grouped_marks) == 1 else None
    return "," if bare_marks == {","} else None


def _require_typed_points(column: pl.Series) -> None:
    """Refuse `1.125`, which may be a number cell of a workbook or of JSON. Only typed text ends in a zero: `1.500`."""
    doubtful = _doubtful_points(column)
    if len(doubtful) and not doubtful.str.ends_with("0").any():
        raise InputError(advised(_both_readings(doubtful), "thousands"))


def _holds_numbers(column: pl.Series) -> bool:
    bare = without_gaps(column).str.replace_all(spelling.DECORATION.pattern, "")
    return bare.str.contains(NUMERIC).sum() >= MOSTLY * len(bare)


def _marked(column: pl.Series) -> pl.Series:
    """Return the values with a point or a comma between digits, without currency signs and spaces."""
    marked = column.filter(column.str.contains(r"\d[.,]\d"))
    return marked.str.replace_all(spelling.DECORATION.pattern, "")


def _is_open(column: pl.Series) -> bool:
    """Say whether a column holds numbers with marks, and each of them reads either way."""
    marked = _marked(column)
    return len(marked) > 0 and marked.str.contains(_EITHER_WAY).all() and _holds_numbers(column)


def _doubtful_points(column: pl.Series) -> pl.Series:
    """Return the values with a mark if every one of them could be grouped by a point, and else none."""
    marked = _marked(column)
    return marked if marked.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$").all() else marked.clear()


def _both_readings(doubtful: pl.Series) -> str:
    text = doubtful[0]
    return f"In column {doubtful.name!r}, {text!r} could be {float(text):g} or {text.replace('.', '')}."
