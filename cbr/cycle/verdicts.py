"""The rule of `acceptance.py`, applied to the candidates of a whole batch at once."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from cbr.cycle import acceptance
from cbr.cycle.acceptance import NO_MATCH
from cbr.learning.chances import Candidates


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
        return _statuses(self.chances, self.accept, is_vetoed, none_wins=np.ones_like(is_vetoed))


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
    status = _statuses(padded_chances[best], accept, is_barred, none_wins)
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


def _statuses(chances: np.ndarray, accept: float, is_barred: np.ndarray, none_wins: np.ndarray) -> np.ndarray:
    statuses = map(acceptance.status_of, chances.tolist(), repeat(accept), is_barred.tolist(), none_wins.tolist())
    return np.fromiter(statuses, dtype=int, count=len(chances))
