"""Search data that is read on demand: sets of texts by key, each made from the cases and kept beside them.

A change to the cases adds new versions of the texts that it touches, and a reader sees those of its own revision.
A set outlives its successor's arrival, so that a job which is under way keeps its edition.
"""

import secrets
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NamedTuple

from cbr.errors import StoreError
from cbr.store import change_log
from cbr.store.database import Database
from cbr.store.scratch import Scratch
from cbr.store.session import Session, slots

Entries = Iterable[tuple[str, str]]
_TABLES = [
    "CREATE TABLE IF NOT EXISTS lookup_sets (id INTEGER PRIMARY KEY, name TEXT, first_revision INT, revision INT)",
    "CREATE TABLE IF NOT EXISTS lookups (set_id INT, key TEXT, revision INT, checksum INT, text BLOB)",
    "CREATE UNIQUE INDEX IF NOT EXISTS lookups_by_key ON lookups (set_id, key, revision)",
]
_SELECT = "SELECT key, checksum, text FROM lookups WHERE set_id = ? AND revision <= ? AND {keys} ORDER BY key, revision"
_SELECT_ONE = _SELECT.format(keys="key = ?")
_SELECT_RANGE = _SELECT.format(keys="key >= ? AND key < ?")
_LAST_CHARACTER = "\U0010ffff"


class DamagedError(StoreError):
    """A stored text does not fit its checksum."""


class SavedSet(NamedTuple):
    """A set in a base, and the last revision of the cases that it has taken in."""

    id: int
    revision: int


class _Held(threading.local):
    """The session in which this thread is reading a set, if it is."""

    session: Session | None = None


class Lookups:
    """One set at one revision. `changes` are texts that it has in place of the stored ones."""

    def __init__(
        self,
        open_session: Callable[[], AbstractContextManager[Session]],
        saved: SavedSet,
        changes: Mapping[str, str] | None = None,
    ) -> None:
        self._open_session = open_session
        self._saved = saved
        self._changes = changes or {}
        self._held = _Held()

    @classmethod
    def saved_in(cls, database: Database, saved: SavedSet) -> "Lookups":
        """Return a set that a base holds."""

        @contextmanager
        def open_session() -> Iterator[Session]:
            try:
                with database.reading() as session:
                    if not session.value("SELECT 1 FROM lookup_sets WHERE id = ?", (saved.id,)):
                        raise StoreError(f"The cases in {database.path} were replaced meanwhile. Try again.")
                    yield session
            except DamagedError:
                with suppress(StoreError), database.writing(stamp=False, wait=False) as session:
                    _delete(session, saved.id)
                raise DamagedError(
                    f"The search data in {database.path} was damaged. Run again to rebuild it."
                ) from None

        return cls(open_session, saved)

    @classmethod
    def built(cls, entries: Entries) -> "Lookups":
        """Return a set that lasts only as long as this object, unless it is saved."""
        scratch = Scratch()
        with scratch.session() as session:
            session.run("BEGIN")
            set_id = save(session, "", 0, entries)
        return cls(scratch.session, SavedSet(set_id, 0))

    def with_changes(self, changes: Mapping[str, str]) -> "Lookups":
        """Return the set with other texts under some keys. An empty text stands for none."""
        return Lookups(self._open_session, self._saved, {**self._changes, **changes})

    @contextmanager
    def held(self) -> Iterator[Session]:
        """Let this thread's reads share one transaction, which is far quicker. A writer waits for its end."""
        if self._held.session:
            yield self._held.session
            return
        with self._open_session() as session:
            self._held.session = session
            try:
                yield session
            finally:
                self._held.session = None

    def text(self, key: str) -> str:
        """Return the text under a key, or an empty one."""
        if key in self._changes:
            return self._changes[key]
        return self._select(_SELECT_ONE, (key,)).get(key, "")

    def lines(self, key: str) -> list[str]:
        """Return the lines of the text under a key."""
        text = self.text(key)
        return text.split("\n") if text else []

    def texts(self, keys: Sequence[str]) -> dict[str, str]:
        """Return the text under each of a few keys. One that has none may be left out."""
        texts = self._select(_SELECT.format(keys=f"key IN ({slots(len(keys))})"), keys)
        return texts | {key: self._changes[key] for key in self._changes.keys() & keys}

    def starting_with(self, prefix: str) -> Iterator[tuple[str, str]]:
        """Yield each key that begins with a prefix, and its text."""
        changes = {key: text for key, text in self._changes.items() if key.startswith(prefix)}
        with self.held() as session:
            rows = session.run(_SELECT_RANGE, (*self._saved, prefix, prefix + _LAST_CHARACTER))
            for key, text in _latest_versions(rows):
                if text and key not in changes:
                    yield key, text
        yield from ((key, text) for key, text in changes.items() if text)

    def _select(self, statement: str, keys: Sequence[str]) -> dict[str, str]:
        session = self._held.session
        if session is None:
            with self.held():
                return self._select(statement, keys)
        rows = session.connection.execute(statement, (*self._saved, *keys))
        # Of a key's versions, the latest comes last.
        return {key: _checked(checksum, data) for key, checksum, data in rows}


def find(session: Session, name: str, revision: int) -> SavedSet | None:
    """Return the newest set of a name that was made at or before a revision, as it was at that one or earlier."""
    if not session.value("SELECT count(*) = 2 FROM sqlite_master WHERE name IN ('lookup_sets', 'lookups')"):
        return None
    statement = "SELECT id, revision FROM lookup_sets WHERE name = ? AND first_revision <= ? ORDER BY first_revision"
    sets = session.run(statement, (name, revision)).fetchall()
    if not sets:
        return None
    set_id, last_revision = sets[-1]
    return SavedSet(set_id, min(last_revision, revision))


def save(session: Session, name: str, revision: int, entries: Entries) -> int:
    """Store a new set for one revision of the cases, and return its id. Of the earlier ones, only the last stays."""
    for statement in _TABLES:
        session.run(statement)
    # A name's first word says what the set is for, and the rest which layout it has.
    purpose = name.partition(" ")[0]
    earlier = session.run("SELECT id FROM lookup_sets WHERE name LIKE ? ORDER BY revision", (f"{purpose} %",))
    for (earlier_id,) in earlier.fetchall()[:-1]:
        _delete(session, earlier_id)
    # At random, so that a set of another file at the same path is never taken for this one.
    set_id = secrets.randbits(31) | 1
    session.run("INSERT INTO lookup_sets VALUES (?, ?, ?, ?)", (set_id, name, revision, revision))
    _insert(session, set_id, revision, entries)
    return set_id


def offer(database: Database, name: str, revision: int, built: Lookups) -> None:
    """Save a set that a reader had to build. A read-only or busy base is searched all the same."""
    with suppress(StoreError), database.writing(stamp=False, wait=False, spill=True) as session:
        saved = find(session, name, revision)
        is_saved_already = saved is not None and saved.revision == revision
        if change_log.revision(session) == revision and not is_saved_already:
            save(session, name, revision, built.starting_with(""))


def offer_changes(database: Database, saved: SavedSet, revision: int, changes: Mapping[str, str]) -> None:
    """Bring a saved set up to a revision, unless the base is read-only or busy, or another reader has done so."""
    with suppress(StoreError), database.writing(stamp=False, wait=False) as session:
        if change_log.revision(session) != revision:
            return
        statement = "UPDATE lookup_sets SET revision = ? WHERE id = ? AND revision = ?"
        if session.run(statement, (revision, *saved)).rowcount:
            _insert(session, saved.id, revision, changes.items())


def _insert(session: Session, set_id: int, revision: int, entries: Entries) -> None:
    encoded = ((key, text.encode()) for key, text in entries)
    rows = ((set_id, key, revision, zlib.crc32(data), data) for key, data in encoded)
    session.run_many("INSERT INTO lookups VALUES (?, ?, ?, ?, ?)", rows)


def _delete(session: Session, set_id: int) -> None:
    session.run("DELETE FROM lookups WHERE set_id = ?", (set_id,))
    session.run("DELETE FROM lookup_sets WHERE id = ?", (set_id,))


def _checked(checksum: int, data: object) -> str:
    if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
        raise DamagedError("Some search data is damaged.")
    return data.decode()


def _latest_versions(rows: Iterable[tuple[str, int, bytes]]) -> Iterator[tuple[str, str]]:
    """Yield the last text of each key, from rows that are sorted by key and revision."""
    latest = None
    for key, checksum, data in rows:
        if latest and latest[0] != key:
            yield latest
        latest = key, _checked(checksum, data)
    if latest:
        yield latest
