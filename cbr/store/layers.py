"""Tables that a domain keeps beside its cases, such as street centrelines. Each import of them is one action."""

from collections.abc import Mapping

import polars as pl

from cbr.advice import advised
from cbr.errors import StoreError
from cbr.store import history, orm
from cbr.store.database import Database
from cbr.store.history import Entry
from cbr.store.packing import packed
from cbr.store.settings import STREETS


def read(database: Database, action: int) -> dict[str, pl.DataFrame]:
    """Return the tables that an action stored."""
    with database.reading() as session:
        has_table = session.value("SELECT 1 FROM sqlite_master WHERE name = 'layers'")
        rows = []
        if has_table:
            rows = session.run("SELECT name, data FROM layers WHERE action_id = ?", (action,)).fetchall()
    try:
        if rows:
            return {name: pl.read_parquet(data) for name, data in rows}
    except pl.exceptions.PolarsError:
        pass
    raise StoreError(advised(f"The streets in {database.path} are damaged.", "damaged_streets"))


def write(database: Database, tables: Mapping[str, pl.DataFrame], source: str) -> Entry:
    """Store tables in place of the earlier ones, which an undo brings back."""
    with database.writing() as session:
        database.initialise(session)
        action = history.begin(session, STREETS, source)
        for name, table in tables.items():
            session.models.add(orm.Layer(action_id=action, name=name, data=packed(table)))
        return history.entries(session, action)[0]
