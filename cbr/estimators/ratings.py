"""Reading a table of ratings: who rated which item, and how."""

import re
from collections.abc import Mapping

import polars as pl

from cbr.errors import InputError, unknown
from cbr.schema import ROW, Rows, Schema, text_frame, typed_cases

_USUAL_HEADERS = {
    "user": "user|customer|person|member|reader|viewer",
    "item": "item|movie|film|product|book|song|title",
    "rating": "rating|score|stars",
}
_SCHEMA = {
    "fields": {
        "user": {"type": "symbol", "required": True},
        "item": {"type": "symbol", "required": True},
        "rating": {"type": "number"},
    }
}


def ratings_table(rows: Rows, named_columns: Mapping[str, str]) -> pl.DataFrame:
    """Return the columns `user`, `item` and `rating`. A user's later rating of an item replaces the earlier one."""
    table = text_frame(rows)
    columns = _columns_of_fields(table.drop(ROW).columns, named_columns)
    texts = pl.DataFrame({field: table[header] for field, header in columns.items()} | {ROW: table[ROW]})
    # A name with two spaces, or a no-break one, is no other user or item.
    texts = texts.with_columns(pl.col("user", "item").str.replace_all(r"\s+", " "))
    typed, _ = typed_cases(Schema.load(_SCHEMA), texts)
    ratings = typed.drop_nulls("rating")
    if ratings.is_empty():
        raise InputError("The table holds no ratings.")
    return ratings.unique(["user", "item"], keep="last", maintain_order=True)


def _columns_of_fields(headers: list[str], named_columns: Mapping[str, str]) -> dict[str, str]:
    """Return each field's column: the one that was named, or else the only one with a usual header."""
    for field, header in named_columns.items():
        if field not in _USUAL_HEADERS:
            raise InputError(unknown("field", field, _USUAL_HEADERS))
        if header not in headers:
            raise InputError(unknown("column", header, headers))
    columns = dict(named_columns)
    for field, usual in _USUAL_HEADERS.items():
        if field in columns:
            continue
        matches = [header for header in headers if re.fullmatch(rf"(?i)({usual})[\W_]?(id)?", header)]
        if len(matches) != 1:
            raise InputError(f"Name the column that holds the {field} with --map {field}=COLUMN: {', '.join(headers)}.")
        columns[field] = matches[0]
    return columns
