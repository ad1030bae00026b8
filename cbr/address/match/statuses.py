"""The eight statuses of an address, from the cycle's verdict and the faults of the best candidate."""

from typing import Literal, get_args

import numpy as np

from cbr.address import faults
from cbr.address.arrays import first_that_holds
from cbr.cycle import acceptance
from cbr.cycle.acceptance import Verdicts

Status = Literal[
    "exact", "corrected", "review", "ambiguous", "unknown_unit", "unknown_number", "no_match", "not_street"
]
STATUSES: tuple[Status, ...] = get_args(Status)
ACCEPTED = STATUSES[:2]
EXACT, CORRECTED, REVIEW, AMBIGUOUS, UNKNOWN_UNIT, UNKNOWN_NUMBER, NO_MATCH, NOT_STREET = range(len(STATUSES))
# Two cases whose costs are this close fit equally.
_TIE = 0.3


def statuses(verdicts: Verdicts, is_street: np.ndarray, costs: np.ndarray, *, by_building: bool = False) -> np.ndarray:
    """Return each query's status. `is_street` says which texts could be read as a number and a street.

    `by_building` accepts a building whose unit is in doubt.
    """
    candidates, best, is_vetoed = verdicts.candidates, verdicts.best, verdicts.is_vetoed
    cost, listed = candidates.evidence @ costs, np.flatnonzero(candidates.row >= 0)
    close = listed[cost[listed] < cost[best[candidates.query[listed]]] + _TIE]
    is_tied = np.bincount(candidates.query[close], minlength=len(best)) > 1
    has, is_absent = candidates.evidence.get(candidates.first).has, candidates.first != best
    needs_unit = ~is_vetoed & (not by_building)
    rules = [
        (verdicts.none_wins & (verdicts.status == acceptance.NO_MATCH), np.where(is_street, NO_MATCH, NOT_STREET)),
        (verdicts.none_wins, REVIEW),
        (is_absent & is_vetoed, np.where(best >= 0, REVIEW, NO_MATCH)),
        (is_absent, UNKNOWN_NUMBER),
        (is_tied | needs_unit & has(faults.UNIT_MISSING | faults.UNIT_SEVERAL), AMBIGUOUS),
        (needs_unit & has(faults.UNIT_UNKNOWN), UNKNOWN_UNIT),
        (verdicts.status != acceptance.ACCEPTED, REVIEW),
        (has(~faults.FORMATTING), CORRECTED),
    ]
    return first_that_holds(rules, EXACT)
