"""From a table to a stored case base or its new edition, in any domain."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.refit import first_model
from cbr.cycle.view import View
from cbr.editions.merge import Changes, Merge
from cbr.errors import StoreError
from cbr.retrieval import Index
from cbr.schema import ImportOptions, Listing, Schema
from cbr.schema.headers import matching_header
from cbr.similarity import Context
from cbr.store import Database, Edition, cases, derived, publish, replacing
from cbr.store.edition import name_of, require_room
from cbr.store.history import Entry
from cbr.store.settings import read_setting
from cbr.store.snapshot import Snapshot


@dataclass(frozen=True)
class Imported:
    """The list as it was read, what it changes if it is a new edition, and the action that stored such a one."""

    listing: Listing
    changes: Changes | None = None
    entry: Entry | None = None


@dataclass(frozen=True)
class Watcher:
    """`step` gets each step's name. `approve` gets a new edition's changes, and says whether to store it."""

    step: Callable[[str], None] = lambda _: None
    approve: Callable[[Changes], bool] = lambda _: True


_UNWATCHED = Watcher()
Functions = Mapping[str, Callable[..., Any]] | None


def import_table(
    kind: type[Domain],
    table: pl.DataFrame,
    db: Path,
    schema: Schema | None,
    options: ImportOptions,
    watcher: Watcher = _UNWATCHED,
    functions: Functions = None,
) -> Imported:
    """Read the cases, learn the first model, and store both in one transaction."""
    require_room(db, replace=options.replace)
    with closing(Database.open(db) if db.exists() else Database(db)) as database:
        if db.exists():
            return _new_edition(kind, table, database, schema, options, watcher)
        listing = _listing(kind, table, schema, options)
        watcher.step("Learning the weights")
        view = _learned(kind, listing.schema, listing.cases, database, functions)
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
    chosen, given = import_choices(database), dict(options.columns or {})
    kept = {
        field: name and matching_header(name, table.columns)
        for field, name in chosen.get("columns", {}).items()
        if name not in filter(None, given.values())
    }
    columns = {field: name for field, name in kept.items() if name is not None} | given
    options = replace(options, columns=columns, spelling=chosen.get("spelling", {}) | dict(options.spelling))
    if schema and not kind.schema:
        # A field that the user added to the schema is in no edition of the list.
        before = old.snapshot.current()
        own = [c.name for c in before if c.name in schema.fields and c.name not in columns and 2 * c.count() < len(c)]
        table = table.with_columns(
            pl.lit(None, pl.String).alias(n) for n in own if not matching_header(n, table.columns)
        )
    listing = _listing(kind, table, schema or (old.schema if kind.schema and not options.schema else None), options)
    if listing.schema.domain != old.schema.domain:
        raise StoreError(f"{database.path} holds another kind of case than this import. Name another file.")
    merge = Merge(kind.for_view(old), listing.schema, listing.cases, keeps_own=not options.fresh)
    watcher.step("Learning the weights")
    view = _learned(kind, listing.schema, merge.cases, database, None)
    decisions = merge.decisions(kind.for_view(view))
    changes = merge.changes(kind.for_view(replace(view, decisions=decisions)))
    if not watcher.approve(changes):
        return Imported(listing, changes)
    watcher.step("Storing the cases")
    edition = replace(_edition(view, listing, options), own=merge.own)
    new = replacing.Replacement(edition, old.version, merge.before, merge.edits, decisions, merge.moves)
    return Imported(listing, changes, replacing.replace(database, new, replacing.REPLACE, options.source))


def import_choices(database: Database) -> dict[str, Any]:
    """Return the `columns`, `spelling` and `source` of the last import, as far as the base has them."""
    with database.reading() as session:
        return json.loads(read_setting(session, "choices") or "{}")


def _listing(kind: type[Domain], table: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> Listing:
    listing = kind.read_cases(table, schema, options)
    return replace(listing, cases=cases.in_order(cases.numbered(listing.cases)))


def _learned(
    kind: type[Domain], schema: Schema, stored: pl.DataFrame, database: Database, functions: Functions
) -> View:
    unsaved: dict[str, derived.Parts] = {}
    load = partial(derived.named, database) if database.path.exists() else unsaved.get
    index = Index.of(schema, stored, Context(functions or {}, load, unsaved.__setitem__))
    view = View(schema, Snapshot.of(stored), index, database, unsaved=unsaved)
    return replace(view, model=first_model(kind.for_view(view)))


def _edition(view: View, listing: Listing, options: ImportOptions) -> Edition:
    choices = {"columns": dict(options.columns or {}), "spelling": dict(options.spelling), "source": options.source}
    model = view.model.model_dump_json(exclude_defaults=True)
    return Edition(view.schema, view.snapshot.settled, model, view.unsaved, json.dumps(choices), name_of(listing.cases))
