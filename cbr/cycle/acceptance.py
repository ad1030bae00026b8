"""The one rule by which an answer is accepted, and the statuses that all domains share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cbr.errors import InputError
from cbr.learning.chances import Candidates

# Where "none of these" wins, a case with a smaller chance than this is not worth a review.
_WORTH_REVIEW = 0.02


class Status(NamedTuple):
    """What a status means to a user, whether it counts as accepted, and whether a review passes over it."""

    meaning: str
    accepted: bool = False
    skips_review: bool = False

    @property
    def is_doubt(self) -> bool:
        """Whether a review shows rows of this status."""
        return not (self.accepted or self.skips_review)


STATUSES = {
    "accepted": Status("one clear case", accepted=True),
    "review": Status("a likely case, which needs your check"),
    "no_match": Status("nothing near"),
}
ACCEPTED, REVIEW, NO_MATCH = range(len(STATUSES))


@dataclass(frozen=True, kw_only=True)
class Verdicts:
    """The cycle's judgement of a batch. `chances` has an entry per candidate, and the other arrays one per query."""

    candidates: Candidates
    chances: np.ndarray
    # The position of the best candidate that is a stored case, or -1.
    best: np.ndarray
    is_vetoed: np.ndarray
    none_wins: np.ndarray
    status: np.ndarray


def require_threshold(accept: float | None) -> None:
    """Refuse a threshold at which a less likely answer could be accepted before a likelier one."""
    if accept is not None and not 0.5 <= accept <= 1:
        raise InputError(f"The confidence at which a row is accepted must lie from 0.5 to 1, not {accept}.")


def status_of(confidence: float, accept: float) -> str:
    """Return the status of an answer that has no veto, by its chance alone."""
    return list(STATUSES)[ACCEPTED if confidence >= accept else NO_MATCH if confidence < _WORTH_REVIEW else REVIEW]


def judge(candidates: Candidates, chances: np.ndarray, none: np.ndarray, vetoes: np.ndarray, accept: float) -> Verdicts:
    """Accept a query's first candidate if it is a stored case, has no veto, and has a chance of `accept` or more."""
    first, best = candidates.first, candidates.first_of(np.flatnonzero(candidates.row >= 0))
    first_chance, best_chance = np.append(chances, 0)[[first, best]]
    is_vetoed, none_wins = np.zeros(len(first), dtype=bool), none > first_chance
    if vetoes.any():
        is_vetoed[first >= 0] = candidates.evidence[first[first >= 0]] @ vetoes > 0
    is_hopeless = (best < 0) | none_wins & (best_chance < _WORTH_REVIEW)
    is_sure = (first == best) & ~is_vetoed & (first_chance >= accept)
    status = np.where(is_hopeless, NO_MATCH, np.where(is_sure, ACCEPTED, REVIEW))
    return Verdicts(
        candidates=candidates, chances=chances, best=best, is_vetoed=is_vetoed, none_wins=none_wins, status=status
    )
