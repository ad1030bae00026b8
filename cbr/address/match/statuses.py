"""The eight statuses of an address, from the cycle's verdict and the faults of the best candidate."""

from typing import Final, Literal

from cbr.address import faults
from cbr.address.match.candidates import Candidate, Search
from cbr.cycle import acceptance
from cbr.cycle.acceptance import Verdict

Status = Literal[
    "exact", "corrected", "review", "ambiguous", "unknown_unit", "unknown_number", "no_match", "not_street"
]
EXACT: Final = "exact"
CORRECTED: Final = "corrected"
REVIEW: Final = "review"
AMBIGUOUS: Final = "ambiguous"
UNKNOWN_UNIT: Final = "unknown_unit"
UNKNOWN_NUMBER: Final = "unknown_number"
NO_MATCH: Final = "no_match"
NOT_STREET: Final = "not_street"
ACCEPTED = (EXACT, CORRECTED)
# Two cases whose costs are this close fit equally.
_TIE = 0.3


def status_of(search: Search, verdict: Verdict, *, by_building: bool = False) -> Status:
    """Return a text's status. `by_building` accepts a building whose unit is in doubt."""
    if verdict.none_wins:
        if verdict.status != acceptance.NO_MATCH:
            return REVIEW
        return NO_MATCH if search.is_street_address else NOT_STREET

    first = search.candidates[0]
    if not first.address:
        if not verdict.is_vetoed:
            return UNKNOWN_NUMBER
        return NO_MATCH if verdict.best is None else REVIEW

    if len(search.candidates) > 1 and _is_tied(search.candidates):
        return AMBIGUOUS
    if not by_building and not verdict.is_vetoed:
        if first.faults & (faults.UNIT_MISSING | faults.UNIT_SEVERAL):
            return AMBIGUOUS
        if first.faults & faults.UNIT_UNKNOWN:
            return UNKNOWN_UNIT
    if verdict.status != acceptance.ACCEPTED:
        return REVIEW
    return CORRECTED if first.faults & ~faults.FORMATTING else EXACT


def _is_tied(candidates: list[Candidate]) -> bool:
    """Say whether another case fits as well as the first."""
    first, *rivals = candidates
    return any(rival.address and abs(rival.cost - first.cost) < _TIE for rival in rivals)
