"""One connection, for plain SQL and for SQLModel alike. SQLModel is slow to import, and a search needs none of it."""

import sqlite3
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlalchemy
    import sqlmodel


class Connection(sqlite3.Connection):
    """A connection whose transactions end only by SQL, so that SQLAlchemy can join one that is under way."""

    def rollback(self) -> None:
        """Leave the transaction to its owner."""


class Session:
    """A connection with one transaction at a time."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> sqlite3.Cursor:
        """Run one statement."""
        self.flush()
        return self.connection.execute(statement, parameters)

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run one statement for each row."""
        self.flush()
        self.connection.executemany(statement, rows)

    def value(self, statement: str, parameters: Sequence[Any] = ()) -> Any:
        """Return the first value that a statement selects, or None."""
        rows = self.run(statement, parameters).fetchall()
        return rows[0][0] if rows else None

    @cached_property
    def models(self) -> "sqlmodel.Session":
        """The same transaction, for the models of `cbr.store.tables`."""
        import sqlmodel

        return sqlmodel.Session(self._engine, expire_on_commit=False)

    def flush(self) -> None:
        """Write the models that have been added or changed."""
        if "models" in vars(self):
            self.models.flush()

    def end(self) -> None:
        """Drop what has not been committed."""
        if models := vars(self).pop("models", None):
            models.close()
        if self.connection.in_transaction:
            self.connection.execute("ROLLBACK")

    @cached_property
    def _engine(self) -> "sqlalchemy.Engine":
        import sqlalchemy

        engine = sqlalchemy.create_engine("sqlite://", creator=lambda: self.connection, poolclass=sqlalchemy.StaticPool)
        # SQLite's own errors come through as they are.
        sqlalchemy.event.listen(engine, "handle_error", lambda context: context.original_exception)
        return engine


def quoted(names: Iterable[str]) -> str:
    """Return names of columns as SQL, whatever signs they hold."""
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def slots(count: int) -> str:
    """Return the places of so many parameters: `?, ?, ?`."""
    return ", ".join("?" * count)
