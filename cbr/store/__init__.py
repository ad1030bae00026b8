"""The SQLite file that is the case base."""

from cbr.store.database import FORMAT_VERSION, Database
from cbr.store.edition import Edition, publish

__all__ = ["FORMAT_VERSION", "Database", "Edition", "publish"]
