"""What a person has said of accepted answers that she checked."""

import json
from typing import NamedTuple

from cbr.store.database import Database
from cbr.store.session import Session
from cbr.store.settings import read_setting, write_setting

_SETTING = "checks"


class Check(NamedTuple):
    """A verdict on the `answer` to an `input`, with what was known of it then, and the action of any decision on it."""

    input: str
    answer: str
    is_right: bool
    is_repaired: bool
    confidence: float
    action: int | None = None


def read(database: Database) -> list[Check]:
    """Return the checks, oldest first, but for those whose decision was undone."""
    with database.reading() as session:
        checks = _stored(session)
        undone = {action for (action,) in session.run("SELECT id FROM actions WHERE undone")} if checks else set()
    return [check for check in checks if check.action not in undone]


def add(database: Database, check: Check) -> None:
    """Keep a check. This changes no answer, so it leaves the base's version as it is."""
    with database.writing(stamp=False) as session:
        write_setting(session, _SETTING, json.dumps([*_stored(session), check]))


def remove(database: Database, checked_input: str, answer: str) -> None:
    """Forget the checks of one answer."""
    with database.writing(stamp=False) as session:
        others = [check for check in _stored(session) if (check.input, check.answer) != (checked_input, answer)]
        write_setting(session, _SETTING, json.dumps(others))


def _stored(session: Session) -> list[Check]:
    return [Check(*values) for values in json.loads(read_setting(session, _SETTING) or "[]")]
