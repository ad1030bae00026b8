"""How much each neighbour counts in a solution.

A solution is a weighted sum of the neighbours' solutions. Nearer cases weigh more. A local regression then shifts
weight among them until, on average, they differ from the query in no field: that adapts their solutions to it.
"""

from collections.abc import Sequence

import numpy as np

from cbr.learning.model import Blend
from cbr.retrieval import Found, Index, Term
from cbr.schema import Queries
from cbr.similarity.numbers import ON_A_LINE
from cbr.similarity.numbers import positions as on_line

NEIGHBOURS = 200


def differences(index: Index, queries: Queries, found: Found) -> np.ndarray:
    """By query, neighbour and field: a signed distance in standard deviations, or for other types a dissimilarity."""
    fields = index.schema.compared
    terms = [Term(name, next(iter(f.shares)), 1, 0.5) for name, f in fields.items() if f.type not in ON_A_LINE]
    gaps, places = np.zeros((*found.positions.shape, len(fields))), {name: at for at, name in enumerate(fields)}
    gaps[..., [places[term.field] for term in terms]] = 2 * (1 - index.term_scores(queries, terms, found.positions))
    for name in (name for name, field in fields.items() if field.type in ON_A_LINE and name in queries.columns):
        column = index.segments[0].column(name)
        settled = column.statistic("line", lambda: _line(index, name, 0))  # noqa: B023
        cases = np.concatenate([settled, _line(index, name, 1)]) if len(index.segments) > 1 else settled
        middle, deviation = column.statistic("spread", lambda: _spread(settled))  # noqa: B023
        near = np.nan_to_num(cases[found.positions], nan=middle)
        gaps[..., places[name]] = (near - on_line(fields[name], queries.columns[name])[:, None]) / deviation
    return np.clip(np.nan_to_num(gaps), -1e6, 1e6)


def _line(index: Index, name: str, segment: int) -> np.ndarray:
    column = index.segments[segment].column(name)
    return np.append(on_line(column.field, column.values), np.nan)[column.codes]


def _spread(values: np.ndarray) -> tuple[float, float]:
    known = values[~np.isnan(values)]
    return (float(known.mean()), float(known.std()) or 1.0) if len(known) else (0.0, 1.0)


def closeness(found: Found, sharpness: float) -> np.ndarray:
    """Return each neighbour's share, as a softmax of the similarities."""
    present = found.positions >= 0
    similarities = np.where(present, found.similarities, 0)
    odds = np.exp(sharpness * (similarities - similarities.max(axis=1, keepdims=True))) * present
    return odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-300)


def adapted(weights: np.ndarray, gaps: np.ndarray, stiffnesses: Sequence[float]) -> list[np.ndarray]:
    """For each stiffness, the weights of a ridge regression read off at the query."""
    centre, around, scatter, ridge = _moments(weights, gaps)
    solved = [np.linalg.solve(scatter + stiffness * ridge, centre.transpose(0, 2, 1)) for stiffness in stiffnesses]
    return [weights * (1 - (around @ own)[..., 0]) for own in solved]


def slopes(weights: np.ndarray, gaps: np.ndarray, theirs: np.ndarray, stiffness: float) -> np.ndarray:
    """Return the same regression's slope for each query and field."""
    _, around, scatter, ridge = _moments(weights, gaps)
    return np.linalg.solve(scatter + stiffness * ridge, around.transpose(0, 2, 1) @ (weights * theirs)[..., None])[
        ..., 0
    ]


def _moments(weights: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, ...]:
    centre = weights[:, None] @ gaps
    around = gaps - centre
    scatter = (around * weights[..., None]).transpose(0, 2, 1) @ around
    # Few neighbours with any weight can carry only a stiff slope.
    scarcity = (weights**2).sum(axis=1)[:, None, None] + 1e-12
    return centre, around, scatter, scarcity * np.eye(gaps.shape[2])


def influences(index: Index, queries: Queries, found: Found, blends: Sequence[Blend]) -> np.ndarray:
    """Each row sums to 1. An adapted weight may be below 0."""
    gaps = differences(index, queries, found) if any(blend.stiffness for blend in blends) else None
    total = np.zeros(found.positions.shape)
    for blend in blends:
        weights = closeness(found, blend.sharpness)
        total += blend.share * (
            adapted(weights, gaps, [blend.stiffness])[0] if gaps is not None and blend.stiffness else weights
        )
    return total / sum(blend.share for blend in blends)


def tally(classes: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Each class's share of each query's vote, from the neighbours' class numbers."""
    cells = (np.arange(len(classes))[:, None] * count + classes).astype(np.intp)
    votes = np.maximum(np.bincount(cells.ravel(), weights.ravel(), len(classes) * count).reshape(-1, count), 0)
    return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)
