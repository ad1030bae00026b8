"""From a user's table to typed cases, by a given schema or an inferred one."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError, unknown
from cbr.schema import thousands
from cbr.schema.given_rows import ROW, Stray
from cbr.schema.headers import Columns, matching_header, matching_headers
from cbr.schema.infer import infer_schema
from cbr.schema.rows import text_frame, typed_cases, unsettled_numbers
from cbr.schema.schema import KEY, RESERVED_PREFIX, Schema

_STRAYS_SHOWN = 5
_TOTALS = ("total", "totals", "grand total", "sum")


@dataclass(frozen=True)
class ImportOptions:
    """How to import. `schema` is a domain, `auto` or a TOML file; `spelling` may hold `decimal` and `date_format`.

    `fresh` drops the user's own changes to the old edition. `source` is what the history calls the new one.
    `crs` is the coordinate system of the table's own columns. `embed` names the text fields to compare by meaning, with
    the sentence `model`. `place` has the `city` and `state` of a list's rows that name none. For a new edition,
    `earlier_id_column` is the column that gave the last one its ids, or a blank. An inferred schema keeps the
    `carried` columns out of the similarity, and gives some fields their `types`.
    """

    schema: str | None = None
    target: str | None = None
    columns: Columns = None
    spelling: Mapping[str, str] = dataclasses.field(default_factory=dict)
    replace: bool = False
    has_semicolons: bool = False
    fresh: bool = False
    source: str = "Python"
    crs: str | None = None
    other_targets: Sequence[str] = ()
    embed: Sequence[str] = ()
    model: str | None = None
    place: Mapping[str, str] = dataclasses.field(default_factory=dict)
    earlier_id_column: str | None = None
    carried: Sequence[str] = ()
    types: Mapping[str, str] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True)
class Listing:
    """A table as cases, with the columns that were used and notes for the user.

    `row_numbers` are the ids that were counted off for rows that had none.
    """

    schema: Schema
    cases: pl.DataFrame
    columns: dict[str, str]
    notes: list[str]
    row_numbers: Sequence[str] = ()

    @property
    def case_count(self) -> int:
        """The number of cases."""
        return self.cases.height


def place_of(city: str | None, state: str | None) -> dict[str, str]:
    """Return an import's `place`, without what is blank."""
    names = {"city": (city or "").strip(), "state": (state or "").strip()}
    return {field: name for field, name in names.items() if name}


def typed_listing(rows: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> Listing:
    """Read a table whose columns are the schema's fields. Any other column is carried along."""
    if options.spelling.get("decimal", ".") not in (".", ","):
        raise InputError(f"A decimal mark is a point or a comma, not {options.spelling['decimal']!r}.")
    table = _renamed(text_frame(rows), options.columns or {}, schema)
    asked_targets = [options.target, *options.other_targets] if options.target else []
    targets = list(dict.fromkeys(matching_header(name, table.columns) or name for name in asked_targets))
    if schema is None:
        marks = _decimal_marks(table, None, options)
        schema, notes = infer_schema(table, targets, options.spelling, marks, options.carried, options.types)
    elif options.carried or options.types:
        raise InputError("`carried` and `types` go with an inferred schema. Write them into your own.")
    else:
        schema, notes = _fitted_schema(schema, table, targets, options.spelling)
        marks = _decimal_marks(table, schema, options)
    schema = _with_embeddings(schema, options)
    reading_schema = _with_decimal_marks(schema, marks)
    for column in unsettled_numbers(reading_schema, table.to_dict()):
        thousands.require_clear_cases(column, semicolons=options.has_semicolons)
    cases, strays = typed_cases(reading_schema, table)
    notes += _stray_notes(strays)
    notes += _layout_notes(rows)
    return Listing(schema, cases, dict(options.columns or {}), notes)


def _fitted_schema(
    schema: Schema, table: pl.DataFrame, targets: list[str], spelling: Mapping[str, str]
) -> tuple[Schema, list[str]]:
    """Return a given schema with this import's targets, spelling and extra columns, and a note on each of those."""
    for name in schema.fields:
        if name not in table.columns:
            problem = unknown("column", name, table.drop(ROW).columns)
            raise InputError(advised(problem, "absent_field", field=name))
    extra = [name for name in table.columns if name not in (*schema.columns, ROW)]
    notes = [f"The column {name!r} is not in the schema, so it is only carried along." for name in extra]
    fields = {name: field.model_dump() | dict(spelling) for name, field in schema.fields.items()}
    return schema.changed(carried=[*schema.carried, *extra], target=targets or schema.target, fields=fields), notes


def _decimal_marks(table: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> dict[str, str]:
    """Return the marks that this table's other columns show, for the columns that leave theirs open."""
    if options.spelling.get("decimal"):
        return {}
    columns = table.drop(KEY, ROW, strict=False).get_columns()
    if schema:
        carried = [column for column in columns if column.name in schema.carried]
        columns = unsettled_numbers(schema, table.to_dict()) + carried
    return thousands.marks_from_other_columns(columns, semicolons=options.has_semicolons)


def _with_decimal_marks(schema: Schema, marks: Mapping[str, str]) -> Schema:
    """Return the schema to read this one table with. It is not stored, as the next file may use other marks."""
    fields = dict(schema.fields)
    for name in marks.keys() & fields.keys():
        fields[name] = fields[name].model_copy(update={"decimal": marks[name]})
    return schema.model_copy(update={"fields": fields})


def _with_embeddings(schema: Schema, options: ImportOptions) -> Schema:
    if not options.embed:
        return schema
    settings = {name: field.model_dump() for name, field in schema.fields.items()}
    for asked_name in options.embed:
        name = matching_header(asked_name, schema.compared)
        if name is None:
            raise InputError(unknown("field to embed", asked_name, schema.compared))
        field = schema.fields[name]
        if field.type not in ("text", "symbol"):
            raise InputError(f"Only text can be embedded, and the field {name!r} is of the type {field.type}.")
        measures = field.shares if field.type == "text" else {"trigrams": 1}
        model = options.model or field.model
        settings[name] |= {"type": "text", "measure": {"embedding": 0.5} | measures, "model": model}
        if schema.has_text_target and "embedding" not in measures:
            # No weights are learned from free texts, so the meaning gets as much as all the words.
            meaning = 1 + schema.joined / (field.weight or 1)
            settings[name] |= {"measure": {"embedding": meaning} | measures, "weight": field.weight * (1 + meaning)}
    return schema.changed(fields=settings)


def _renamed(table: pl.DataFrame, chosen: Mapping[str, str], schema: Schema | None) -> pl.DataFrame:
    """Give columns their fields' names: as `chosen`, or else whatever their case and spacing.

    The columns of an earlier result are dropped.
    """
    table = table.drop(name for name in table.columns if name.startswith(RESERVED_PREFIX) and name != ROW)
    schema_columns = schema.columns if schema else [KEY]
    unchosen = [name for name in schema_columns if name not in chosen]
    new_names = {header: name for name, header in matching_headers(unchosen, table.columns).items()}
    for name, header in chosen.items():
        if not header:
            continue
        if header not in table.columns:
            raise InputError(unknown("column", header, table.drop(ROW).columns))
        if schema and name not in schema.columns:
            raise InputError(unknown("field", name, schema.columns))
        new_names[header] = name
    names = [new_names.get(header, header) for header in table.columns]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two columns would be named {name!r}. Rename one.")
    return table.rename(new_names)


def _stray_notes(strays: list[Stray]) -> list[str]:
    by_column: dict[str, list[Stray]] = {}
    for stray in strays:
        by_column.setdefault(stray.column, []).append(stray)
    notes = []
    for column, column_strays in by_column.items():
        examples = ", ".join(f"{stray.text[:30]!r} in row {stray.row}" for stray in column_strays[:_STRAYS_SHOWN])
        if len(column_strays) > _STRAYS_SHOWN:
            examples += f" and {len(column_strays) - _STRAYS_SHOWN:,} more"
        notes.append(
            f"The column {column!r} holds numbers, but for {examples}. These count as missing and are kept as typed."
        )
    return notes


def _layout_notes(rows: pl.DataFrame) -> list[str]:
    """Return notes on a header that looks like a case, and on a last row that does not."""
    notes = []
    if any(re.fullmatch(r"-?\d+\.\d+", name) for name in rows.columns):
        notes.append("Some columns are named by numbers. If the file has no header, add one: its first row is no case.")
    if any(str(cell).strip(" :").lower() in _TOTALS for cell in rows.row(-1)):
        notes.append("The last row looks like a total. It was imported as a case; delete it if it is none.")
    return notes
