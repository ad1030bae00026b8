"""The exact top k of one segment. Cheap terms are scored first, and bound what the costly ones can add."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cbr.retrieval.segment import Segment
from cbr.retrieval.terms import Term

# Sums that differ only by the order of their additions are ties.
DECIMALS = 12
_SLACK = 1e-9
_SEEDS = 128


def top(
    segment: Segment, terms: Sequence[tuple[Term, list[Any]]], k: int, barred: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and scores, best first, for queries that all have every term. Weights must sum to 1."""
    costly = sorted((pair for pair in terms if segment.measure(pair[0]).costly), key=lambda pair: -pair[0].weight)
    partial = np.zeros((len(terms[0][1]), segment.size))
    by_field: dict[str, np.ndarray] = {}
    for term, values in terms:
        if not segment.measure(term).costly:
            scores = segment.value_scores(term, values)
            scores *= term.weight
            by_field[term.field] = by_field[term.field] + scores if term.field in by_field else scores
    for field, scores in by_field.items():
        partial += scores.take(segment.column(field).codes, axis=1, mode="clip")
    if barred is not None:
        partial[:, barred] = -np.inf
    positions, totals = np.full((len(partial), k), -1), np.full((len(partial), k), -np.inf)
    for row, scores in enumerate(partial):
        kept, exact = _contenders(segment, scores, [(term, values[row]) for term, values in costly], k)
        exact = exact.round(DECIMALS)
        best = np.lexsort((segment.id_ranks[kept], -exact))[:k]
        positions[row, : len(best)], totals[row, : len(best)] = kept[best], exact[best]
    return positions, totals


def _contenders(
    segment: Segment, partial: np.ndarray, costly: list[tuple[Term, Any]], k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The cases that reach the k-th best score, and their scores."""
    kept, scores, floor = None, partial, 0.0
    for done in range(len(costly) + 1):
        left = costly[done:]
        if len(scores) > k:
            seeds = _promising(scores, k) if left else slice(None)
            exact = scores[seeds] + sum(_part(segment, *pair, seeds if kept is None else kept[seeds]) for pair in left)
            floor = max(floor, np.partition(exact, -k)[-k])
        alive = np.flatnonzero(scores >= floor - sum(term.weight for term, _ in left) - _SLACK)
        kept, scores = alive if kept is None else kept[alive], scores[alive]
        if left and len(kept):
            scores += _part(segment, *left[0], kept)
    assert kept is not None
    return kept, scores


def _promising(scores: np.ndarray, k: int) -> np.ndarray:
    """At least k good cases, in one pass: the best of each block."""
    blocks = max(_SEEDS, 2 * k)
    width = len(scores) // blocks
    if width < 2:
        return np.arange(len(scores))
    return scores[: blocks * width].reshape(blocks, width).argmax(axis=1) + np.arange(blocks) * width


def _part(segment: Segment, term: Term, value: Any, positions: Any) -> np.ndarray:
    return term.weight * segment.pair_scores(term, [value], positions[None])[0]
