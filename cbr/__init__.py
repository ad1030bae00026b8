"""Case-based reasoning that knows when it is wrong, says why, and learns."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cbr.errors import CbrError, InputError, SchemaError, StoreError

if TYPE_CHECKING:
    from cbr.casebase import CaseBase
    from cbr.cycle.acceptance import Status
    from cbr.cycle.answer import Alternative, Answer, Reason
    from cbr.cycle.domain import Domain, Evidence
    from cbr.cycle.reuse import Comparable, Solution
    from cbr.results import Results
    from cbr.retrieval import Match
    from cbr.schema import Schema
    from cbr.similarity import register_measure
    from cbr.store.decisions import Decision, Rule

__all__ = ["CaseBase", "Schema", "Answer", "Alternative", "Reason", "Match", "Solution", "Domain", "Evidence", "Status"]
__all__ += [
    "Comparable",
    "Results",
    "Decision",
    "Rule",
    "register_measure",
    "CbrError",
    "InputError",
    "SchemaError",
    "StoreError",
]
_HOMES = "schema retrieval similarity results cycle.reuse cycle.acceptance cycle.answer store.decisions cycle.domain"


def __getattr__(name: str) -> Any:
    """Import on first use, so that `cbr --help` loads nothing heavy."""
    if name not in __all__:
        raise AttributeError(f"module 'cbr' has no attribute {name!r}")
    homes = (import_module(f"cbr.{home}") for home in (*_HOMES.split(), "casebase"))
    return next(getattr(home, name) for home in homes if hasattr(home, name))
