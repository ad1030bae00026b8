"""Changing a base's schema in place. A change that would lose any part of a value is refused."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import polars as pl

from cbr.advice import advised
from cbr.cycle.domain import Domain
from cbr.errors import InputError, SchemaError
from cbr.learning import Model
from cbr.schema import KEY, Schema
from cbr.schema.conversion import Conversion, stores_alike
from cbr.schema.python_types import JSON
from cbr.schema.rows import stored_types
from cbr.schema.values import Stored
from cbr.store import change_log, history, replacing
from cbr.store.decisions import Case, Decision
from cbr.store.edition import Edition
from cbr.store.history import CaseEdit, Entry
from cbr.store.settings import read_setting

Conversions = Mapping[str, Callable[[Stored], Stored]]


def change_schema(domain: Domain, schema: Schema, source: str) -> Entry:
    """Give a base another schema, and keep its cases, their ids and its history. A column that it drops is carried."""
    view = domain.view
    old = view.schema
    has_fixed_fields = domain.schema is not None
    changes_fixed_fields = has_fixed_fields and _field_types(old) != _field_types(schema)
    if schema.domain != old.domain or changes_fixed_fields:
        raise SchemaError(
            f"The domain {old.domain or 'records'!r} and its fields stay. Only their settings can change."
        )
    new = _carrying_dropped_columns(old, schema)
    conversions = {name: Conversion(old, new, name) for name in old.columns if not stores_alike(old, new, name)}
    before = view.snapshot.current()
    after = _converted_cases(before, new, conversions)
    _require_values(after, new)
    with view.database.reading() as session:
        changed_ids = change_log.changed_in_edition(session)
        old_edits = history.standing_edits(session)
        choices = read_setting(session, "choices")
    edits = [_converted_edit(edit, new, conversions) for edit in old_edits]
    decisions = _converted_decisions(list(view.decisions), new, conversions)
    model = _surviving_model(view.model, old, new).model_dump_json(exclude_defaults=True)
    edition = Edition(new, after, model=model, choices=choices, name=view.edition, changed_ids=changed_ids)
    replacement = replacing.Replacement(edition, view.version, before=before, edits=edits, decisions=decisions)
    return replacing.replace(view.database, replacement, replacing.SCHEMA, source)


def _field_types(schema: Schema) -> dict[str, str]:
    return {name: field.type for name, field in schema.fields.items()}


def _carrying_dropped_columns(old: Schema, new: Schema) -> Schema:
    """Return the new schema with the dropped fields as carried columns. Numbers and booleans keep their type."""
    dropped = [name for name in old.columns if name not in new.columns]
    carried_types = dict(old.carried_types)
    for name, field in old.fields.items():
        if name not in new.fields and field.type in ("number", "boolean"):
            carried_types[name] = field.python_type or JSON
    return new.changed(carried=[*new.carried, *dropped], carried_types=carried_types | new.carried_types)


def _converted_cases(stored: pl.DataFrame, new: Schema, conversions: Conversions) -> pl.DataFrame:
    columns = []
    for name, dtype in stored_types(new).items():
        if name in conversions:
            columns.append(pl.Series(name, _converted_column(stored, name, conversions[name]), dtype))
        elif name in stored.columns:
            columns.append(stored[name])
        else:
            columns.append(pl.repeat(None, stored.height, dtype=dtype, eager=True).alias(name))
    return pl.DataFrame(columns)


def _converted_column(stored: pl.DataFrame, name: str, convert: Callable[[Stored], Stored]) -> list[object]:
    converted: dict[object, object] = {}
    for case_id, value in stored.select(KEY, name).iter_rows():
        if value in converted:
            continue
        try:
            converted[value] = convert(value)
        except ValueError as problem:
            raise InputError(advised(f"Field {name!r}, case {case_id}: {problem}.", "lossy_schema")) from None
    return [converted[value] for value in stored[name]]


def _require_values(stored: pl.DataFrame, schema: Schema) -> None:
    for name, field in schema.fields.items():
        if field.required and stored[name].has_nulls():
            case_id = stored.filter(stored[name].is_null())[KEY][0]
            raise InputError(f"The field {name!r} is required, but case {case_id!r} has no value.")


def _converted_where_possible(values: Case, conversions: Conversions) -> Case:
    """Convert a query, or a case in the history.

    A value that cannot be converted without loss is kept, so that restoring the old schema recovers it.
    """
    converted = dict(values)
    for name in conversions.keys() & values.keys():
        with suppress(ValueError):
            converted[name] = conversions[name](values[name])
    return converted


def _converted_copy(case: Case | None, new: Schema, conversions: Conversions) -> Case | None:
    """Convert a copy of a case that the history holds, and give it the new schema's columns."""
    if case is None:
        return None
    return dict.fromkeys(new.columns) | dict(_converted_where_possible(case, conversions))


def _converted_edit(edit: CaseEdit, new: Schema, conversions: Conversions) -> CaseEdit:
    before = _converted_copy(edit.before, new, conversions)
    after = _converted_copy(edit.after, new, conversions)
    return edit._replace(before=before, after=after)


def _converted_decisions(
    decisions: list[Decision], new: Schema, conversions: Mapping[str, Conversion]
) -> list[Decision]:
    """Convert each decision's query, and its copy of the chosen case."""
    query_conversions = {name: conversions[name].for_queries for name in conversions if name in new.compared}
    converted = []
    for decision in decisions:
        query = _converted_where_possible(decision.query, query_conversions)
        case = _converted_copy(decision.case, new, conversions)
        converted.append(replace(decision, query=query, case=case))
    return converted


def _surviving_model(model: Model, old: Schema, new: Schema) -> Model:
    """Return what was learned about the fields that stay as they are. With another target, that is nothing."""
    old_types = _field_types(old)
    same_type = {name for name, field in new.fields.items() if field.type == old_types.get(name)}
    if new.targets != old.targets or not same_type.issuperset(new.targets):
        return Model()
    fields = {name: learned for name, learned in model.fields.items() if new.fields.get(name) == old.fields[name]}
    field_rates = {name: rate for name, rate in model.rates.fields.items() if name in same_type}
    rates = model.rates.model_copy(update={"fields": field_rates})
    # The models of further targets are learned anew.
    return model.but(fields=fields, rates=rates, others={})
