"""`1.090` may be a thousand and ninety. Where something speaks for that, it is not read as a fraction unasked."""

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.schema.spelling import DECORATION


def require_clear_cases(column: pl.Series, *, semicolons: bool) -> None:
    """Refuse a point that could group thousands: beside `955`, or in a file whose decimal mark may be a comma."""
    marked = _could_group(column)
    if len(marked) and (semicolons or column.str.contains(r"^\s*-?\d{3}\s*$").any()):
        raise InputError(advised(_doubt(marked), "thousands"))


def require_clear_queries(column: pl.Series, cases: pl.Series) -> None:
    """Refuse a point that could group thousands: where the cases run into them, and a fraction would lie far below."""
    if not len(marked := _could_group(column)):
        return
    sizes, smallest = cases.filter(cases != 0).abs(), marked.cast(pl.Float64).abs().sort()[0]
    if (sizes >= 1000).any() and (sizes > 10 * smallest).all():
        raise InputError(f"{_doubt(marked)} Leave out the thousands marks, or name `decimal` in the schema.")


def _could_group(column: pl.Series) -> pl.Series:
    """The values with a mark, if every one of them could be grouped by a point."""
    marked = column.filter(column.str.contains(r"\d[.,]\d")).str.replace_all(DECORATION.pattern, "")
    return marked if marked.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$").all() else marked.clear()


def _doubt(marked: pl.Series) -> str:
    return f"In column {marked.name!r}, {marked[0]!r} could be {float(marked[0]):g} or {marked[0].replace('.', '')}."
