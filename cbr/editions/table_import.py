"""From a table to a stored case base or its new edition, in any domain."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TypedDict

import polars as pl

from cbr.cycle.case_set import CaseSet
from cbr.cycle.domain import Domain
from cbr.cycle.protocols.list_reader import LongListing, LongListReader
from cbr.cycle.refit import first_model
from cbr.cycle.view import View
from cbr.editions.margin_rows import without_margin_rows
from cbr.editions.merge import Changes, Merge
from cbr.errors import InputError, StoreError
from cbr.files.table_file import TableFile
from cbr.schema import KEY, Columns, ImportOptions, Listing, Schema
from cbr.schema.headers import matching_header
from cbr.similarity import CustomMeasure
from cbr.source import files_of
from cbr.store import Database, cases, imported_files, replacing
from cbr.store.edition import Edition, drafting, name_of, publish, require_room, save_model, write_in_parts
from cbr.store.history import Entry
from cbr.store.settings import read_setting


@dataclass(frozen=True)
class Imported:
    """The list as it was read. A new edition also has its `changes`, and its action once it is stored."""

    listing: Listing | LongListing
    changes: Changes | None = None
    entry: Entry | None = None


@dataclass(frozen=True)
class Watcher:
    """`step` gets each step's name. `approve` gets a new edition's changes, and says whether to store it."""

    step: Callable[[str], None] = lambda _: None
    approve: Callable[[Changes], bool] = lambda _: True


class ImportChoices(TypedDict, total=False):
    """What the user chose for an import, which the next edition takes over, and the name of the list's file."""

    columns: dict[str, str]
    spelling: dict[str, str]
    source: str
    place: dict[str, str]
    id_column: str


_UNWATCHED = Watcher()
PART_ROWS = 100_000
Functions = Mapping[str, CustomMeasure] | None


def import_table(
    kind: type[Domain],
    table: pl.DataFrame,
    db: Path,
    schema: Schema | None,
    options: ImportOptions,
    watcher: Watcher = _UNWATCHED,
    functions: Functions = None,
    origin: object = None,
) -> Imported:
    """Read the cases, learn the first model, and store both in one transaction.

    If the table's `origin` is a path or a `Source`, the base remembers that file, so that no output replaces it.
    """
    require_room(db, replace=options.replace)
    if db.exists():
        with closing(Database.open(db)) as database:
            imported = _new_edition(kind, table, database, schema, options, watcher)
        is_stored = imported.entry is not None
    else:
        imported = _new_base(kind, table, db, schema, options, watcher, functions)
        is_stored = True
    if is_stored:
        imported_files.remember(db, files_of(origin))
    return imported


def import_opened(
    kind: type[Domain],
    file: TableFile,
    db: Path,
    schema: Schema | None,
    options: ImportOptions,
    watcher: Watcher = _UNWATCHED,
) -> Imported:
    """Import a user's file. A long list for a new base is streamed, where its domain can do that."""
    require_room(db, replace=options.replace)
    reader = kind.list_reader()
    with closing(file.chunks(PART_ROWS)) as chunks:
        first_part = next(chunks)
        if first_part.is_empty():
            raise InputError(f"{file.source} has a header but no rows.")
        parts = chain([first_part], chunks)
        is_long = first_part.height == PART_ROWS
        if not is_long or db.exists() or not isinstance(reader, LongListReader):
            table = pl.concat(parts, rechunk=True)
            return import_table(kind, table, db, schema, file.completed(options), watcher, origin=file.source)
        imported = _import_long_list(kind, reader, parts, db, schema, file.completed(options), watcher)
    imported_files.remember(db, files_of(file.source))
    return imported


def _import_long_list(
    kind: type[Domain],
    reader: LongListReader,
    tables: Iterator[pl.DataFrame],
    db: Path,
    schema: Schema | None,
    options: ImportOptions,
    watcher: Watcher,
) -> Imported:
    """Make a new base from the consecutive parts of a table, and hold only one of them in memory at a time."""
    first_table, margin_notes = without_margin_rows(next(tables))
    listing = reader.read_parts(chain([first_table], tables), schema, options)
    with drafting(db) as database:
        watcher.step("Storing the cases")
        write_in_parts(database, listing.schema, listing.parts, _choices_text(options, listing.columns))
        watcher.step("Learning the weights")
        model = first_model(kind.for_view(View.load(database, {}, None)))
        save_model(database, listing.schema, model.model_dump_json(exclude_defaults=True))
    return Imported(listing._replace(notes=[*margin_notes, *listing.notes]))


def import_choices(database: Database) -> ImportChoices:
    """Return the choices of the last import, as far as the base has them."""
    with database.reading() as session:
        return json.loads(read_setting(session, "choices") or "{}")


def earlier_id_column(view: View) -> str | None:
    """Return the column that gave a base its ids, a blank if none is known, or None if it has no cases yet."""
    return import_choices(view.database).get("id_column", "") if view.cases.count else None


def remembered_columns(database: Database, headers: Sequence[str], chosen: Columns) -> dict[str, str]:
    """Return each field's column: the one `chosen` now, or else the last import's, if the new table has it too."""
    chosen = dict(chosen or {})
    columns: dict[str, str] = {}
    for field, column in import_choices(database).get("columns", {}).items():
        if not column:
            # The field was dropped, and stays so.
            columns[field] = column
        elif column not in chosen.values():
            header = matching_header(column, headers)
            if header is not None:
                columns[field] = header
    return columns | chosen


def added_fields(view: View, schema: Schema) -> list[str]:
    """Return the fields that are blank in most cases. The user may have added them, and then no edition has them."""
    columns = [column for column in view.snapshot.current() if column.name in schema.fields]
    return [column.name for column in columns if 2 * column.count() < len(column)]


def _new_base(
    kind: type[Domain],
    table: pl.DataFrame,
    db: Path,
    schema: Schema | None,
    options: ImportOptions,
    watcher: Watcher,
    functions: Functions,
) -> Imported:
    listing = _listing(kind, table, schema, options)
    watcher.step("Learning the weights")
    with closing(Database(db)) as database:
        view = _learned_view(kind, listing.schema, listing.cases, database, functions)
    watcher.step("Storing the cases")
    publish(db, _edition(view, listing, options))
    return Imported(listing)


def _new_edition(
    kind: type[Domain],
    table: pl.DataFrame,
    database: Database,
    schema: Schema | None,
    options: ImportOptions,
    watcher: Watcher,
) -> Imported:
    old = View.load(database, {}, None)
    columns = remembered_columns(database, table.columns, options.columns)
    earlier = import_choices(database)
    spelling = earlier.get("spelling", {}) | dict(options.spelling)
    place = earlier.get("place", {}) | dict(options.place)
    options = replace(
        options, columns=columns, spelling=spelling, place=place, earlier_id_column=earlier_id_column(old)
    )
    if schema and not kind.schema:
        unmapped = [name for name in added_fields(old, schema) if name not in columns]
        table = _with_blank_columns(table, unmapped)
    if schema is None and kind.schema and not options.schema:
        schema = old.schema
    listing = _listing(kind, table, schema, options)
    if listing.schema.domain != old.schema.domain:
        raise StoreError(f"{database.path} holds another kind of case than this import. Name another file.")

    merge = Merge(
        kind.for_view(old), listing.schema, listing.cases, keeps_own=not options.fresh, row_numbers=listing.row_numbers
    )
    watcher.step("Learning the weights")
    view = _learned_view(kind, listing.schema, merge.cases, database, None)
    decisions = merge.decisions(kind.for_view(view))
    changes = merge.changes(kind.for_view(view.but(decisions=decisions)))
    if not watcher.approve(changes):
        return Imported(listing, changes)

    watcher.step("Storing the cases")
    edition = replace(_edition(view, listing, options), changed_ids=merge.own)
    decisions += merge.pair_decisions()
    replacement = replacing.Replacement(edition, old.version, merge.before, merge.edits, decisions, merge.moves)
    entry = replacing.replace(database, replacement, replacing.REPLACE, options.source)
    return Imported(listing, changes, entry)


def _with_blank_columns(table: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    absent = [name for name in names if not matching_header(name, table.columns)]
    return table.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)


def _listing(kind: type[Domain], table: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> Listing:
    table, margin_notes = without_margin_rows(table)
    listing = kind.list_reader().read_cases(table, schema, options)
    row_numbers = listing.row_numbers or cases.counted_ids(listing.cases)
    numbered = cases.in_order(cases.numbered(listing.cases))
    return replace(listing, cases=numbered, notes=[*margin_notes, *listing.notes], row_numbers=row_numbers)


def _learned_view(
    kind: type[Domain], schema: Schema, all_cases: pl.DataFrame, database: Database, functions: Functions
) -> View:
    """Return a view of cases that are not stored yet, with their search data and their first model."""
    view = View(CaseSet.unsaved(database, schema, all_cases, functions or {}))
    return view.but(model=first_model(kind.for_view(view)))


def _edition(view: View, listing: Listing, options: ImportOptions) -> Edition:
    return Edition(
        view.schema,
        view.snapshot.settled,
        model=view.model.model_dump_json(exclude_defaults=True),
        derived=view.cases.unsaved_parts,
        lookups=view.cases.unsaved_lookups,
        choices=_choices_text(options, listing.columns),
        name=name_of([listing.cases]),
    )


def _choices_text(options: ImportOptions, used_columns: Mapping[str, str]) -> str:
    choices = ImportChoices(
        columns=dict(options.columns or {}),
        spelling=dict(options.spelling),
        source=options.source,
        place=dict(options.place),
        id_column=used_columns.get(KEY, ""),
    )
    return json.dumps(choices)
