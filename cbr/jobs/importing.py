"""From a user's file to a case base."""

from dataclasses import replace
from pathlib import Path

from cbr.casebase import CaseBase
from cbr.cycle.domain import domain_type
from cbr.cycle.importing import Imported, Watcher, import_table
from cbr.cycle.retain import retain_rules
from cbr.errors import InputError
from cbr.files import Source, require_distinct
from cbr.files.reading import opened
from cbr.registry import DEFAULT_DOMAIN, DOMAINS, PLAIN_DOMAIN
from cbr.schema import Columns, ImportOptions, Schema
from cbr.store.edition import require_room
from cbr.store.history import Entry

AUTO = "auto"


def import_file(source: Source, db: Path, options: ImportOptions, watcher: Watcher) -> Imported:
    """Make a case base from a file, or a new edition of one."""
    require_distinct(db, source.path)
    require_room(db, replace=options.replace)
    schema = _chosen_schema(db, options)
    kind = domain_type(schema.domain if schema else None)
    watcher.step("Reading the file")
    with opened(source, kind.hints(schema)) as file:
        if (table := file.table()).is_empty():
            raise InputError(f"{source} has a header but no rows.")
        options = replace(options, has_semicolons=file.has_semicolons, source=Path(str(source)).name)
        imported = import_table(kind, table, db, schema, options, watcher)
    return replace(imported, listing=replace(imported.listing, notes=[*file.notes, *imported.listing.notes]))


def import_aliases(source: Source, db: Path, columns: Columns) -> tuple[Entry | None, list[str]]:
    """Store a table of aliases as rules. Return the action, or None if none is new, and notes on unused rows."""
    with CaseBase.open(db) as base, opened(source) as file:
        rules, notes = base.domain.read_rules(file.table(), columns)
        return retain_rules(base.domain, rules, Path(str(source)).name), [*file.notes, *notes]


def _chosen_schema(db: Path, options: ImportOptions) -> Schema | None:
    """None where it is to be inferred. A new edition keeps the old one's schema, unless another is asked for."""
    name = options.schema or (AUTO if options.target else "" if db.exists() else DEFAULT_DOMAIN)
    if not name:
        with CaseBase.open(db) as base:
            return base.view.schema
    if name in (AUTO, PLAIN_DOMAIN):
        return None
    return Schema.load(domain_type(name).schema).changed(domain=name) if DOMAINS.get(name) else Schema.load(name)
