"""Case-based reasoning that knows when it is wrong, says why, and learns."""

from importlib import import_module
from typing import TYPE_CHECKING

from cbr.errors import CbrError, InputError, SchemaError, StoreError

if TYPE_CHECKING:
    from cbr.casebase import CaseBase
    from cbr.cycle.acceptance import Status
    from cbr.cycle.answer import Alternative, Answer, Reason
    from cbr.cycle.domain import Domain
    from cbr.cycle.evidence import Evidence
    from cbr.cycle.solution import Comparable, Solution
    from cbr.results import Results
    from cbr.retrieval import Match
    from cbr.schema import Schema
    from cbr.similarity import register_measure
    from cbr.store.decisions import Decision, Rule

__all__ = [
    "CaseBase",
    "Schema",
    "Answer",
    "Alternative",
    "Reason",
    "Match",
    "Solution",
    "Domain",
    "Evidence",
    "Status",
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

_MODULE_OF_NAME = {
    "CaseBase": "cbr.casebase",
    "Status": "cbr.cycle.acceptance",
    "Alternative": "cbr.cycle.answer",
    "Answer": "cbr.cycle.answer",
    "Reason": "cbr.cycle.answer",
    "Domain": "cbr.cycle.domain",
    "Evidence": "cbr.cycle.evidence",
    "Comparable": "cbr.cycle.solution",
    "Solution": "cbr.cycle.solution",
    "Results": "cbr.results",
    "Match": "cbr.retrieval",
    "Schema": "cbr.schema",
    "register_measure": "cbr.similarity",
    "Decision": "cbr.store.decisions",
    "Rule": "cbr.store.decisions",
}


def __getattr__(name: str) -> object:
    """Import a name on its first use, so that `cbr --help` loads nothing heavy."""
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'cbr' has no attribute {name!r}")
    module = import_module(_MODULE_OF_NAME[name])
    return getattr(module, name)
