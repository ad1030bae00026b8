"""A case base's format and its named settings."""

from cbr.store.session import Session

FIRST_EDITION = "e0"
# The kinds of action that store street centrelines, and a layer of areas.
STREETS = "streets"
AREAS = "areas"


def format_of(session: Session) -> int:
    """Return the format in which the base is stored."""
    return int(session.value("PRAGMA user_version"))


def edition_name(session: Session) -> str:
    """Return the name of the edition, which results files carry. Format 1 gave none."""
    return read_setting(session, "edition") or FIRST_EDITION


def layer_in_force(session: Session) -> int | None:
    """Return the last action that stored centrelines, and still stands."""
    return session.value("SELECT max(id) FROM actions WHERE kind = ? AND NOT undone", (STREETS,))


def areas_in_force(session: Session) -> dict[str, int]:
    """Return the name of each layer of areas, with the last action that stored it and still stands."""
    standing = "SELECT id FROM actions WHERE kind = ? AND NOT undone"
    if session.value(standing, (AREAS,)) is None:
        return {}
    latest = f"SELECT name, max(action_id) FROM layers WHERE action_id IN ({standing}) GROUP BY name"
    return dict(session.run(latest, (AREAS,)))


def read_setting(session: Session, name: str) -> str:
    """Return a setting, or an empty text."""
    return str(session.value("SELECT value FROM settings WHERE name = ?", (name,)) or "")


def write_setting(session: Session, name: str, value: str) -> None:
    """Store a setting."""
    session.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, value))
