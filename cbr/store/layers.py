"""Tables that a base keeps beside its cases: street centrelines and areas. Each import of them is one action."""

from collections.abc import Mapping

import polars as pl

from cbr.advice import advised
from cbr.errors import StoreError
from cbr.store import history, orm
from cbr.store.database import Database
from cbr.store.history import Entry
from cbr.store.packing import packed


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
    raise StoreError(advised(f"The streets or areas in {database.path} are damaged.", "damaged_layer"))


def write(database: Database, kind: str, tables: Mapping[str, pl.DataFrame], source: str) -> Entry:
    """Store `STREETS` or `AREAS` in place of the earlier ones, which an undo brings back."""
    with database.writing() as session:
        database.initialise(session)
        action = history.begin(session, kind, source)
        for name, table in tables.items():
            session.models.add(orm.Layer(action_id=action, name=name, data=packed(table)))
        return history.entries(session, action)[0]
