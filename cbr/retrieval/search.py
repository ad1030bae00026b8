"""The exact top k of one segment. Cheap terms are scored first, and bound what the costly ones can add."""

from collections.abc import Iterator, Sequence

import numpy as np

from cbr.retrieval.groups import Groups
from cbr.retrieval.segment import Segment
from cbr.retrieval.shortlist import FEW, SLACK, Scored, Shortlist, kth_best, total_weight, with_term_scores
from cbr.retrieval.terms import BlockTerms, QueryTerms, Term

# Sums that differ only by the order of their additions are ties.
DECIMALS = 12
# Groups cost time and memory, which a small segment or a lone query would not repay.
_LEAST_CASES_FOR_GROUPS = 10_000
_LEAST_QUERIES_FOR_GROUPS = 2
_MOST_GROUPINGS = 4
# Groups rule out little unless their fields carry this share of the weight.
_GROUPED_SHARE = 0.25


def top(segment: Segment, terms: BlockTerms, k: int, barred: np.ndarray | None, tie_keys: np.ndarray) -> Scored:
    """Return positions and scores, a row per query and best first. The terms' weights must sum to 1.

    `barred` has the positions to leave out, and a tie goes to the case with the least of `tie_keys`. Where there are
    fewer than k cases, the position is -1.
    """
    # Cheap terms first, and heavy ones before light ones.
    terms = sorted(terms, key=lambda pair: (segment.measure(pair[0]).costly, -pair[0].weight))
    queries = [[(term, values[row]) for term, values in terms] for row in range(_query_count(terms))]
    segment.queries_seen += len(queries)
    groups = _useful_groups(segment, [term for term, _ in terms])
    if groups:
        is_allowed = None if barred is None or not len(barred) else groups.allowed(barred)
        finalists: Iterator[Scored] = (_search_groups(segment, groups, query, k, is_allowed) for query in queries)
    else:
        finalists = _search_all(segment, terms, queries, k, barred)
    top_positions = np.full((len(queries), k), -1)
    top_scores = np.full((len(queries), k), -np.inf)
    for row, (positions, scores) in enumerate(finalists):
        scores = scores.round(DECIMALS)
        best = np.lexsort((tie_keys[positions], -scores))[:k]
        top_positions[row, : len(best)] = positions[best]
        top_scores[row, : len(best)] = scores[best]
    return top_positions, top_scores


def top_by_extreme(
    segment: Segment, terms: BlockTerms, k: int, barred: np.ndarray | None, tie_keys: np.ndarray
) -> Scored:
    """Return what `top` does, where a case scores as its least or its most similar field. Every case is scored."""
    field_scores = []
    for name in dict.fromkeys(term.field for term, _ in terms):
        field_terms = [(term, values) for term, values in terms if term.field == name]
        weighted = _score_all_cases(segment, field_terms, _query_count(terms))
        field_scores.append(weighted / total_weight(field_terms))
    extreme = np.min if segment.schema.aggregate == "min" else np.max
    scores = extreme(field_scores, axis=0).round(DECIMALS)
    if barred is not None:
        scores[:, barred] = -np.inf
    best = np.lexsort((np.broadcast_to(tie_keys, scores.shape), -scores))[:, :k]
    top_scores = np.take_along_axis(scores, best, 1)
    top_positions = np.where(top_scores > -np.inf, best, -1)
    padding = ((0, 0), (0, k - best.shape[1]))
    return np.pad(top_positions, padding, constant_values=-1), np.pad(top_scores, padding, constant_values=-np.inf)


def _query_count(terms: BlockTerms) -> int:
    _, values = terms[0]
    return len(values)


def _useful_groups(segment: Segment, terms: Sequence[Term]) -> Groups | None:
    """Return the segment's grouping for these terms, if searching by it would be quicker."""
    if segment.size < _LEAST_CASES_FOR_GROUPS or segment.queries_seen < _LEAST_QUERIES_FOR_GROUPS:
        return None
    fields = tuple(sorted({term.field for term in terms}))
    if fields not in segment.groupings:
        if len(segment.groupings) >= _MOST_GROUPINGS:
            return None
        segment.groupings[fields] = Groups(segment, fields)
    groups = segment.groupings[fields]
    ungrouped = [term for term in terms if term.field not in groups.codes]
    if sum(term.weight for term in ungrouped) > 1 - _GROUPED_SHARE:
        return None
    return groups if all(segment.measure(term).selective for term in ungrouped) else None


def _score_all_cases(segment: Segment, terms: BlockTerms, query_count: int) -> np.ndarray:
    """Return the weighted sum of these terms, by query and case. Each distinct value is scored once."""
    value_scores: dict[str, np.ndarray] = {}
    for term, values in terms:
        scores = segment.value_scores(term, values)
        scores *= term.weight
        if term.field in value_scores:
            scores = value_scores[term.field] + scores
        value_scores[term.field] = scores
    case_scores = np.zeros((query_count, segment.size))
    for field, scores in value_scores.items():
        case_scores += scores.take(segment.column(field).codes, axis=1, mode="clip")
    return case_scores


def _search_all(
    segment: Segment, terms: BlockTerms, queries: Sequence[QueryTerms], k: int, barred: np.ndarray | None
) -> Iterator[Scored]:
    """Score every case by the cheap terms, and yield each query's cases that reach its k-th best score."""
    cheap_count = sum(not segment.measure(term).costly for term, _ in terms)
    cheap_scores = _score_all_cases(segment, terms[:cheap_count], len(queries))
    if barred is not None:
        cheap_scores[:, barred] = -np.inf
    every_position = np.arange(segment.size)
    for query, scores in zip(queries, cheap_scores, strict=True):
        yield Shortlist(segment, every_position, scores, query[cheap_count:], k).finish()


def _search_groups(
    segment: Segment, groups: Groups, query: QueryTerms, k: int, is_allowed: np.ndarray | None
) -> Scored:
    """Return the cases that reach the k-th best score. The best groups give a floor, which others must reach."""
    group_scores = np.zeros(len(groups.sizes))
    unscored = []
    for term, value in query:
        if term.field in groups.codes:
            value_scores = term.weight * segment.value_scores(term, [value])[0]
            group_scores += value_scores.take(groups.codes[term.field])
        else:
            unscored.append((term, value))

    def allowed_members(chosen_groups: np.ndarray) -> Scored:
        positions, scores = groups.members(chosen_groups, group_scores)
        if is_allowed is None:
            return positions, scores
        keep = is_allowed.take(positions)
        return positions[keep], scores[keep]

    group_count = len(group_scores)
    seed_cases = max(FEW, 4 * k)
    seed_groups = min(group_count, 1 + seed_cases * group_count // segment.size)
    best_groups = np.argpartition(group_scores, -seed_groups)[-seed_groups:]
    positions, scores = allowed_members(best_groups)
    floor = kth_best(with_term_scores(groups.segment, positions, scores, unscored), k)

    can_reach = group_scores >= floor - total_weight(unscored) - SLACK
    positions, scores = allowed_members(can_reach.nonzero()[0])
    positions, scores = Shortlist(groups.segment, positions, scores, unscored, k, floor).finish()
    return groups.positions[positions], scores
