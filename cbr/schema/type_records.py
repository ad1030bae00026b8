"""Noting the Python types of new cases in the schema, so that their values come back as they were given."""

from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from typing import Any

import polars as pl

from cbr.schema.given_rows import GivenRows
from cbr.schema.python_types import decoded, python_type
from cbr.schema.schema import Schema
from cbr.schema.values import as_text, is_blank, plain_value


def with_python_types(schema: Schema, given: GivenRows, stored: Callable[[str], pl.Series]) -> Schema:
    """Return the schema with a Python type for each column that these rows are the first to need one in.

    A column gets none where that would change how one of its `stored` values reads.
    """
    fields, carried = dict(schema.fields), dict(schema.carried_types)
    for name, column in given.columns.items():
        field = fields.get(name)
        is_open = not field.python_type if field else name in schema.carried and name not in carried
        if not is_open or isinstance(column, pl.Series) and (field or column.dtype == pl.String):
            continue
        values = [plain_value(value) for value in column if not is_blank(value)]
        if field and field.type == "set":
            values = [member for own in values if isinstance(own, list | set | frozenset | tuple) for member in own]
        elif field:
            # Other values take the field's own type, as a number does in a field of symbols.
            values = [value for value in values if isinstance(value, Decimal if field.type == "number" else Enum)]
        found = next(filter(None, map(python_type, dict.fromkeys(map(type, values)))), None)
        if found and all(
            _reads_the_same(found, value, bool(field and field.type == "set"))
            for value in stored(name).drop_nulls().unique()
        ):
            if field:
                fields[name] = field.model_copy(update={"python_type": found})
            else:
                carried[name] = found
    return schema.model_copy(update={"fields": fields, "carried_types": carried})


def _reads_the_same(name: str, value: Any, is_set: bool) -> bool:
    return all(decoded(name, as_text(own)) == own for own in (value.split(";") if is_set else [value]))
