"""Stored cases, queries and edits under another schema, and changing a base's schema in place."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from cbr.cycle.domain import Domain
from cbr.errors import CellError, InputError, SchemaError
from cbr.learning import Model
from cbr.schema import KEY, ROW, Schema, typed_cases, typed_queries
from cbr.schema.rows import stored_types
from cbr.schema.values import present
from cbr.store import Edition, cases, history, replacing
from cbr.store.decisions import Case
from cbr.store.history import CaseEdit, Entry
from cbr.store.settings import read_setting

# The settings that decide which values a field takes, and how it stores them.
_STORAGE = {"type", "values", "parents", "minimum", "maximum", "lenient"}


def conformed(stored: pl.DataFrame, old: Schema, new: Schema, *, strict: bool = True) -> pl.DataFrame:
    """Return cases with the new schema's columns and types. Unless `strict`, a column that does not fit is blank."""
    columns = []
    for name, kind in stored_types(new).items():
        column = pl.repeat(None, stored.height, dtype=kind, eager=True)
        if name in old.columns and _storage(old, name) == _storage(new, name):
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
    """Return a decision's query with the new types. A value that does not fit stays as it was."""
    changed = [name for name in query if name in new.compared and _storage(old, name) != _storage(new, name)]
    try:
        return {**query, **typed_queries(new, [{name: _given(old, name, query[name]) for name in changed}]).row(0)}
    except InputError:
        return query


def conformed_edits(edits: Sequence[CaseEdit], old: Schema, new: Schema) -> list[CaseEdit]:
    """Return edits with their cases under the new schema."""
    versions = [case for edit in edits for case in (edit.before, edit.after) if case]
    rows = conformed(cases.frame_of(old, versions), old, new, strict=False).iter_rows(named=True)
    return [edit._replace(before=edit.before and next(rows), after=edit.after and next(rows)) for edit in edits]


def change_schema(domain: Domain, schema: Schema, source: str) -> Entry:
    """Give a base another schema, and keep its cases, their ids and its history. A column that it drops is carried."""
    view, old = domain.view, domain.view.schema
    types = [{name: field.type for name, field in own.fields.items()} for own in (old, schema)]
    if schema.domain != old.domain or domain.schema and types[0] != types[1]:
        raise SchemaError(
            f"The domain {old.domain or 'records'!r} and its fields stay. Only their settings can change."
        )
    dropped = [name for name in old.columns if name not in schema.columns]
    schema = schema.changed(carried=[*schema.carried, *dropped], carried_types=old.carried_types | schema.carried_types)
    before = view.snapshot.current()
    after = conformed(before, old, schema)
    for name in (name for name, field in schema.fields.items() if field.required and after[name].has_nulls()):
        raise InputError(
            f"The field {name!r} is required, but case {after.filter(after[name].is_null())[KEY][0]!r} has no value."
        )
    with view.database.reading() as session:
        own, edits = cases.changed_in_edition(session), history.standing_edits(session)
        choices = read_setting(session, "choices")
    same = {name: learned for name, learned in view.model.fields.items() if schema.fields.get(name) == old.fields[name]}
    rates = view.model.rates.model_copy(
        update={"fields": {n: r for n, r in view.model.rates.fields.items() if types[1].get(n) == types[0][n]}}
    )
    is_same_target = schema.targets == old.targets and all(types[1][name] == types[0][name] for name in schema.targets)
    model = view.model.but(fields=same, rates=rates, others={}) if is_same_target else Model()
    copies = conformed_edits([CaseEdit(0, "", None, d.case) for d in view.decisions], old, schema)
    decisions = [
        replace(decision, query=conformed_query(decision.query, old, schema), case=copy.after)
        for decision, copy in zip(view.decisions, copies, strict=True)
    ]
    edition = Edition(schema, after, model.model_dump_json(exclude_defaults=True), {}, choices, view.edition, own)
    new = replacing.Replacement(edition, view.version, before, conformed_edits(edits, old, schema), decisions)
    return replacing.replace(view.database, new, replacing.SCHEMA, source)


def _storage(schema: Schema, name: str) -> dict[str, Any] | None:
    return schema.fields[name].model_dump(include=_STORAGE) if name in schema.fields else None


def _given(schema: Schema, name: str, stored: Any) -> Any:
    """Return a stored value as a user would give it. A number stays one, as text would need a decimal mark."""
    field = schema.fields.get(name)
    return present(field, stored) if field and field.type == "number" else stored


def _retyped(stored: pl.DataFrame, name: str, old: Schema, new: Schema) -> pl.Series:
    values = [_given(old, name, value) for value in stored[name]]
    lenient = new.model_copy(
        update={"fields": {n: f.model_copy(update={"required": False}) for n, f in new.fields.items()}}
    )
    try:
        return typed_cases(lenient, [{name: value, ROW: key} for value, key in zip(values, stored[KEY], strict=True)])[
            0
        ][name]
    except CellError as error:
        raise InputError(str(error).replace(", row ", ", case ", 1)) from None
