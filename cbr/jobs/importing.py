"""From a user's table to a case base, in one transaction."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from cbr.address.importing import edition_of
from cbr.address.layouts import census_header, find_layout
from cbr.casebase import CaseBase
from cbr.errors import InputError, unknown
from cbr.files import Source, read_table, require_distinct
from cbr.files.reading import has_semicolons
from cbr.jobs.desk import Columns, desk_for
from cbr.jobs.facts import stale_decisions
from cbr.learning import labels, targets
from cbr.retrieval import Index
from cbr.schema import KEY, Schema, thousands
from cbr.schema.headers import matching_header, matching_headers
from cbr.schema.infer import infer_schema
from cbr.schema.rows import ROW, Stray, text_frame, typed_cases
from cbr.store import Edition, cases, publish
from cbr.store.edition import require_room

ADDRESS, AUTO = "address", "auto"
_STRAYS_SHOWN = 5
_TOTALS = ("total", "totals", "grand total", "sum")


@dataclass(frozen=True)
class Plan:
    """`schema` is `address`, `auto` or a TOML file. `spelling` holds `decimal` and `date_format`, where given."""

    schema: str | None = None
    target: str | None = None
    columns: Columns = None
    spelling: Mapping[str, str] = field(default_factory=dict)
    replace: bool = False


@dataclass(frozen=True)
class Imported:
    cases: int
    schema: Schema
    columns: dict[str, str]
    notes: list[str]
    stale: list[dict[str, object]]


def import_file(source: Source, db: Path, plan: Plan, report: Callable[[str], None] = lambda _: None) -> Imported:
    require_distinct(db, source.path)
    require_room(db, replace=plan.replace)
    schema = _chosen_schema(db, plan)
    is_address = schema == ADDRESS or (isinstance(schema, Schema) and schema.domain == ADDRESS)
    if is_address and plan.target:
        raise InputError("An address list has no target. Leave out --target, or use --schema auto.")
    report("Reading the file")
    table = read_table(source, census_header if is_address else None)
    if table.is_empty():
        raise InputError(f"{source} has a header but no rows.")
    if is_address:
        layout = find_layout(table, plan.columns, is_list=True)
        edition = edition_of(table, layout, report)
        notes = _unmatchable_notes(edition.cases)
    else:
        layout = dict(plan.columns or {})
        edition, notes = _general_edition(source, table, schema if isinstance(schema, Schema) else None, plan, report)
    report("Storing the cases")
    publish(db, edition, replace=plan.replace)
    with CaseBase.open(db) as base:
        stale = stale_decisions(desk_for(base)) if plan.replace else []
    return Imported(edition.cases.height, edition.schema, layout, notes, stale)


def _chosen_schema(db: Path, plan: Plan) -> Schema | str:
    """A new edition keeps the old one's schema, unless another is asked for."""
    if plan.schema in (ADDRESS, AUTO):
        return str(plan.schema)
    if plan.schema:
        return Schema.load(plan.schema)
    if plan.target:
        return AUTO
    if not db.exists():
        return ADDRESS
    with CaseBase.open(db) as base:
        return base._view().schema


def _general_cases(
    table: pl.DataFrame, schema: Schema | None, plan: Plan, semicolons: bool
) -> tuple[Schema, pl.DataFrame, list[str]]:
    table = _renamed(text_frame(table), plan.columns, schema)
    notes: list[str] = []
    target = plan.target and (matching_header(plan.target, table.columns) or plan.target)
    if schema is None:
        schema, notes = infer_schema(table, target, plan.spelling)
    else:
        absent = [name for name in schema.fields if name not in table.columns]
        if absent:
            raise InputError(unknown("column", absent[0], table.drop(ROW).columns) + f" Use --map {absent[0]}=COLUMN.")
        others = [name for name in table.columns if name not in (*schema.columns, ROW)]
        notes += [f"The column {name!r} is not in the schema, so it is only carried along." for name in others]
        fields = {name: f.model_dump() | dict(plan.spelling) for name, f in schema.fields.items()}
        schema = schema.changed(carried=[*schema.carried, *others], target=target or schema.target, fields=fields)
    for name in (name for name, f in schema.fields.items() if f.type == "number" and not f.decimal):
        thousands.require_clear_cases(table[name], semicolons=semicolons)
    typed, strays = typed_cases(schema, table)
    return schema, cases.in_order(cases.numbered(typed)), notes + _stray_notes(strays)


def _general_edition(
    source: Source, table: pl.DataFrame, given: Schema | None, plan: Plan, report: Callable[[str], None]
) -> tuple[Edition, list[str]]:
    schema, typed, notes = _general_cases(table, given, plan, has_semicolons(source))
    if any(re.fullmatch(r"-?\d+\.\d+", name) for name in table.columns):
        notes.append("Some columns are named by numbers. If the file has no header, add one: its first row is no case.")
    if any(str(cell).strip(" :").lower() in _TOTALS for cell in table.row(-1)):
        notes.append("The last row looks like a total. It was imported as a case; delete it if it is none.")
    report("Learning the weights")
    index = Index.of(schema, typed, {})
    if schema.target:
        targets.require_learnable(index)
    model = targets.learn_from_target(index) if schema.target else labels.calibrate_on_own_cases(index)
    return Edition(schema, typed, model.model_dump_json(exclude_defaults=True)), notes


def _renamed(table: pl.DataFrame, columns: Columns, schema: Schema | None) -> pl.DataFrame:
    """Headers match the schema whatever their case and spacing. The columns of an earlier result are dropped."""
    table = table.drop(name for name in table.columns if name.startswith("cbr_") and name != ROW)
    wanted = [name for name in (schema.columns if schema else [KEY]) if name not in (columns or {})]
    names = {header: name for name, header in matching_headers(wanted, table.columns).items() if header != name}
    for name, column in (columns or {}).items():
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


def _unmatchable_notes(listed: pl.DataFrame) -> list[str]:
    lost = listed.filter(pl.col("number").is_null() | pl.col("street").is_null())[KEY]
    note = f"Rows with no house number or no street are kept, but never matched: {len(lost):,}"
    return [f"{note}, such as id {', '.join(lost.head(_STRAYS_SHOWN))}."] if len(lost) else []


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
