"""Noting the Python types of new cases in the schema, so that their values come back as they were given."""

from collections.abc import Callable
from decimal import Decimal
from enum import Enum

import polars as pl

from cbr.schema.fields import Field
from cbr.schema.given_rows import GivenColumn, GivenRows, is_text_series
from cbr.schema.python_types import decoded, python_type
from cbr.schema.schema import Schema
from cbr.schema.values import as_text, is_blank, plain_value


def with_python_types(schema: Schema, rows: GivenRows, stored_column: Callable[[str], pl.Series]) -> Schema:
    """Return the schema with a Python type for each column that these rows are the first to need one in.

    A column gets none where that would change how one of its stored values reads.
    """
    fields = dict(schema.fields)
    carried_types = dict(schema.carried_types)
    for name, column in rows.columns.items():
        if not _may_take_type(schema, name, column):
            continue
        field = fields.get(name)
        type_name = _first_python_type(field, column)
        if type_name is None or not _reads_the_same(type_name, field, stored_column(name)):
            continue
        if field:
            fields[name] = field.model_copy(update={"python_type": type_name})
        else:
            carried_types[name] = type_name
    return schema.model_copy(update={"fields": fields, "carried_types": carried_types})


def _may_take_type(schema: Schema, name: str, column: GivenColumn) -> bool:
    """Say whether a column has no Python type yet, and is given in a form that can hold values which need one."""
    if name in schema.fields:
        return not schema.fields[name].python_type and not isinstance(column, pl.Series)
    return name in schema.carried and name not in schema.carried_types and not is_text_series(column)


def _first_python_type(field: Field | None, column: GivenColumn) -> str | None:
    values = [plain_value(value) for value in column if not is_blank(value)]
    if field and field.type == "set":
        collections = [value for value in values if isinstance(value, list | set | frozenset | tuple)]
        values = [member for collection in collections for member in collection]
    elif field:
        # Other values take the field's own type, as a number does in a field of symbols.
        kept_class = Decimal if field.type == "number" else Enum
        values = [value for value in values if isinstance(value, kept_class)]
    for cls in dict.fromkeys(map(type, values)):
        type_name = python_type(cls)
        if type_name:
            return type_name
    return None


def _reads_the_same(type_name: str, field: Field | None, stored: pl.Series) -> bool:
    values = stored.drop_nulls().unique().to_list()
    if field and field.type == "set":
        values = [member for value in values for member in value.split(";")]
    return all(decoded(type_name, as_text(value)) == value for value in values)
