"""Case-based reasoning that knows when it is wrong, says why, and learns."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cbr.errors import CbrError, InputError, SchemaError, StoreError

if TYPE_CHECKING:
    from cbr.casebase import CaseBase
    from cbr.cycle.reuse import Solution
    from cbr.retrieval import Match
    from cbr.schema import Schema

__all__ = ["CaseBase", "CbrError", "InputError", "Match", "Schema", "SchemaError", "Solution", "StoreError"]
_HOMES = {"CaseBase": "casebase", "Match": "retrieval", "Schema": "schema", "Solution": "cycle.reuse"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `cbr --help` loads nothing heavy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'cbr' has no attribute {name!r}")
    return getattr(import_module(f"cbr.{_HOMES[name]}"), name)
