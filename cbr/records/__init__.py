"""The domain of plain tables: matching records, solving for a target, and finding duplicates."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cbr.records.dedupe.duplicates import Duplicates

__all__ = ["Duplicates"]


def __getattr__(name: str) -> object:
    # Imported on first use, because `Duplicates` imports the cycle, and the cycle imports parts of this package.
    if name == "Duplicates":
        return import_module("cbr.records.dedupe.duplicates").Duplicates
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
