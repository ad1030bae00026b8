"""The one rule by which an answer is accepted, and the statuses that all domains share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cbr.errors import InputError
from cbr.learning.chances import Candidates
from cbr.statuses import STATUS_NAMES, StatusName

# An array of statuses holds their positions in `STATUS_NAMES`.
ACCEPTED, REVIEW, NO_MATCH = range(len(STATUS_NAMES))

# Where "none of these" is likelier, a case with a smaller chance than this is not worth a review.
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


@dataclass(frozen=True, kw_only=True)
class Verdicts:
    """The cycle's judgement of a batch of queries.

    Attributes:
        candidates: what was judged.
        chances: for each candidate, the chance that it is the one meant.
        vetoes: for each kind of evidence, 1 if it is a veto, and else 0.
        accept: the threshold that was used.
        best: for each query, the position of its best candidate that is a stored case, or -1.
        is_vetoed: for each query, whether a veto stands against its first candidate.
        none_wins: for each query, whether "none of these" is likelier than its first candidate.
        status: for each query, `ACCEPTED`, `REVIEW` or `NO_MATCH`.
    """

    candidates: Candidates
    chances: np.ndarray
    vetoes: np.ndarray
    accept: float
    best: np.ndarray
    is_vetoed: np.ndarray
    none_wins: np.ndarray
    status: np.ndarray

    def status_of_each_candidate(self) -> np.ndarray:
        """Return the status that each candidate has by its own chance and vetoes, as `retrieve` shows for rivals."""
        is_vetoed = self.candidates.are_vetoed(np.arange(len(self.chances)), self.vetoes)
        return _rule(self.chances, self.accept, is_vetoed, none_wins=True)


def require_threshold(accept: float | None) -> None:
    """Refuse a threshold below one half, at which two rivals could both be accepted."""
    if accept is not None and not 0.5 <= accept <= 1:
        raise InputError(f"The confidence at which a row is accepted must lie from 0.5 to 1, not {accept}.")


def judge(candidates: Candidates, chances: np.ndarray, none: np.ndarray, vetoes: np.ndarray, accept: float) -> Verdicts:
    """Accept a query's first candidate if it is a stored case, has no veto, and has a chance of `accept` or more.

    Args:
        chances: for each candidate, the chance that it is the one meant.
        none: for each query, the chance of "none of these".
        vetoes: for each kind of evidence, 1 if it is a veto, and else 0.
    """
    first = candidates.first
    best = candidates.first_of(np.flatnonzero(candidates.row >= 0))
    has_candidate = first >= 0
    is_vetoed = np.zeros(len(first), dtype=bool)
    is_vetoed[has_candidate] = candidates.are_vetoed(first[has_candidate], vetoes)

    # A query with no candidate has the position -1, which picks the appended value.
    padded_chances = np.append(chances, 0)
    none_wins = none > padded_chances[first]

    # A first candidate that is no stored case, such as an unlisted house number, bars the stored one behind it.
    is_barred = is_vetoed | (first != best)
    status = _rule(padded_chances[best], accept, is_barred, none_wins)
    status[best < 0] = NO_MATCH
    return Verdicts(
        candidates=candidates,
        chances=chances,
        vetoes=vetoes,
        accept=accept,
        best=best,
        is_vetoed=is_vetoed,
        none_wins=none_wins,
        status=status,
    )


def judge_one(chance: float, accept: float, *, is_vetoed: bool = False) -> StatusName:
    """Judge a lone candidate, whose only rival is "none of these". With `accept=0.9`, 0.95 is `accepted`."""
    none_wins = chance < 0.5
    status = _rule(chance, accept, is_vetoed, none_wins)
    return STATUS_NAMES[int(status)]


def _rule(
    chance: np.ndarray | float, accept: float, is_barred: np.ndarray | bool, none_wins: np.ndarray | bool
) -> np.ndarray:
    """Return the status of one candidate, or of an array of them."""
    is_sure = (chance >= accept) & np.logical_not(is_barred)
    is_hopeless = none_wins & (chance < _WORTH_REVIEW)
    unless_sure = np.where(is_hopeless, NO_MATCH, REVIEW)
    return np.where(is_sure, ACCEPTED, unless_sure)
