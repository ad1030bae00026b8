"""From a user's file to a case base."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from cbr.casebase import CaseBase
from cbr.cycle.case_reader import Streets
from cbr.cycle.domain import domain_type
from cbr.cycle.retain import retain_rules
from cbr.editions.table_import import Imported, Watcher, import_choices, import_table
from cbr.errors import InputError, StoreError
from cbr.files import Source, require_distinct
from cbr.files.header import Hints
from cbr.files.reading import opened
from cbr.registry import DEFAULT_DOMAIN, DOMAINS, PLAIN_DOMAIN
from cbr.schema import Columns, ImportOptions, Schema
from cbr.store import Database, layers
from cbr.store.edition import require_room
from cbr.store.history import Entry

AUTO = "auto"


def import_file(source: Source, db: Path, options: ImportOptions, watcher: Watcher) -> Imported:
    """Make a case base from a file, or a new edition of one."""
    require_distinct(db, source.path)
    if db.exists() and not options.replace:
        with suppress(StoreError), CaseBase.open(db) as base:
            # A base of centrelines alone has no list to replace.
            options = replace(options, replace=not len(base) and any(e.kind == layers.STREETS for e in base.history()))
    require_room(db, replace=options.replace)
    schema = _chosen_schema(db, options)
    kind = domain_type(schema.domain if schema else None)
    watcher.step("Reading the file")
    with opened(source, kind.hints(schema)) as file:
        if (table := file.table()).is_empty():
            raise InputError(f"{source} has a header but no rows.")
        options = file.completed(options)
        imported = import_table(kind, table, db, schema, options, watcher)
    return replace(imported, listing=replace(imported.listing, notes=[*file.notes, *imported.listing.notes]))


def start_again(
    source: Source, db: Path, options: ImportOptions, watcher: Watcher, close: Callable[[], None]
) -> tuple[Imported, Path]:
    """Make a new case base in place of an existing one. Return also the file that the old one is kept as.

    `close` lets go of the old one, since Windows renames no open file.
    """
    kept = next(path for path in _kept_names(db) if not path.exists())
    with TemporaryDirectory(dir=db.parent) as folder:
        imported = import_file(source, draft := Path(folder, db.name), replace(options, replace=False), watcher)
        close()
        db.rename(kept)
        draft.rename(db)
    return imported, kept


def earlier_bases(db: Path) -> dict[str, str | None]:
    """Return the file names of the bases that `start_again` has set aside, each with its list's where that is known."""
    found = {}
    for path in takewhile(Path.exists, _kept_names(db)):
        with suppress(StoreError), closing(Database.open(path)) as database:
            found[path.name] = import_choices(database).get("source")
    return found


def swap_with_earlier(db: Path, name: str, close: Callable[[], None]) -> None:
    """Let a base and one of its `earlier_bases` change places."""
    if name not in earlier_bases(db):
        raise StoreError("That earlier list is not kept any more.")
    earlier = db.with_name(name)
    close()
    aside = db.rename(next(path for path in _kept_names(db) if not path.exists()))
    earlier.rename(db)
    aside.rename(earlier)


def _kept_names(db: Path) -> Iterator[Path]:
    return (db.with_name(f"{db.stem}-before-{number}{db.suffix}") for number in count(1))


def import_streets(source: Source, db: Path, options: ImportOptions) -> tuple[Streets, Entry]:
    """Store street centrelines in a case base, which is made if there is none."""
    require_distinct(db, source.path)
    kind = domain_type(DEFAULT_DOMAIN)
    if db.exists():
        with CaseBase.open(db) as base:
            kind = type(base.domain)
            if base.view.layer is not None and not options.replace:
                raise StoreError(f"{db} has street centrelines already. Use --replace to swap them.")
    else:
        require_room(db, replace=False)
    with opened(source, Hints(lines=True)) as file:
        table = file.table()
        options = file.completed(options)
        streets = kind.read_streets(table, options)
    if not db.exists():
        CaseBase.create(db, Schema.load(kind.schema)).close()
    with CaseBase.open(db) as base:
        entry = layers.write(base.view.database, streets.tables, options.source)
    return streets._replace(notes=[*file.notes, *streets.notes]), entry


def import_aliases(source: Source, db: Path, columns: Columns) -> tuple[Entry | None, list[str]]:
    """Store a table of aliases as rules. Return the action, or None if none is new, and notes on unused rows."""
    with CaseBase.open(db) as base, opened(source) as file:
        rules, notes = base.domain.read_rules(file.table(), columns)
        return retain_rules(base.domain, rules, Path(str(source)).name), [*file.notes, *notes]


def _chosen_schema(db: Path, options: ImportOptions) -> Schema | None:
    """None where it is to be inferred. A new edition keeps the old one's schema, unless another is asked for."""
    name = options.schema or (
        AUTO if options.target or options.embed and not db.exists() else "" if db.exists() else DEFAULT_DOMAIN
    )
    if not name:
        with CaseBase.open(db) as base:
            return base.view.schema
    if name in (AUTO, PLAIN_DOMAIN):
        return None
    return Schema.load(domain_type(name).schema).changed(domain=name) if DOMAINS.get(name) else Schema.load(name)
