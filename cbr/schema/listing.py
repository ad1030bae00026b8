"""From a user's table to typed cases, by a given schema or an inferred one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError, unknown
from cbr.schema import thousands
from cbr.schema.headers import Columns, matching_header, matching_headers
from cbr.schema.infer import infer_schema
from cbr.schema.rows import ROW, Stray, text_frame, typed_cases
from cbr.schema.schema import KEY, Schema

_STRAYS_SHOWN = 5
_TOTALS = ("total", "totals", "grand total", "sum")


@dataclass(frozen=True)
class ImportOptions:
    """How to import. `schema` is a domain, `auto` or a TOML file; `spelling` may hold `decimal` and `date_format`.

    `fresh` drops the user's own changes to the old edition. `source` is what the history calls the new one.
    `crs` is the coordinate system of the table's own columns. `embed` names the text fields to compare by meaning, with
    the sentence `model`.
    """

    schema: str | None = None
    target: str | None = None
    columns: Columns = None
    spelling: Mapping[str, str] = field(default_factory=dict)
    replace: bool = False
    has_semicolons: bool = False
    fresh: bool = False
    source: str = "Python"
    crs: str | None = None
    other_targets: Sequence[str] = ()
    embed: Sequence[str] = ()
    model: str | None = None


@dataclass(frozen=True)
class Listing:
    """A table as cases, with the columns that were used and notes for the user."""

    schema: Schema
    cases: pl.DataFrame
    columns: dict[str, str]
    notes: list[str]


def typed_listing(given: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> Listing:
    """Read a table whose columns are the schema's fields. Any other column is carried along."""
    table = _renamed(text_frame(given), options.columns, schema)
    asked = [options.target, *options.other_targets] if options.target else []
    targets = list(dict.fromkeys(matching_header(name, table.columns) or name for name in asked))
    if schema is None:
        schema, notes = infer_schema(table, targets, options.spelling)
    else:
        if absent := [name for name in schema.fields if name not in table.columns]:
            problem = unknown("column", absent[0], table.drop(ROW).columns)
            raise InputError(advised(problem, "absent_field", field=absent[0]))
        others = [name for name in table.columns if name not in (*schema.columns, ROW)]
        notes = [f"The column {name!r} is not in the schema, so it is only carried along." for name in others]
        fields = {name: f.model_dump() | dict(options.spelling) for name, f in schema.fields.items()}
        schema = schema.changed(carried=[*schema.carried, *others], target=targets or schema.target, fields=fields)
    schema = _with_embeddings(schema, options)
    for name in (name for name, f in schema.fields.items() if f.type == "number" and not f.decimal):
        thousands.require_clear_cases(table[name], semicolons=options.has_semicolons)
    typed, strays = typed_cases(schema, table)
    notes += _stray_notes(strays)
    if any(re.fullmatch(r"-?\d+\.\d+", name) for name in given.columns):
        notes.append("Some columns are named by numbers. If the file has no header, add one: its first row is no case.")
    if any(str(cell).strip(" :").lower() in _TOTALS for cell in given.row(-1)):
        notes.append("The last row looks like a total. It was imported as a case; delete it if it is none.")
    return Listing(schema, typed, dict(options.columns or {}), notes)


def _with_embeddings(schema: Schema, options: ImportOptions) -> Schema:
    fields = {name: field.model_dump() for name, field in schema.fields.items()}
    for asked in options.embed:
        if (name := matching_header(asked, schema.compared)) is None:
            raise InputError(unknown("field to embed", asked, schema.compared))
        if (own := schema.fields[name]).type not in ("text", "symbol"):
            raise InputError(f"Only text can be embedded, and the field {name!r} is of the type {own.type}.")
        measures = own.shares if own.type == "text" else {"trigrams": 1}
        fields[name] |= {"type": "text", "measure": {"embedding": 0.5} | measures, "model": options.model or own.model}
    return schema.changed(fields=fields) if options.embed else schema


def _renamed(table: pl.DataFrame, columns: Columns, schema: Schema | None) -> pl.DataFrame:
    """Headers match the schema whatever their case and spacing. The columns of an earlier result are dropped."""
    table = table.drop(name for name in table.columns if name.startswith("cbr_") and name != ROW)
    wanted = [name for name in (schema.columns if schema else [KEY]) if name not in (columns or {})]
    names = {header: name for name, header in matching_headers(wanted, table.columns).items() if header != name}
    for name, column in (pair for pair in (columns or {}).items() if pair[1]):
        if column not in table.columns:
            raise InputError(unknown("column", column, table.drop(ROW).columns))
        if schema and name not in schema.columns:
            raise InputError(unknown("field", name, schema.columns))
        names[column] = name
    renamed = [names.get(name, name) for name in table.columns]
    for name in renamed:
        if renamed.count(name) > 1:
            raise InputError(f"Two columns would be named {name!r}. Rename one.")
    return table.rename(names)


def _stray_notes(strays: list[Stray]) -> list[str]:
    notes = []
    for column in dict.fromkeys(stray.column for stray in strays):
        own = [stray for stray in strays if stray.column == column]
        shown = ", ".join(f"{stray.text[:30]!r} in row {stray.row}" for stray in own[:_STRAYS_SHOWN])
        more = f" and {len(own) - _STRAYS_SHOWN:,} more" if len(own) > _STRAYS_SHOWN else ""
        notes.append(
            f"The column {column!r} holds numbers, but for {shown}{more}. These count as missing and are kept as typed."
        )
    return notes
