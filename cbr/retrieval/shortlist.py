"""Branch and bound for one query: a case is dropped as soon as it cannot reach the k-th best score."""

from collections.abc import Sequence

import numpy as np

from cbr.retrieval.segment import Segment
from cbr.retrieval.terms import QueryTerms, Term

# Keeps a case that only rounding puts below the floor.
SLACK = 1e-9
# So few cases are scored in full for less than it costs to choose among them.
FEW = 200
# Cases' positions, and their scores.
Scored = tuple[np.ndarray, np.ndarray]


class Shortlist:
    """The cases that may still be among a query's top k.

    It starts from the cases at `positions`, their `scores` so far, and the terms that are still `unscored`, cheap ones
    first. `floor` is a score that k cases are known to reach.
    """

    def __init__(
        self,
        segment: Segment,
        positions: np.ndarray,
        scores: np.ndarray,
        unscored: QueryTerms,
        k: int,
        floor: float = 0,
    ) -> None:
        self._segment = segment
        self._positions = positions
        self._scores = scores
        self._unscored = unscored
        self._k = k
        self._floor = floor
        # For each unscored term, the upper bound that stands in for it in `_scores`.
        self._ceilings: list[np.ndarray] = []

    def finish(self) -> Scored:
        """Return the cases that reach the k-th best score, ties included, with their exact scores."""
        self._score_cheap_terms()
        if self._is_long() and not self._floor:
            self._raise_floor()
            self._drop_hopeless(total_weight(self._unscored))
        if self._is_long():
            self._score_costly_terms()
        self._scores = with_term_scores(self._segment, self._positions, self._scores, self._unscored)
        self._floor = max(self._floor, kth_best(self._scores, self._k))
        self._drop_hopeless(0)
        return self._positions, self._scores

    def _is_long(self) -> bool:
        return bool(self._unscored) and len(self._positions) > FEW

    def _score_cheap_terms(self) -> None:
        while self._unscored:
            next_term, _ = self._unscored[0]
            if self._segment.measure(next_term).costly:
                return
            self._score_next_term()
            self._drop_hopeless(total_weight(self._unscored))

    def _score_costly_terms(self) -> None:
        """Each costly term first stands at its ceiling, and then at its score."""
        for bounded_count, (term, value) in enumerate(self._unscored, 1):
            ceiling = term.weight * self._segment.ceilings(term, value, self._positions)
            self._ceilings.append(ceiling)
            self._scores = self._scores + ceiling
            self._drop_hopeless(total_weight(self._unscored[bounded_count:]))
        if len(self._positions) > 4 * FEW:
            self._raise_floor()
        while self._unscored:
            self._drop_hopeless(0)
            self._scores = self._scores - self._ceilings.pop(0)
            self._score_next_term()

    def _score_next_term(self) -> None:
        self._scores = with_term_scores(self._segment, self._positions, self._scores, self._unscored[:1])
        self._unscored = self._unscored[1:]

    def _raise_floor(self) -> None:
        """Score a few promising cases in full. The k-th best of them is a floor."""
        seeds = _promising(self._scores, self._k)
        without_ceilings = self._scores[seeds] - sum(ceiling[seeds] for ceiling in self._ceilings)
        exact = with_term_scores(self._segment, self._positions[seeds], without_ceilings, self._unscored)
        self._floor = max(self._floor, kth_best(exact, self._k))

    def _drop_hopeless(self, most_to_gain: float) -> None:
        keep = (self._scores >= self._floor - SLACK - most_to_gain).nonzero()[0]
        self._positions = self._positions.take(keep)
        self._scores = self._scores.take(keep)
        self._ceilings = [ceiling.take(keep) for ceiling in self._ceilings]


def with_term_scores(segment: Segment, positions: np.ndarray, scores: np.ndarray, terms: QueryTerms) -> np.ndarray:
    """Return the scores of the cases at these positions, with the weighted scores of these terms added."""
    for term, value in terms:
        scores = scores + term.weight * segment.scores_at(term, value, positions)
    return scores


def total_weight(terms: Sequence[tuple[Term, object]]) -> float:
    """Return the most that these terms can add to a score."""
    return sum(term.weight for term, _ in terms)


def kth_best(scores: np.ndarray, k: int) -> float:
    """Return the k-th highest score, or 0 if there is none above that."""
    if len(scores) < k:
        return 0
    return max(float(np.partition(scores, -k)[-k]), 0)


def _promising(scores: np.ndarray, k: int) -> np.ndarray:
    """Return the indices of at least k good scores, in one pass: the best of each block."""
    block_count = max(FEW // 2, 2 * k)
    width = len(scores) // block_count
    if width < 2:
        return np.arange(len(scores))
    blocks = scores[: block_count * width].reshape(block_count, width)
    return blocks.argmax(axis=1) + np.arange(block_count) * width
