"""Many values at once: the rows a user gives, checked against a schema and turned into typed columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeAlias

import polars as pl
from pydantic import BaseModel

from cbr.advice import advised
from cbr.errors import CellError, InputError, unknown
from cbr.schema.fields import TEXTS, Field
from cbr.schema.nesting import flattened, parents_of
from cbr.schema.python_types import encoded
from cbr.schema.schema import KEY, Schema
from cbr.schema.values import MAX_CELL, as_text, is_blank, parser, present

# A file's reader adds this column, so that messages can give the row as the user's spreadsheet numbers it.
ROW = "cbr_row"
# Mappings, pydantic models, or a Polars or pandas frame. pandas need not be installed, so the type cannot name it.
Rows: TypeAlias = Any
Given: TypeAlias = pl.Series | list[Any]
_PLAIN_TEXT = Field(type="text")


@dataclass(frozen=True)
class Stray:
    """Text in a column of numbers. It counts as missing."""

    column: str
    row: int
    text: str


@dataclass(frozen=True)
class Queries:
    """Typed queries, a list of values for each field that any of them names."""

    columns: dict[str, list[Any]]
    count: int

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
        return Queries({name: [values[row] for row in chosen] for name, values in self.columns.items()}, len(chosen))

    def row(self, index: int) -> dict[str, Any]:
        """Return one query, without its missing values."""
        return {name: values[index] for name, values in self.columns.items() if values[index] is not None}


class GivenRows:
    """Mappings, pydantic models, or a Polars or pandas frame, seen as columns."""

    def __init__(self, rows: Rows) -> None:
        self.columns: dict[str, Given]
        self.count: int
        if isinstance(rows, GivenRows):
            self.columns, self.count = rows.columns | {ROW: rows.numbers}, rows.count  # type: ignore[assignment]
        elif isinstance(rows, pl.DataFrame):
            self.columns, self.count = dict(rows.to_dict()), rows.height
        elif hasattr(rows, "iloc") and hasattr(rows, "columns"):
            self.columns, self.count = {str(name): column.tolist() for name, column in rows.items()}, len(rows)
        else:
            single = isinstance(rows, Mapping | BaseModel | str) or not isinstance(rows, Iterable)
            mappings = [as_mapping(row) for row in ([rows] if single else rows)]
            names = dict.fromkeys(name for row in mappings for name in row)
            self.columns, self.count = {name: [row.get(name) for row in mappings] for name in names}, len(mappings)
        self.numbers: Sequence[int] | pl.Series = self.columns.pop(ROW, range(1, self.count + 1))

    def unnest(self, names: Sequence[str]) -> None:
        """Put the columns of dotted names in place of a column of mappings that holds them."""
        parents = parents_of(names) if any("." in name for name in names) else set()
        for parent in parents.intersection(self.columns):
            rows = [flattened({parent: value}, parents.__contains__) for value in self.columns.pop(parent)]
            rows = [
                {name: value for name, value in row.items() if name not in parents or not is_blank(value)}
                for row in rows
            ]
            inner = dict.fromkeys(name for row in rows for name in row)
            self.columns |= {name: [row.get(name) for row in rows] for name in inner}

    def require_known(self, names: Sequence[str]) -> None:
        """Refuse a column that is not among these names, or that holds no such ones."""
        self.unnest(names)
        for name in self.columns:
            if name not in names:
                raise InputError(unknown("field", name, names))

    def parse(self, name: str, field: Field, strays: list[Stray] | None, *, is_query: bool = False) -> list[Any]:
        """One column's stored values. Without a list for the strays, the first one is an error."""
        given = self.columns[name]
        values = given.to_list() if isinstance(given, pl.Series) else given
        parse, seen = parser(name, field, values, is_query=is_query), {}
        parsed: list[Any] = []
        for index, value in enumerate(values):
            try:
                if not isinstance(value, str):
                    parsed.append(parse(value))
                    continue
                if value not in seen:
                    seen[value] = parse(value)
                parsed.append(seen[value])
            except ValueError as expected:
                if strays is None or not isinstance(value, str):
                    raise self.fault(name, index, f"{str(value)[:60]!r} is not {expected}") from None
                strays.append(Stray(name, self.numbers[index], value.strip()))
                parsed.append(value.strip())
        return parsed

    def require_same_types(self, name: str, field: Field, stored: list[Any]) -> None:
        """Refuse an enumeration's member, or a list's or a set's, that would come back as something else."""
        given = self.columns[name]
        for index, value in enumerate(() if isinstance(given, pl.Series) else given):
            is_several = field.type == "set" and isinstance(value, list | set | frozenset | tuple)
            if stored[index] and (is_several or isinstance(value, Enum)):
                kept, members = present(field, stored[index]), value if is_several else [value]
                wanted = (own.strip() if type(own) is str else own for own in members if not is_blank(own))
                if any(own not in (kept if field.type == "set" else [kept]) for own in wanted):
                    raise self.fault(
                        name, index, f"{str(value)[:60]!r} is of another type than this field's other values"
                    )

    def encoded(self, name: str, python_type: str | None) -> Given:
        """Return a carried column as text. A frame's column of text is taken as it is."""
        given, texts = self.columns[name], list[str | None]()
        if isinstance(given, pl.Series) and given.dtype == pl.String:
            return given
        for index, value in enumerate(map(plain_value, given.to_list() if isinstance(given, pl.Series) else given)):
            try:
                texts.append(None if is_blank(value) else encoded(python_type, value))
            except ValueError as expected:
                raise self.fault(name, index, f"{str(value)[:60]!r} is not {expected}") from None
        return texts

    def fault(self, name: str, index: int, problem: str) -> InputError:
        """Return the error for one cell."""
        error = CellError(advised(f"Column {name!r}, row {self.numbers[index]}: {problem}.", "bad_cell"))
        error.problem = problem
        return error


def stored_types(schema: Schema) -> dict[str, Any]:
    """Return each column's Polars type. A lenient number column is text, so that its strays are kept as typed."""
    native = {"number": pl.Float64, "boolean": pl.Boolean}
    types = {name: pl.String if f.lenient else native.get(f.type, pl.String) for name, f in schema.fields.items()}
    return {name: types.get(name, pl.String) for name in schema.columns}


def typed_cases(schema: Schema, rows: Rows) -> tuple[pl.DataFrame, list[Stray]]:
    """Cases in their stored form. An id that was not given is null."""
    given = GivenRows(rows)
    given.require_known(schema.columns)
    strays: list[Stray] = []
    columns = []
    for name, dtype in stored_types(schema).items():
        field = schema.fields.get(name, _PLAIN_TEXT)
        if name in given.columns and name in schema.carried:
            given.columns[name] = given.encoded(name, schema.carried_types.get(name))
        if name not in given.columns:
            column = pl.repeat(None, given.count, dtype=dtype, eager=True)
        elif (plain := _plain_column(given.columns[name], field)) is not None:
            column = plain
        else:
            values = given.parse(name, field, strays if field.lenient else None)
            given.require_same_types(name, field, values)
            column = pl.Series([v if v is None or not field.lenient else as_text(v) for v in values], dtype=dtype)
        if field.required and column.has_nulls():
            raise given.fault(name, column.is_null().arg_true()[0], "a value is required")
        columns.append(column.alias(name))
    cases = pl.DataFrame(columns)
    repeats = (cases[KEY].is_not_null() & ~cases[KEY].is_first_distinct()).arg_true()
    if len(repeats):
        raise given.fault(KEY, repeats[0], f"the id {cases[KEY][repeats[0]]!r} is used twice")
    return cases, strays


def typed_queries(schema: Schema, rows: Rows) -> Queries:
    """Return queries in their stored form. A query may hold any column of a case; only compared fields count."""
    given, columns = GivenRows(rows), {}
    given.require_known(schema.columns)
    for name, field in schema.compared.items():
        if name in given.columns:
            is_number = field.type == "number"
            values = given.parse(name, field, [] if is_number and field.lenient else None, is_query=True)
            columns[name] = [None if isinstance(value, str) else value for value in values] if is_number else values
    return Queries(columns, given.count)


def text_frame(rows: Rows) -> pl.DataFrame:
    """Any rows as a frame of text, as a file's reader gives it."""
    given = GivenRows(rows)
    frame = pl.DataFrame([_text_column(values).alias(name) for name, values in given.columns.items()])
    return frame.with_columns(pl.Series(ROW, given.numbers, dtype=pl.Int64))


def _text_column(values: Given) -> pl.Series:
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        return values
    cells = values.to_list() if isinstance(values, pl.Series) else values
    return pl.Series([cell_text(cell) for cell in cells], dtype=pl.String)


def cell_text(cell: Any) -> str | None:
    """Return any cell as text, or None if it is missing."""
    if isinstance(cell, str):
        return cell.encode(errors="replace").decode()
    if isinstance(cell, list | tuple | set | frozenset):
        return ";".join(map(as_text, sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell))
    return None if is_blank(cell) else as_text(cell)


def _plain_column(given: Given, field: Field) -> pl.Series | None:
    """The column by Polars alone, where no value needs a closer look."""
    has_bounds = field.minimum is not None or field.maximum is not None
    if not isinstance(given, pl.Series) or field.values or field.parents or has_bounds:
        return None
    if given.dtype == pl.String:
        given = given.str.strip_chars().replace("", None)
        if field.type in (*TEXTS, "symbol", "taxonomy"):
            return None if (given.str.len_chars() > MAX_CELL).any() else given
    if field.type == "number" and field.decimal != "," and (given.dtype == pl.String or given.dtype.is_numeric()):
        numbers = given.cast(pl.Float64, strict=False)
        is_exact = not (given.dtype.is_integer() or given.dtype.is_decimal()) or (numbers.abs() < 2**53).all()
        if numbers.null_count() == given.null_count() and numbers.is_finite().all() and is_exact:
            return given.cast(pl.String) if field.lenient else numbers
    return None


def plain_value(value: Any) -> Any:
    """Return one of NumPy's values as Python's own."""
    return value.tolist() if getattr(value, "ndim", None) is not None else value


def as_mapping(row: Any) -> Mapping[str, Any]:
    """Return a mapping as it is, and a model's own fields."""
    if isinstance(row, BaseModel):
        try:
            # Asking for each field makes SQLModel load an expired row again.
            return {name: getattr(row, name) for name in type(row).model_fields} | (
                getattr(row, "model_extra", None) or {}
            )
        except Exception as error:
            raise InputError(f"The fields of this {type(row).__name__} cannot be read: {error}") from error
    if not isinstance(row, Mapping):
        raise InputError(f"A case or query must be a mapping or a pydantic model, not {type(row).__name__}.")
    return row
