"""The domain of plain tables: matching records, solving for a target, and finding duplicates."""

from cbr.records.dedupe.duplicates import Duplicates

__all__ = ["Duplicates"]
