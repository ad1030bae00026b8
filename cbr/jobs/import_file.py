"""From a user's file to a case base: its list, or its aliases."""

from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from cbr.advice import advised, composed
from cbr.casebase import CaseBase
from cbr.cycle.domain import Domain
from cbr.cycle.domain_lookup import domain_type, schema_of
from cbr.cycle.retain import retain_rules
from cbr.editions.table_import import Imported, Watcher, import_opened
from cbr.errors import InputError, StoreError
from cbr.files import Source
from cbr.files.reading import opened, table_file
from cbr.files.table_file import TableFile
from cbr.registry import DEFAULT_DOMAIN, DOMAINS, PLAIN_DOMAIN
from cbr.schema import Columns, ImportOptions, Schema
from cbr.source import files_of
from cbr.store import imported_files
from cbr.store.edition import require_room
from cbr.store.history import Entry
from cbr.store.settings import AREAS, STREETS

AUTO = "auto"
_ROWS_JUDGED = 20_000


def import_file(
    source: Source, db: Path, options: ImportOptions, watcher: Watcher, schema: Schema | None = None
) -> Imported:
    """Make a case base from a file, or a new edition of one. A `schema` outranks the one that `options` name."""
    imported_files.require_two_files(source, db)
    if not options.replace and _holds_only_layers(db):
        # Such a base has no list to lose.
        options = replace(options, replace=True)
    require_room(db, replace=options.replace)
    is_kind_open = not (schema or options.schema or options.columns or options.place or db.exists())
    schema = schema or _chosen_schema(db, options)
    kind = domain_type(schema.domain if schema else None)
    watcher.step("Reading the file")
    with opened(source, kind.list_reader().hints(schema)) as file:
        note = note_on_other_table(kind, file) if is_kind_open else None
        if note:
            kind = domain_type(None)
            schema = None
            file = table_file(file.source, kind.list_reader().hints(None))
        if options.place and kind is not domain_type(DEFAULT_DOMAIN):
            raise InputError("--city and --state go with an address list.")
        try:
            imported = import_opened(kind, file, db, schema, options, watcher)
        except InputError as error:
            if not note:
                raise
            raise InputError(composed("{} {}".format, note, error)) from None
    imported.listing.notes[:0] = [*file.notes, note] if note else file.notes
    is_stored = imported.entry is not None or imported.changes is None
    if is_stored and imported.listing.schema.domain == DEFAULT_DOMAIN:
        imported.listing.notes.extend(_notes_on_points(db))
    return imported


def _notes_on_points(db: Path) -> list[str]:
    with CaseBase.open(db) as base:
        locating = base.domain.locating
        return locating.notes() if locating else []


def note_on_other_table(kind: type[Domain], file: TableFile) -> str | None:
    """Return why a file is taken for a plain table, and not for a list of this domain, if it is."""
    with closing(file.chunks(_ROWS_JUDGED)) as chunks:
        first_rows = next(chunks)
    cause = kind.list_reader().why_other_table(first_rows) if first_rows.height else None
    return cause and advised(f"{cause}, so this is taken for a table of cases, and no address list.", "other_table")


def import_aliases(source: Source, db: Path, columns: Columns) -> tuple[Entry | None, list[str]]:
    """Store a table of aliases as rules. Return the action, or None if none is new, and notes on unused rows."""
    with CaseBase.open(db) as base, opened(source) as file:
        rules, notes = base.domain.learner.read_rules(file.table(), columns)
        entry = retain_rules(base.domain, rules, Path(str(source)).name)
    imported_files.remember(db, files_of(source))
    return entry, [*file.notes, *notes]


def _holds_only_layers(db: Path) -> bool:
    with suppress(StoreError), CaseBase.open(db) as base:
        has_had_layers = any(entry.kind in (STREETS, AREAS) for entry in base.history())
        return has_had_layers and (len(base) == 0 or not base.view.has_list)
    return False


def _chosen_schema(db: Path, options: ImportOptions) -> Schema | None:
    """Return None where it is to be inferred. A new edition keeps the old one's schema, unless another is asked for."""
    if options.schema:
        return _named_schema(options.schema)
    if options.target:
        return None
    if db.exists():
        with CaseBase.open(db) as base:
            return base.view.schema
    return None if options.embed else _named_schema(DEFAULT_DOMAIN)


def _named_schema(name: str) -> Schema | None:
    """Return the schema of a domain or in a TOML file, or None for one that is to be inferred."""
    if name in (AUTO, PLAIN_DOMAIN):
        return None
    if DOMAINS.get(name):
        return schema_of(domain_type(name)).changed(domain=name)
    return Schema.load(name)
