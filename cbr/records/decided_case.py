"""The case that a decision names, as a match for its query."""

import numpy as np

from cbr.cycle.query_options import QueryOptions
from cbr.records.reasoner import Reasoner
from cbr.retrieval import Found, Match, filters
from cbr.retrieval.matches import explained
from cbr.schema import Queries


def decided_match(
    reasoner: Reasoner, query: Queries, position: int, decided_by: str, options: QueryOptions
) -> Match | None:
    """Return the case at a position of the index as the sure match of one query, or None if the filters bar it."""
    index = reasoner.index
    allowed = filters.allowed(index, options.where)
    if allowed is not None and not allowed[position]:
        return None

    only_this_case = Found(np.array([[position]]), np.zeros((1, 1)))
    ((match,),) = explained(index, query, reasoner.terms(options), only_this_case)
    return Match(
        match.id,
        match.case,
        _similarity(match, index.schema.aggregate),
        match.fields,
        confidence=1.0,
        decided_by=decided_by,
        status="accepted",
    )


def _similarity(match: Match, aggregate: str) -> float:
    """Return the whole similarity from the fields' own. The search gives none for a case outside the top k."""
    scores = match.fields.values()
    if aggregate == "min":
        return min(score.similarity for score in scores)
    if aggregate == "max":
        return max(score.similarity for score in scores)
    total_weight = sum(score.weight for score in scores) or 1
    weighted_sum = sum(score.weight * score.similarity for score in scores)
    return weighted_sum / total_weight
