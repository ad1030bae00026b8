"""The SQLite file that is the case base."""

from cbr.store.database import FORMAT_VERSION, Database

__all__ = ["FORMAT_VERSION", "Database"]
