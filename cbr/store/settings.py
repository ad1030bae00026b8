"""A case base's format and its named settings."""

from cbr.store.session import Session

FIRST_EDITION = "e0"


def format_of(session: Session) -> int:
    """Return the format in which the base is stored."""
    return int(session.value("PRAGMA user_version"))


def edition_name(session: Session) -> str:
    """Return the name of the edition, which results files carry. Format 1 gave none."""
    return read_setting(session, "edition") or FIRST_EDITION


def read_setting(session: Session, name: str) -> str:
    """Return a setting, or an empty text."""
    return str(session.value("SELECT value FROM settings WHERE name = ?", (name,)) or "")


def write_setting(session: Session, name: str, value: str) -> None:
    """Store a setting."""
    session.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, value))
