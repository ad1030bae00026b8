"""Stored cases, queries and edits, read as a new edition's schema would read them from a file."""

from collections.abc import Sequence

import polars as pl

from cbr.errors import CellError, InputError
from cbr.schema import KEY, ROW, Schema, cell_text, typed_cases, typed_queries
from cbr.schema.conversion import stores_alike
from cbr.schema.rows import stored_types
from cbr.schema.values import Stored, present
from cbr.store import cases
from cbr.store.decisions import Case
from cbr.store.history import CaseEdit


def conformed(stored: pl.DataFrame, old: Schema, new: Schema, *, strict: bool = True) -> pl.DataFrame:
    """Return cases with the new schema's columns and types.

    A value that does not fit raises `InputError`. Without `strict`, its whole column is blank instead.
    """
    columns = []
    for name, dtype in stored_types(new).items():
        column = pl.repeat(None, stored.height, dtype=dtype, eager=True)
        if name in old.columns and stores_alike(old, new, name):
            column = stored[name]
        elif name in old.columns:
            try:
                column = _retyped(stored, name, old, new)
            except InputError:
                if strict:
                    raise
        columns.append(column.alias(name))
    return pl.DataFrame(columns)


def conformed_query(query: Case, old: Schema, new: Schema) -> Case:
    """Return a decision's query with the new types. If a value does not fit, the query stays as it was."""
    retyped_names = [name for name in query if name in new.compared and not stores_alike(old, new, name)]
    values = {name: _as_input(old, name, query[name]) for name in retyped_names}
    try:
        return {**query, **typed_queries(new, [values]).row(0)}
    except InputError:
        return query


def conformed_edits(edits: Sequence[CaseEdit], old: Schema, new: Schema) -> list[CaseEdit]:
    """Return edits with their cases under the new schema."""
    versions = [case for edit in edits for case in (edit.before, edit.after) if case]
    new_versions = conformed(cases.frame_of(old, versions), old, new, strict=False).iter_rows(named=True)
    new_edits = []
    for edit in edits:
        before = next(new_versions) if edit.before else None
        after = next(new_versions) if edit.after else None
        new_edits.append(edit._replace(before=before, after=after))
    return new_edits


def _as_input(schema: Schema, name: str, stored: Stored) -> object:
    """Return a stored value as a user would give it. A number stays one, as text would need a decimal mark."""
    field = schema.fields.get(name)
    return present(field, stored) if field and field.type == "number" else stored


def _retyped(stored: pl.DataFrame, name: str, old: Schema, new: Schema) -> pl.Series:
    values = [_as_input(old, name, value) for value in stored[name]]
    if name in new.carried:
        return pl.Series([cell_text(value) for value in values], dtype=pl.String)
    # The ids stand in for row numbers, so that an error names the case.
    rows = [{name: value, ROW: case_id} for value, case_id in zip(values, stored[KEY], strict=True)]
    optional_field = new.fields[name].model_copy(update={"required": False})
    one_field = new.model_copy(update={"fields": {name: optional_field}, "carried": ()})
    try:
        typed, _ = typed_cases(one_field, rows)
    except CellError as error:
        raise InputError(str(error).replace(", row ", ", case ", 1)) from None
    return typed[name]
