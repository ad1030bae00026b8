"""Many values at once: the rows a user gives, checked against a schema and turned into typed columns."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import polars as pl

from cbr.earth import Point
from cbr.errors import InputError
from cbr.schema import thousands
from cbr.schema.fields import TEXTS, Field
from cbr.schema.given_rows import ROW, GivenColumn, GivenRows, Rows, Stray, as_list, is_text_series
from cbr.schema.schema import KEY, Schema
from cbr.schema.spelling import EXACT_WHOLE_NUMBERS
from cbr.schema.values import MAX_CELL, as_text, is_blank

_PLAIN_TEXT = Field(type="text")
_NATIVE_TYPES = {"number": pl.Float64, "boolean": pl.Boolean}


@dataclass(frozen=True)
class Queries:
    """Typed queries, a list of values for each field that any of them names.

    Attributes:
        notes: by position, what was not used of a query. One with a bad cell has no values at all.
        points: the place that each gives of itself, where a file has coordinates. It is no part of a query's key.
    """

    columns: dict[str, list[Any]]
    count: int
    notes: Mapping[int, str] = dataclasses.field(default_factory=dict)
    points: Sequence[Point | None] | None = None

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]], names: Iterable[str] = ()) -> "Queries":
        """Return stored values as queries, with these fields or else all that the rows name."""
        names = names or dict.fromkeys(name for row in rows for name in row)
        return cls({name: [row.get(name) for row in rows] for name in names}, len(rows))

    def rows(self) -> list[dict[str, Any]]:
        """Return every query as a mapping."""
        return [self.row(index) for index in range(self.count)]

    def take(self, rows: Iterable[int]) -> "Queries":
        """Return the queries at these positions."""
        chosen = list(rows)
        columns = {name: [values[row] for row in chosen] for name, values in self.columns.items()}
        notes = {position: self.notes[row] for position, row in enumerate(chosen) if row in self.notes}
        points = None if self.points is None else [self.points[row] for row in chosen]
        return Queries(columns, len(chosen), notes, points)

    def all_readable(self) -> "Queries":
        """Return these queries, or raise the error of the first that could not be read."""
        if self.notes:
            raise InputError(self.notes[min(self.notes)])
        return self

    def row(self, index: int) -> dict[str, Any]:
        """Return one query, without its missing values."""
        return {name: values[index] for name, values in self.columns.items() if values[index] is not None}


def stored_types(schema: Schema) -> dict[str, Any]:
    """Return each column's Polars type. A lenient number column is text, so that its strays are kept as typed."""
    types: dict[str, Any] = dict.fromkeys(schema.columns, pl.String)
    for name, field in schema.fields.items():
        if not field.lenient:
            types[name] = _NATIVE_TYPES.get(field.type, pl.String)
    return types


def typed_cases(schema: Schema, rows: Rows) -> tuple[pl.DataFrame, list[Stray]]:
    """Return cases in their stored form, and the strays of lenient fields. An id that was not given is null."""
    table = GivenRows(rows)
    table.require_known(schema.columns)
    strays: list[Stray] = []
    columns = []
    for name, dtype in stored_types(schema).items():
        field = schema.fields.get(name, _PLAIN_TEXT)
        if name in table.columns and name in schema.carried:
            table.columns[name] = table.encoded(name, schema.carried_types.get(name))
        column = _stored_column(table, name, field, dtype, strays)
        if field.required and column.has_nulls():
            first_gap = column.is_null().arg_true()[0]
            raise table.fault(name, first_gap, "a value is required")
        columns.append(column.alias(name))
    cases = pl.DataFrame(columns)
    require_distinct_ids(table, cases[KEY])
    return cases, strays


def _stored_column(table: GivenRows, name: str, field: Field, dtype: pl.DataType, strays: list[Stray]) -> pl.Series:
    if name not in table.columns:
        return pl.repeat(None, table.count, dtype=dtype, eager=True)
    column = _cast_column(table.columns[name], field)
    if column is not None:
        return column
    values = table.parse(name, field, strays if field.lenient else None)
    table.require_same_types(name, field, values)
    if field.lenient:
        values = [None if value is None else as_text(value) for value in values]
    return pl.Series(values, dtype=dtype)


def _cast_column(column: GivenColumn, field: Field) -> pl.Series | None:
    """Return the stored column by Polars alone, which is fast, or None if some value needs a closer look."""
    has_bounds = field.minimum is not None or field.maximum is not None
    if not isinstance(column, pl.Series) or field.values or field.parents or has_bounds:
        return None
    is_text = column.dtype == pl.String
    if is_text:
        column = column.str.strip_chars().replace("", None)
    if is_text and field.type in (*TEXTS, "symbol", "taxonomy"):
        return None if (column.str.len_chars() > MAX_CELL).any() else column
    if field.type != "number" or field.decimal == "," or not (is_text or column.dtype.is_numeric()):
        return None
    numbers = column.cast(pl.Float64, strict=False)
    are_numbers = numbers.null_count() == column.null_count() and numbers.is_finite().all()
    are_exact = column.dtype.is_float() or (numbers.abs() < EXACT_WHOLE_NUMBERS).all()
    if not (are_numbers and are_exact):
        return None
    return column.cast(pl.String) if field.lenient else numbers


def require_distinct_ids(table: GivenRows, ids: pl.Series) -> None:
    """Raise the error for the first id that an earlier row has too."""
    is_repeat = ids.is_not_null() & ~ids.is_first_distinct()
    if is_repeat.any():
        first_repeat = is_repeat.arg_true()[0]
        raise table.fault(KEY, first_repeat, f"the id {ids[first_repeat]!r} is used twice")


def typed_queries(schema: Schema, rows: Rows, *, is_batch: bool = False) -> Queries:
    """Return queries in their stored form. A query may hold any column of a case; only compared fields count.

    In a batch, a bad cell fails only its own query, and a frame may have other columns too.
    """
    table = GivenRows(rows)
    if is_batch and table.is_frame:
        table.keep_known(schema.columns)
    table.require_known(schema.columns)
    if is_batch:
        table.bad_cells = {}
    marks = thousands.marks_from_other_columns(unsettled_numbers(schema, table.columns))
    columns = {}
    for name, field in schema.compared.items():
        if name not in table.columns:
            continue
        if field.type != "number":
            columns[name] = table.parse(name, field, None, is_query=True)
            continue
        if name in marks:
            field = field.model_copy(update={"decimal": marks[name]})
        values = table.parse(name, field, [] if field.lenient else None, is_query=True)
        # Stray text among numbers counts as missing.
        columns[name] = [None if isinstance(value, str) else value for value in values]

    problems = table.bad_cells or {}
    for values in columns.values():
        for position in problems:
            values[position] = None
    return Queries(columns, table.count, problems)


def unsettled_numbers(schema: Schema, columns: Mapping[str, GivenColumn]) -> list[pl.Series]:
    """Return the columns of text that hold a number field whose decimal mark the schema does not name."""
    unsettled = []
    for name, column in columns.items():
        field = schema.fields.get(name)
        if field and field.type == "number" and not field.decimal and is_text_series(column):
            unsettled.append(cast(pl.Series, column).alias(name))
    return unsettled


def text_frame(rows: Rows) -> pl.DataFrame:
    """Return any rows as a frame of text, as a file's reader gives it."""
    table = GivenRows(rows)
    frame = pl.DataFrame([_text_column(column).alias(name) for name, column in table.columns.items()])
    return frame.with_columns(pl.Series(ROW, table.numbers, dtype=pl.Int64))


def _text_column(column: GivenColumn) -> pl.Series:
    if isinstance(column, pl.Series) and column.dtype == pl.String:
        return column
    return pl.Series([cell_text(cell) for cell in as_list(column)], dtype=pl.String)


def cell_text(cell: object) -> str | None:
    """Return any cell as text, or None if it is missing. A collection is `a;b`."""
    if isinstance(cell, str):
        # Polars takes no lone surrogates.
        return cell.encode(errors="replace").decode()
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    if isinstance(cell, list | tuple):
        return ";".join(map(as_text, cell))
    return None if is_blank(cell) else as_text(cell)
