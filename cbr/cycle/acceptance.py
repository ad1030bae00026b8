"""The one rule by which an answer is accepted, and the statuses that all domains share."""

from collections.abc import Sequence
from math import exp
from typing import NamedTuple, Protocol

from cbr.errors import InputError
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
    "review": Status("a possible case, which needs your check"),
    "no_match": Status("nothing near"),
}


class PricedCandidate(Protocol):
    """Something that a query could mean. A cost of 2.3 makes it ten times less likely."""

    cost: float

    @property
    def is_stored(self) -> bool:
        """Whether it is a stored case."""

    @property
    def is_vetoed(self) -> bool:
        """Whether a veto stands against it."""


class Verdict(NamedTuple):
    """The cycle's judgement of one query.

    Attributes:
        chances: for each candidate, the chance that it is the one meant.
        best: the position of the best candidate that is a stored case, if one is.
        is_vetoed: whether a veto stands against the first candidate.
        none_wins: whether "none of these" is likelier than the first candidate.
        status: `ACCEPTED`, `REVIEW` or `NO_MATCH`.
    """

    chances: list[float]
    best: int | None
    is_vetoed: bool
    none_wins: bool
    status: int


def require_threshold(accept: float | None) -> None:
    """Refuse a threshold below one half, at which two rivals could both be accepted."""
    if accept is not None and not 0.5 <= accept <= 1:
        raise InputError(f"The confidence at which a row is accepted must lie from 0.5 to 1, not {accept}.")


def status_of(chance: float, accept: float, is_barred: bool, none_wins: bool) -> int:
    """Return the status of a query's best case. It is accepted at a chance of `accept`, unless something bars it."""
    if chance >= accept and not is_barred:
        return ACCEPTED
    if none_wins and chance < _WORTH_REVIEW:
        return NO_MATCH
    return REVIEW


def judge_query(candidates: Sequence[PricedCandidate], none_cost: float, accept: float) -> Verdict:
    """Judge one query's candidates, the best first. Their chances, and that of "none", are a softmax of the costs."""
    if not candidates:
        return Verdict([], None, False, True, NO_MATCH)
    first = candidates[0]
    # Costs count from the least, so that the exponentials cannot all vanish.
    least_cost = min(first.cost, none_cost)
    odds = [exp(least_cost - candidate.cost) for candidate in candidates]
    total_odds = sum(odds) + exp(least_cost - none_cost)
    chances = [own_odds / total_odds for own_odds in odds]
    none_wins = none_cost < first.cost
    is_vetoed = first.is_vetoed

    for position, candidate in enumerate(candidates):
        if candidate.is_stored:
            # A first candidate that is no stored case, such as an unlisted house number, bars the one behind it.
            is_barred = is_vetoed or position > 0
            status = status_of(chances[position], accept, is_barred, none_wins)
            return Verdict(chances, position, is_vetoed, none_wins, status)
    return Verdict(chances, None, is_vetoed, none_wins, NO_MATCH)


def judge_one(chance: float, accept: float, *, is_vetoed: bool = False) -> StatusName:
    """Judge a lone candidate, whose only rival is "none of these". With `accept=0.9`, 0.95 is `accepted`."""
    none_wins = chance < 0.5
    return STATUS_NAMES[status_of(chance, accept, is_vetoed, none_wins)]
