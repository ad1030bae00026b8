"""The rows that a user gives, in any form, as columns of values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeAlias, cast

import polars as pl
from pydantic import BaseModel

from cbr.advice import advised
from cbr.errors import CellError, InputError, unknown
from cbr.schema.fields import Field
from cbr.schema.headers import matching_headers
from cbr.schema.nesting import flattened, parents_of
from cbr.schema.parsers import TooManyDigits, parser
from cbr.schema.python_types import encoded
from cbr.schema.values import Stored, is_blank, plain_value, present

# A file's reader adds this column, so that messages can give the row as the user's spreadsheet numbers it.
ROW = "cbr_row"
# Mappings, pydantic models, or a Polars or pandas frame. pandas need not be installed, so the type cannot name it.
Rows: TypeAlias = Any
GivenColumn: TypeAlias = pl.Series | list[Any]
_SHOWN_LENGTH = 60


@dataclass(frozen=True)
class Stray:
    """Text in a column of numbers. It counts as missing."""

    column: str
    row: int
    text: str


class GivenRows:
    """Mappings, pydantic models, or a Polars or pandas frame, seen as columns.

    Attributes:
        columns: the values as they were given, by column name.
        count: the number of rows.
        numbers: what messages call each row.
        is_frame: whether they came as a frame.
        bad_cells: if it is set, `parse` raises no error for a cell, and notes it here by its row's position.
    """

    def __init__(self, rows: Rows) -> None:
        self.columns: dict[str, GivenColumn]
        self.count: int
        self.numbers: Sequence[int] | pl.Series
        self._index_names: list[str] = []
        self.bad_cells: dict[int, str] | None = None
        self.is_frame: bool = rows.is_frame if isinstance(rows, GivenRows) else hasattr(rows, "columns")
        if isinstance(rows, GivenRows):
            self.columns = dict(rows.columns)
            self.count = rows.count
            self.numbers = rows.numbers
            self._index_names = rows._index_names
            return
        if isinstance(rows, pl.DataFrame):
            self.columns = dict(rows.to_dict())
            self.count = rows.height
        elif hasattr(rows, "iloc") and hasattr(rows, "columns"):
            index_columns = _named_index(rows)
            self._index_names = list(index_columns)
            self.columns = index_columns | {str(name): column.tolist() for name, column in rows.items()}
            self.count = len(rows)
        else:
            is_single = isinstance(rows, BaseModel | str) or hasattr(rows, "keys") or not isinstance(rows, Iterable)
            mappings = [as_mapping(row) for row in ([rows] if is_single else rows)]
            self.columns = _as_columns(mappings)
            self.count = len(mappings)
        numbers_in_file = self.columns.pop(ROW, range(1, self.count + 1))
        self.numbers = cast("Sequence[int] | pl.Series", numbers_in_file)

    def unnest(self, names: Sequence[str]) -> None:
        """Replace a column of mappings, such as `engine`, by the dotted columns it holds, such as `engine.power`."""
        if not any("." in name for name in names):
            return
        parents = parents_of(names)
        for parent in parents.intersection(self.columns):
            rows = []
            for value in self.columns.pop(parent):
                flat = flattened({parent: value}, parents.__contains__)
                # A group that is missing altogether leaves its fields missing.
                rows.append({name: part for name, part in flat.items() if name not in parents or not is_blank(part)})
            self.columns |= _as_columns(rows)

    def keep_known(self, names: Sequence[str]) -> None:
        """Keep the columns that have these names, in whatever case and spacing. With none such, all stay."""
        self.unnest(names)
        headers_by_name = matching_headers(names, self.columns)
        if headers_by_name:
            self.columns = {name: self.columns[header] for name, header in headers_by_name.items()}

    def require_known(self, names: Sequence[str]) -> None:
        """Unnest the columns, and refuse any that is not among these names. A frame's index need not be."""
        self.unnest(names)
        for name in set(self._index_names).difference(names):
            self.columns.pop(name, None)
        for name in self.columns:
            if name not in names:
                raise InputError(unknown("field", name, names))

    def parse(self, name: str, field: Field, strays: list[Stray] | None, *, is_query: bool = False) -> list[Stored]:
        """Return one column's stored values. Text that does not fit goes to `strays`, or is an error without them."""
        values = as_list(self.columns[name])
        parse = parser(name, field, values, is_query=is_query)
        parsed_texts: dict[str, Stored] = {}
        stored: list[Stored] = []
        for index, value in enumerate(values):
            try:
                if not isinstance(value, str):
                    stored.append(parse(value))
                    continue
                if value not in parsed_texts:
                    parsed_texts[value] = parse(value)
                stored.append(parsed_texts[value])
            except ValueError as expected:
                problem = f"{_quoted(value)} is not {expected}"
                if strays is not None and isinstance(value, str) and not isinstance(expected, TooManyDigits):
                    strays.append(Stray(name, self.numbers[index], value.strip()))
                    stored.append(value.strip())
                elif self.bad_cells is None:
                    raise self.fault(name, index, problem) from None
                else:
                    self.bad_cells.setdefault(index, f"Column {name!r}, row {self.numbers[index]}: {problem}.")
                    stored.append(None)
        return stored

    def require_same_types(self, name: str, field: Field, stored: list[Stored]) -> None:
        """Refuse an enumeration's member, or a list's or a set's, that would come back as something else."""
        column = self.columns[name]
        if isinstance(column, pl.Series):
            return
        for index, value in enumerate(column):
            if stored[index] and not _comes_back(field, value, stored[index]):
                raise self.fault(name, index, f"{_quoted(value)} is of another type than this field's other values")

    def encoded(self, name: str, python_type: str | None) -> GivenColumn:
        """Return a carried column as text. A frame's column of text is taken as it is."""
        column = self.columns[name]
        if is_text_series(column):
            return column
        texts: list[str | None] = []
        for index, value in enumerate(map(plain_value, as_list(column))):
            try:
                texts.append(None if is_blank(value) else encoded(python_type, value))
            except ValueError as expected:
                raise self.fault(name, index, f"{_quoted(value)} is not {expected}") from None
        return texts

    def fault(self, name: str, index: int, problem: str) -> InputError:
        """Return the error for one cell."""
        error = CellError(advised(f"Column {name!r}, row {self.numbers[index]}: {problem}.", "bad_cell"))
        error.problem = problem
        return error


def as_list(column: GivenColumn) -> list[Any]:
    """Return a column's values."""
    return column.to_list() if isinstance(column, pl.Series) else column


def is_text_series(column: GivenColumn) -> bool:
    """Say whether a column is a Polars series of text, as a file's reader gives it."""
    return isinstance(column, pl.Series) and column.dtype == pl.String


def as_mapping(row: object) -> Mapping[str, Any]:
    """Return a mapping as it is, a model's own fields, and the values of a `pandas.Series` or a `sqlite3.Row`."""
    if isinstance(row, BaseModel):
        try:
            # Asking for each field makes SQLModel load an expired row again.
            declared = {name: getattr(row, name) for name in type(row).model_fields}
            return declared | (getattr(row, "model_extra", None) or {})
        except Exception as error:
            raise InputError(f"The fields of this {type(row).__name__} cannot be read: {error}") from error
    if isinstance(row, Mapping):
        return row
    if not hasattr(row, "keys") or hasattr(row, "columns"):
        raise InputError(f"A case or query must be a mapping or a pydantic model, not {type(row).__name__}.")
    return {str(name): value for name, value in dict(cast(Mapping[object, Any], row)).items()}


def _named_index(frame: Rows) -> dict[str, list[object]]:
    """Return each named level of a pandas index as a column, unless the frame has a column of that name."""
    columns = {}
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            columns[str(name)] = frame.index.get_level_values(level).tolist()
    return columns


def _as_columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, GivenColumn]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _comes_back(field: Field, value: object, stored: Stored) -> bool:
    """Say whether each member of a collection, or an enumeration's member, is in what `stored` comes back as."""
    if field.type == "set" and isinstance(value, list | set | frozenset | tuple):
        members = [member for member in value if not is_blank(member)]
    elif isinstance(value, Enum):
        members = [value]
    else:
        return True
    returned = present(field, stored)
    returned_members = returned if field.type == "set" else [returned]
    trimmed = (member.strip() if type(member) is str else member for member in members)
    return all(member in returned_members for member in trimmed)


def _quoted(value: object) -> str:
    return repr(str(value)[:_SHOWN_LENGTH])
