"""The exact top k of one segment. Cheap terms are scored first, and bound what the costly ones can add."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cbr.retrieval.groups import Groups
from cbr.retrieval.segment import Segment
from cbr.retrieval.terms import Term

# Sums that differ only by the order of their additions are ties.
DECIMALS = 12
_SLACK = 1e-9
# So few cases are scored in full for less than it costs to choose among them.
_FEW = 200
# Groups cost time and memory, which a small segment or a lone query would not repay.
_LEAST_FOR_GROUPS, _QUERIES_FOR_GROUPS, _MOST_GROUPINGS = 10_000, 2, 4
# Groups rule out little unless their fields carry this share of the weight.
_GROUPED_SHARE = 0.25
Asked = Sequence[tuple[Term, Any]]
Scored = tuple[np.ndarray, np.ndarray]


def top(segment: Segment, terms: Sequence[tuple[Term, list[Any]]], k: int, barred: np.ndarray | None) -> Scored:
    """Positions and scores, best first, for queries that all have every term. Weights must sum to 1."""
    terms = sorted(terms, key=lambda pair: (segment.measure(pair[0]).costly, -pair[0].weight))
    rows = [[(term, values[row]) for term, values in terms] for row in range(len(terms[0][1]))]
    segment.asked += len(rows)
    if groups := _useful_groups(segment, [term for term, _ in terms]):
        is_open = None if barred is None or not len(barred) else groups.without(barred)
        found: Iterator[Scored] = (_by_groups(segment, groups, asked, k, is_open) for asked in rows)
    else:
        cheap = sum(not segment.measure(term).costly for term, _ in terms)
        partial, everything = _all_scores(segment, terms[:cheap], len(rows)), np.arange(segment.size)
        if barred is not None:
            partial[:, barred] = -np.inf
        found = (_contenders(segment, everything, partial[row], asked[cheap:], k) for row, asked in enumerate(rows))
    positions, totals = np.full((len(rows), k), -1), np.full((len(rows), k), -np.inf)
    for row, (kept, exact) in enumerate(found):
        exact = exact.round(DECIMALS)
        best = np.lexsort((segment.id_ranks[kept], -exact))[:k]
        positions[row, : len(best)], totals[row, : len(best)] = kept[best], exact[best]
    return positions, totals


def top_by_extreme(
    segment: Segment, terms: Sequence[tuple[Term, list[Any]]], k: int, barred: np.ndarray | None
) -> Scored:
    """Return what `top` does, where a case scores as its least or its most similar field. Every case is scored."""
    count, by_field = len(terms[0][1]), []
    for name in dict.fromkeys(term.field for term, _ in terms):
        own = [pair for pair in terms if pair[0].field == name]
        by_field.append(_all_scores(segment, own, count) / _weight(own))
    scores = getattr(np, segment.schema.aggregate)(by_field, axis=0).round(DECIMALS)
    scores[:, [] if barred is None else barred] = -np.inf
    best = np.lexsort((np.broadcast_to(segment.id_ranks, scores.shape), -scores))[:, :k]
    totals, padding = np.take_along_axis(scores, best, 1), ((0, 0), (0, k - best.shape[1]))
    positions = np.pad(np.where(totals > -np.inf, best, -1), padding, constant_values=-1)
    return positions, np.pad(totals, padding, constant_values=-np.inf)


def _useful_groups(segment: Segment, terms: Sequence[Term]) -> Groups | None:
    if segment.size < _LEAST_FOR_GROUPS or segment.asked < _QUERIES_FOR_GROUPS:
        return None
    fields = tuple(sorted({term.field for term in terms}))
    if fields not in segment.groups and len(segment.groups) >= _MOST_GROUPINGS:
        return None
    groups = segment.groups[fields] = segment.groups.get(fields) or Groups(segment, fields)
    others = [term for term in terms if term.field not in groups.codes]
    is_useful = sum(term.weight for term in others) <= 1 - _GROUPED_SHARE
    return groups if is_useful and all(segment.measure(term).selective for term in others) else None


def _all_scores(segment: Segment, terms: Sequence[tuple[Term, list[Any]]], count: int) -> np.ndarray:
    partial = np.zeros((count, segment.size))
    by_field: dict[str, np.ndarray] = {}
    for term, values in terms:
        scores = segment.value_scores(term, values)
        scores *= term.weight
        by_field[term.field] = by_field[term.field] + scores if term.field in by_field else scores
    for field, scores in by_field.items():
        partial += scores.take(segment.column(field).codes, axis=1, mode="clip")
    return partial


def _by_groups(segment: Segment, groups: Groups, asked: Asked, k: int, is_open: np.ndarray | None) -> Scored:
    """The best groups' cases give a floor, which the other groups must be able to reach."""
    shared, left = np.zeros(len(groups.sizes)), []
    for term, value in asked:
        if term.field in groups.codes:
            shared += (term.weight * segment.value_scores(term, [value])[0]).take(groups.codes[term.field])
        else:
            left.append((term, value))

    def members(chosen: np.ndarray) -> Scored:
        kept, scores = groups.members(chosen, shared)
        at = slice(None) if is_open is None else is_open.take(kept)
        return kept[at], scores[at]

    count = min(len(shared), 1 + max(_FEW, 4 * k) * len(shared) // segment.size)
    seeds = members(np.argpartition(shared, -count)[-count:])
    floor = _kth(_completed(groups.segment, *seeds, left), k)
    hopeful = members((shared >= floor - _weight(left) - _SLACK).nonzero()[0])
    kept, scores = _contenders(groups.segment, *hopeful, left, k, floor)
    return groups.positions[kept], scores


def _contenders(
    segment: Segment, kept: np.ndarray, scores: np.ndarray, left: Asked, k: int, floor: float = 0
) -> Scored:
    """Of the cases `kept`, with their scores so far, those that reach the k-th best score."""

    def alive(ceiling: float) -> np.ndarray:
        return (scores >= floor - _SLACK - ceiling).nonzero()[0]

    while left and not segment.measure(left[0][0]).costly:
        scores, left = _completed(segment, kept, scores, left[:1]), left[1:]
        kept, scores = kept.take(at := alive(_weight(left))), scores.take(at)
    if left and not floor and len(kept) > _FEW:
        seeds = _promising(scores, k)
        floor = _kth(_completed(segment, kept[seeds], scores[seeds], left), k)
        kept, scores = kept.take(at := alive(_weight(left))), scores.take(at)
    if left and len(kept) > _FEW:
        # Each costly term first stands at its ceiling, and then at its score.
        ceilings: list[np.ndarray] = []
        for done, (term, value) in enumerate(left, 1):
            ceilings.append(term.weight * segment.ceilings(term, value, kept))
            scores = scores + ceilings[-1]
            at = alive(_weight(left[done:]))
            kept, scores, ceilings = kept.take(at), scores.take(at), [part.take(at) for part in ceilings]
        if len(kept) > 4 * _FEW:
            seeds = _promising(scores, k)
            so_far = scores[seeds] - sum(part[seeds] for part in ceilings)
            floor = max(floor, _kth(_completed(segment, kept[seeds], so_far, left), k))
        while left:
            at = alive(0)
            kept, ceilings = kept.take(at), [part.take(at) for part in ceilings]
            scores, left = _completed(segment, kept, scores.take(at) - ceilings.pop(0), left[:1]), left[1:]
    scores = _completed(segment, kept, scores, left)
    floor = max(floor, _kth(scores, k))
    return kept.take(at := alive(0)), scores.take(at)


def _completed(segment: Segment, kept: np.ndarray, scores: np.ndarray, left: Asked) -> np.ndarray:
    for term, value in left:
        scores = scores + term.weight * segment.scores_at(term, value, kept)
    return scores


def _weight(asked: Asked) -> float:
    return sum(term.weight for term, _ in asked)


def _kth(scores: np.ndarray, k: int) -> float:
    return max(float(np.partition(scores, -k)[-k]), 0) if len(scores) >= k else 0


def _promising(scores: np.ndarray, k: int) -> np.ndarray:
    """At least k good cases, in one pass: the best of each block."""
    blocks = max(_FEW // 2, 2 * k)
    width = len(scores) // blocks
    if width < 2:
        return np.arange(len(scores))
    return scores[: blocks * width].reshape(blocks, width).argmax(axis=1) + np.arange(blocks) * width
