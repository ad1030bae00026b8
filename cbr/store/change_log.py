"""The log of changes to the cases, which triggers keep whoever makes them. Each change has a number, its revision."""

from collections.abc import Sequence

from cbr.store.session import Session


def revision(session: Session) -> int:
    """Return the number of the last change to the cases."""
    return int(session.value("SELECT max(revision) FROM changes") or 0)


def changed_since(session: Session, since: int) -> list[str] | None:
    """Return the ids of the cases changed after a revision, or None where the log does not reach back to it."""
    statement = "SELECT revision, case_id FROM changes WHERE revision >= ? ORDER BY revision"
    log = session.run(statement, (since,)).fetchall()
    if not log or log[0][0] != since:
        return None
    ids = {case_id for _, case_id in log[1:]}
    # A change with no id stands for a whole new table.
    return None if None in ids else sorted(ids)


def changed_in_edition(session: Session) -> list[str]:
    """Return the ids of the cases that were added, changed or removed since the edition was stored."""
    log = "SELECT DISTINCT case_id FROM changes WHERE case_id IS NOT NULL"
    return [key for (key,) in session.run(log)]


def log_changes(session: Session, ids: Sequence[str]) -> None:
    """Mark cases of a new edition as the user's own changes to it."""
    if ids:
        session.run_many("INSERT INTO changes (case_id) VALUES (?)", [(key,) for key in ids])
