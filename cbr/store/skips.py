"""The doubts that a reviewer has skipped, for each file."""

import json

from cbr.store.database import Database
from cbr.store.settings import read_setting, write_setting

# Up to format 2, all files shared one list under this name. The next file in which a skip changes takes it over.
_SHARED = "skipped"


def read(database: Database, file: str) -> list[str]:
    """Return a file's skipped doubts, the one that was skipped last at the end."""
    with database.reading() as session:
        stored = read_setting(session, f"{_SHARED} {file}") or read_setting(session, _SHARED)
    return json.loads(stored or "[]")


def add(database: Database, file: str, doubt: str) -> None:
    """Put a doubt at the end of the skipped ones, also if it is among them."""
    _change(database, file, doubt, at_end=[doubt])


def remove(database: Database, file: str, doubt: str) -> None:
    """Take a doubt out of the skipped ones."""
    _change(database, file, doubt, at_end=[])


def _change(database: Database, file: str, doubt: str, at_end: list[str]) -> None:
    # This changes no answer, so it leaves the base's version as it is.
    with database.writing(stamp=False) as session:
        others = [skipped for skipped in read(database, file) if skipped != doubt]
        write_setting(session, f"{_SHARED} {file}", json.dumps([*others, *at_end]))
        write_setting(session, _SHARED, "")
