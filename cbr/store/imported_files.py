"""The files that a case base was imported from, remembered in the base so that no output replaces them."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from cbr.errors import InputError
from cbr.source import Source
from cbr.store.database import APPLICATION_ID, Database, sqlite_uri
from cbr.store.session import Session
from cbr.store.settings import read_setting, write_setting

_SETTING = "imported_files"
_SQLITE_SIGNATURE = b"SQLite format 3\0"
_APPLICATION_ID_BYTES = slice(68, 72)
# Another program's database may be locked for long, and is no reason to keep an output waiting.
_WAIT_SECONDS = 2


@dataclass(frozen=True)
class ImportedFile:
    """Where an imported file was, and what it held.

    The `paths` find it after it was edited: one is absolute, and one relative to the base, for a folder that is moved
    as a whole. The `size` and `sha256` find it after it was moved or renamed.
    """

    paths: list[str]
    size: int | None = None
    sha256: str | None = None

    def is_at(self, path: Path, db: Path) -> bool:
        """Say whether `path` is the place of this file, which the base `db` remembers."""
        base_folder = db.resolve().parent
        return any(is_same_file(path, base_folder / recorded) for recorded in self.paths)

    def has_content_of(self, path: Path) -> bool:
        """Say whether the file at `path` holds exactly what was imported."""
        return path.stat().st_size == self.size and sha256_of(path) == self.sha256


def is_same_file(path: Path, other: Path) -> bool:
    """Say whether two paths name one file, perhaps through links, or one place where there is no file yet."""
    try:
        return path.samefile(other)
    except OSError:
        return path.resolve() == other.resolve()


def is_case_base(path: Path) -> bool:
    """Say whether a file is a case base, whatever its name, and even if it is damaged or locked."""
    with path.open("rb") as file:
        header = file.read(_APPLICATION_ID_BYTES.stop)
    return header.startswith(_SQLITE_SIGNATURE) and int.from_bytes(header[_APPLICATION_ID_BYTES]) == APPLICATION_ID


def sha256_of(path: Path) -> str:
    """Return the SHA-256 digest of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remember(db: Path, paths: Iterable[Path]) -> None:
    """Record that these files were imported into a base. Streams and folders are left out."""
    store(db, [_described(path, db) for path in paths if path.is_file()])


def store(db: Path, files: Sequence[ImportedFile]) -> None:
    """Add to a base's record of imported files. This changes no answer, so the base's version stays."""
    if not files:
        return
    with closing(Database(db)) as database, database.writing(stamp=False) as session:
        recorded = _recorded(session)
        added = [file for file in files if file not in recorded]
        if added:
            write_setting(session, _SETTING, json.dumps([asdict(file) for file in [*recorded, *added]]))


def read(db: Path) -> list[ImportedFile]:
    """Return the files that a base was imported from. A file that is no readable case base has none."""
    read_only = f"{sqlite_uri(db.resolve())}?mode=ro"
    with (
        suppress(sqlite3.Error, ValueError),
        closing(sqlite3.connect(read_only, _WAIT_SECONDS, uri=True)) as connection,
    ):
        session = Session(connection)
        if session.value("PRAGMA application_id") == APPLICATION_ID:
            return _with_named_list(session, _recorded(session))
    return []


def _recorded(session: Session) -> list[ImportedFile]:
    return [ImportedFile(**fields) for fields in json.loads(read_setting(session, _SETTING) or "[]")]


def _with_named_list(session: Session, recorded: list[ImportedFile]) -> list[ImportedFile]:
    """Add the list if the base knows only its name, as one of release 0.1 does. It is then sought beside the base."""
    list_name = json.loads(read_setting(session, "choices") or "{}").get("source")
    recorded_names = {Path(path).name for file in recorded for path in file.paths}
    if not list_name or list_name in recorded_names:
        return recorded
    return [*recorded, ImportedFile([list_name])]


def _described(path: Path, db: Path) -> ImportedFile:
    absolute = path.resolve()
    base_folder = db.resolve().parent
    paths = [str(absolute)]
    if absolute.is_relative_to(base_folder):
        paths.append(absolute.relative_to(base_folder).as_posix())
    return ImportedFile(paths, absolute.stat().st_size, sha256_of(absolute))


def require_two_files(source: Source, db: Path) -> None:
    """Refuse to import a file into itself."""
    if db.exists() and is_same_file(db, source.path):
        raise InputError(f"The case base {db} would overwrite {source}. Name another file.")
