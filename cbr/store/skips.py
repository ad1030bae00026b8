"""The doubts that a reviewer has skipped, for each file."""

import json
from collections.abc import Iterable

from cbr.store.database import Database
from cbr.store.settings import read_setting, write_setting

# Up to format 2, all files shared one list under this name. The next file in which a skip changes takes it over.
_SHARED = "skipped"


def read(database: Database, file: str) -> set[str]:
    """Return a file's skipped doubts."""
    with database.reading() as session:
        stored = read_setting(session, f"{_SHARED} {file}") or read_setting(session, _SHARED)
    return set(json.loads(stored or "[]"))


def change(database: Database, file: str, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    """Add and remove skipped doubts. This changes no answer, so it leaves the base's version as it is."""
    with database.writing(stamp=False) as session:
        before = read(database, file)
        doubts = before.union(add).difference(remove)
        if doubts != before:
            write_setting(session, f"{_SHARED} {file}", json.dumps(sorted(doubts)))
            write_setting(session, _SHARED, "")
