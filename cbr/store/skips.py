"""The doubts that a reviewer has skipped."""

import json
from collections.abc import Iterable

from cbr.store.database import Database
from cbr.store.tables import read_setting, write_setting


def read(database: Database) -> set[str]:
    """Return the skipped doubts."""
    with database.reading() as session:
        return set(json.loads(read_setting(session, "skipped") or "[]"))


def change(database: Database, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    """Add and remove skipped doubts. This changes no answer, so it leaves the base's version as it is."""
    doubts = read(database).union(add).difference(remove)
    with database.writing(stamp=False) as session:
        write_setting(session, "skipped", json.dumps(sorted(doubts)))
