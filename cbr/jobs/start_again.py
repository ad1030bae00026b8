"""Putting a new case base in place of an existing one, which is kept beside it, and going back to a kept one.

Each function takes `close`, which lets go of the open base, since Windows renames no open file.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from cbr.casebase import CaseBase
from cbr.editions.table_import import Imported, Watcher, import_choices
from cbr.errors import StoreError
from cbr.jobs.import_file import import_file
from cbr.schema import ImportOptions
from cbr.source import Source
from cbr.store import Database, imported_files, layers


@dataclass(frozen=True)
class NewStart:
    """The import of the new base, the file that the old one is kept as, and whether its layers came along."""

    imported: Imported
    old_base: Path
    has_layers: bool


def start_again(
    source: Source, db: Path, options: ImportOptions, watcher: Watcher, close: Callable[[], None]
) -> NewStart:
    """Make a new case base in place of an existing one. One of the same domain takes over its centrelines and areas."""
    old_base = _free_name(db)
    with TemporaryDirectory(dir=db.parent) as folder:
        draft = Path(folder, db.name)
        imported = import_file(source, draft, replace(options, replace=False), watcher)
        has_layers = _copy_layers(db, draft)
        imported_files.store(draft, imported_files.read(db))
        close()
        db.rename(old_base)
        draft.rename(db)
    return NewStart(imported, old_base, has_layers)


def earlier_bases(db: Path) -> dict[str, str | None]:
    """Return the file names of the bases that `start_again` has set aside, each with its list's where that is known."""
    list_names = {}
    for path in takewhile(Path.exists, _kept_names(db)):
        with suppress(StoreError), closing(Database.open(path)) as database:
            list_names[path.name] = import_choices(database).get("source")
    return list_names


def swap_with_earlier(db: Path, name: str, close: Callable[[], None]) -> None:
    """Let a base and one of its `earlier_bases` change places."""
    if name not in earlier_bases(db):
        raise StoreError("That earlier list is not kept any more.")
    earlier = db.with_name(name)
    close()
    aside = db.rename(_free_name(db))
    earlier.rename(db)
    aside.rename(earlier)


def _copy_layers(old_db: Path, new_db: Path) -> bool:
    """Say whether there were any centrelines or areas that the new base can hold."""
    with CaseBase.open(old_db) as old, CaseBase.open(new_db) as new:
        if old.view.schema.domain != new.view.schema.domain:
            return False
        actions_in_force = {old.view.layer, *old.view.area_actions.values()}
        entries = [entry for entry in old.history() if entry.id in actions_in_force]
        for entry in entries:
            layers.write(new.view.database, entry.kind, layers.read(old.view.database, entry.id), entry.source)
    return bool(entries)


def _free_name(db: Path) -> Path:
    return next(path for path in _kept_names(db) if not path.exists())


def _kept_names(db: Path) -> Iterator[Path]:
    """Yield `town-before-1.db`, `town-before-2.db` and so on."""
    return (db.with_name(f"{db.stem}-before-{number}{db.suffix}") for number in count(1))
