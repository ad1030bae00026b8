"""From a user's file to a case base."""

from dataclasses import replace
from pathlib import Path

from cbr.casebase import CaseBase
from cbr.cycle.domain import domain_type
from cbr.cycle.importing import Imported, Watcher, import_table
from cbr.cycle.retain import retain_rules
from cbr.errors import InputError
from cbr.files import Source, read_table, require_distinct
from cbr.files.reading import has_semicolons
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
    table = read_table(source, kind.header_of)
    if table.is_empty():
        raise InputError(f"{source} has a header but no rows.")
    options = replace(options, has_semicolons=has_semicolons(source), source=Path(str(source)).name)
    return import_table(kind, table, db, schema, options, watcher)


def import_aliases(source: Source, db: Path, columns: Columns) -> tuple[Entry | None, list[str]]:
    """Store a table of aliases as rules. Return the action, or None if none is new, and notes on unused rows."""
    with CaseBase.open(db) as base:
        rules, notes = base.domain.read_rules(read_table(source), columns)
        return retain_rules(base.domain, rules, Path(str(source)).name), notes


def _chosen_schema(db: Path, options: ImportOptions) -> Schema | None:
    """None where it is to be inferred. A new edition keeps the old one's schema, unless another is asked for."""
    name = options.schema or (AUTO if options.target else "" if db.exists() else DEFAULT_DOMAIN)
    if not name:
        with CaseBase.open(db) as base:
            return base.view.schema
    if name in (AUTO, PLAIN_DOMAIN):
        return None
    return Schema.load(domain_type(name).schema).changed(domain=name) if DOMAINS.get(name) else Schema.load(name)
