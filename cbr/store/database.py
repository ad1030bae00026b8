"""Connections and transactions.

The file keeps SQLite's rollback journal, so that it is one file at rest and opens from a read-only folder.
A writer holds its pages in memory until it commits, so readers wait only for the commit itself.
"""

import re
import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePath

from cbr.advice import advised
from cbr.errors import StoreError
from cbr.store import orm
from cbr.store.session import Connection, Session
from cbr.store.settings import format_of, write_setting

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"CBRb")
WAIT_SECONDS = 30
_CACHE_KILOBYTES = 32_000
# About 100 MB.
_SPILL_PAGES = 25_001
# Called just before a change is committed. The command line sets it, to stop heeding Ctrl-C from there on.
before_commit: ContextVar[Callable[[], None] | None] = ContextVar("before_commit", default=None)
_VERSION = "SELECT (SELECT value FROM settings WHERE name = 'stamp'), (SELECT max(revision) FROM changes)"
_CAUSES = {
    "SQLITE_BUSY": "is in use by another writer. Nothing was changed; try again when it has finished",
    "SQLITE_NOTADB": "is not a case base",
    "SQLITE_CORRUPT": "is damaged or cut off. Restore it from a copy",
    "SQLITE_READONLY": "is read-only. Nothing was changed",
    "SQLITE_FULL": "cannot be written: the disk is full. Nothing was changed",
    "SQLITE_IOERR": "cannot be read or written: the disk is full or failing. Nothing was changed",
    "SQLITE_CANTOPEN": "cannot be opened: check the permissions of the file and its folder",
}


def sqlite_uri(path: PurePath) -> str:
    """Return an absolute path as a URI. SQLite refuses a host in one, so that of a UNC path goes into the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri())


class Database:
    """One SQLite file, with its transactions."""

    def __init__(self, path: Path, *, shown_as: Path | None = None) -> None:
        self.path = path
        self._shown_as = shown_as or path
        self._resolved = path.resolve()
        self._uri = f"{sqlite_uri(self._resolved)}?mode=rw"
        self._idle: list[Session] = []
        self._watcher: sqlite3.Connection | None = None
        self._watching = threading.Lock()
        self._file: tuple[int, int] | None = None
        self._transaction = threading.local()
        self._is_closed = False

    @classmethod
    def open(cls, path: Path) -> "Database":
        """Open a case base, or say why the file is none."""
        if not path.is_file():
            raise StoreError(advised(f"There is no case base at {path}.", "no_base", path=path))
        database = cls(path)
        with database.reading() as session:
            application = session.value("PRAGMA application_id")
            version = format_of(session)
        if application != APPLICATION_ID:
            raise StoreError(f"{path} is not a case base.")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{path} has the newer format {version}, and this cbr reads up to format {FORMAT_VERSION}. Upgrade cbr."
            )
        return database

    def version(self) -> tuple[str, int]:
        """Return what changes with every write: the stamp of cbr's last one, and the revision of the cases."""
        # Every query asks this, so it has a connection of its own, with no transaction to begin.
        with self._explained(), self._watching:
            file = self._identity()
            if self._file != file:
                # Open connections would go on reading a file that was deleted or swapped.
                self._disconnect()
                self._file = file
            self._watcher = self._watcher or self._connect()
            stamp, revision = self._watcher.execute(_VERSION).fetchall()[0]
        return stamp, revision

    @property
    def file(self) -> tuple[int, int] | None:
        """What tells the file of the last `version` from another at the same path."""
        return self._file

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """Yield a session that sees one moment."""
        with self._session() as session:
            session.run("BEGIN")
            yield session

    @contextmanager
    def writing(self, *, stamp: bool = True, wait: bool = True, spill: bool = False) -> Iterator[Session]:
        """Yield one transaction: all of it is stored, or none. One that this thread has open already is joined.

        Without `stamp`, the write changes no answer, and leaves the base's version and format as they are.
        With `spill`, a very large write goes to the file before its commit, and readers wait from then on.
        """
        if self._is_closed:
            raise StoreError(f"{self._shown_as} is closed. Open it again to change it.")
        if joined := getattr(self._transaction, "session", None):
            yield joined
            return
        with self._session() as session:
            session.run(f"PRAGMA cache_spill = {_SPILL_PAGES if spill else 'OFF'}")
            session.run(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000 if wait else 0}")
            try:
                session.run("BEGIN IMMEDIATE")
            finally:
                session.run(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
            changes_before = session.connection.total_changes
            if stamp and format_of(session) < FORMAT_VERSION:
                # Each format so far only adds tables or kinds of rows, so the migration is part of the first change.
                self.initialise(session)
            self._transaction.session = session
            try:
                yield session
            finally:
                self._transaction.session = None
            session.flush()
            if session.connection.total_changes == changes_before:
                return
            if stamp:
                write_setting(session, "stamp", secrets.token_hex(8))
                if announce := before_commit.get():
                    announce()
            session.run("COMMIT")

    def initialise(self, session: Session) -> None:
        """Create the tables that the base lacks, and mark it with the present format."""
        session.run(f"PRAGMA application_id = {APPLICATION_ID}")
        session.run(f"PRAGMA user_version = {FORMAT_VERSION}")
        orm.Table.metadata.create_all(session.models.connection())

    def faults(self) -> list[str]:
        """Return what SQLite's own checks find."""
        with self.reading() as session:
            damage = [line for (line,) in session.run("PRAGMA integrity_check") if line != "ok"]
            orphans = [f"a row of {table} points at nothing" for table, *_ in session.run("PRAGMA foreign_key_check")]
        return damage + orphans

    def close(self) -> None:
        """Close the connections. The base can no longer be changed through this object."""
        with self._watching:
            self._disconnect()
            self._is_closed = True

    def _disconnect(self) -> None:
        idle = self._idle
        # A session that is in use sees by the new list that its file has gone.
        self._idle = []
        while idle:
            idle.pop().connection.close()
        if self._watcher:
            self._watcher.close()
        self._watcher = None

    @contextmanager
    def _session(self) -> Iterator[Session]:
        """Yield an idle session or a new one, and keep it for the next use unless the file has gone meanwhile."""
        with self._explained():
            with self._watching:
                idle = self._idle
                session = idle.pop() if idle else None
            session = session or Session(self._connect())
            try:
                yield session
            finally:
                session.end()
                if idle is self._idle and not self._is_closed:
                    idle.append(session)
                else:
                    session.connection.close()

    def _identity(self) -> tuple[int, int]:
        try:
            about = self._resolved.stat()
        except OSError as error:
            raise StoreError(f"There is no case base at {self._shown_as} any more: {error.strerror}.") from None
        return about.st_dev, about.st_ino

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._uri, WAIT_SECONDS, uri=True, isolation_level=None, check_same_thread=False, factory=Connection
        )
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            # An extended code such as SQLITE_IOERR_WRITE begins with its primary one.
            code_words = getattr(error, "sqlite_errorname", "").split("_")
            primary_code = "_".join(code_words[:2])
            cause = _CAUSES.get(primary_code, f"cannot be used: {error}")
            raise StoreError(f"{self._shown_as} {cause}.") from error
