"""Temporary databases, for work on a list that may not fit in memory. SQLite removes each when it is closed."""

import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Self

from cbr.errors import StoreError
from cbr.store.session import Session


class Scratch:
    """A database that lasts as long as this object. Threads take turns at it."""

    def __init__(self) -> None:
        connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA journal_mode = OFF")
        self._session = Session(connection)
        self._lock = threading.RLock()
        self.close = weakref.finalize(self, connection.close)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Yield its one session."""
        with self._lock:
            try:
                yield self._session
            except sqlite3.OperationalError as error:
                raise StoreError(f"A temporary file cannot be written: {error}. Nothing was changed.") from error


class LineGroups:
    """Collects lines under keys, in any order, and gives them back key by key."""

    def __init__(self) -> None:
        self._scratch = Scratch()
        with self._scratch.session() as session:
            session.run("CREATE TABLE lines (key TEXT, line TEXT)")
            session.run("BEGIN")

    def add(self, keys_and_lines: Iterable[tuple[str, str]]) -> None:
        """Add lines, each after its key."""
        with self._scratch.session() as session:
            session.run_many("INSERT INTO lines VALUES (?, ?)", keys_and_lines)

    def groups(self) -> Iterator[tuple[str, Iterator[str]]]:
        """Yield each key with its lines."""
        with self._scratch.session() as session:
            rows = session.run("SELECT key, line FROM lines ORDER BY key")
            for key, group in groupby(rows, key=itemgetter(0)):
                yield key, map(itemgetter(1), group)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.close()
