"""How much each neighbour counts in a solution.

A solution is a weighted sum of the neighbours' solutions. Nearer cases weigh more. A local regression then shifts
weight among them until, on average, they differ from the query in no field: that adapts their solutions to it.
"""

from collections.abc import Sequence

import numpy as np

from cbr.learning.model import Blend
from cbr.retrieval import Found, Index, Term
from cbr.schema import Queries
from cbr.similarity import Basis
from cbr.similarity.numbers import ON_A_LINE
from cbr.similarity.numbers import positions as as_numbers

NEIGHBOURS = 200
# A missing value is taken to be neither like nor unlike.
MISSING_SIMILARITY = 0.5
_LARGEST_GAP = 1e6


def differences(index: Index, queries: Queries, neighbours: Found) -> np.ndarray:
    """Return the gap between query and neighbour, by query, neighbour and field.

    For numbers, dates and ranks it is a signed distance in standard deviations, and else a dissimilarity from 0 to 2.
    """
    fields = index.schema.compared
    gaps = np.zeros((*neighbours.positions.shape, len(fields)))
    unordered_terms = []
    unordered_places = []
    for place, (name, field) in enumerate(fields.items()):
        if field.type not in ON_A_LINE:
            first_measure = next(iter(field.shares))
            unordered_terms.append(Term(name, first_measure, 1, MISSING_SIMILARITY))
            unordered_places.append(place)
        elif name in queries.columns:
            gaps[..., place] = _signed_distances(index, name, queries, neighbours)
    similarities = index.term_scores(queries, unordered_terms, neighbours.positions)
    gaps[..., unordered_places] = 2 * (1 - similarities)
    return np.clip(np.nan_to_num(gaps), -_LARGEST_GAP, _LARGEST_GAP)


def differences_for(blends: Sequence[Blend], index: Index, queries: Queries, neighbours: Found) -> np.ndarray | None:
    """Return the `differences`, or None if no blend has a regression that would use them."""
    if not any(blend.stiffness for blend in blends):
        return None
    return differences(index, queries, neighbours)


def _signed_distances(index: Index, name: str, queries: Queries, neighbours: Found) -> np.ndarray:
    """Return each neighbour's value less its query's, in standard deviations. A gap stands at the cases' mean."""
    column = index.segments[0].column(name)
    numbers = column.statistic("line", lambda: _case_numbers(column))
    mean, deviation = column.statistic("spread", lambda: _mean_and_deviation(numbers))
    if len(index.segments) > 1:
        numbers = np.concatenate([numbers, _case_numbers(index.segments[1].column(name))])
    neighbour_numbers = np.nan_to_num(numbers[neighbours.positions], nan=mean)
    query_numbers = as_numbers(index.schema.fields[name], queries.columns[name])
    return (neighbour_numbers - query_numbers[:, None]) / deviation


def _case_numbers(column: Basis) -> np.ndarray:
    """Return each case's value as a number, or NaN if it has none."""
    by_code = np.append(as_numbers(column.field, column.values), np.nan)
    return by_code[column.codes]


def _mean_and_deviation(numbers: np.ndarray) -> tuple[float, float]:
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return 0.0, 1.0
    return float(known.mean()), float(known.std()) or 1.0


def closeness(neighbours: Found, sharpness: float) -> np.ndarray:
    """Return each neighbour's share, as a softmax of the similarities."""
    is_case = neighbours.positions >= 0
    similarities = np.where(is_case, neighbours.similarities, 0)
    below_best = similarities - similarities.max(axis=1, keepdims=True)
    odds = np.where(is_case, np.exp(sharpness * below_best), 0)
    return shares(odds)


class _Regression:
    """For each query, a weighted ridge regression of its neighbours' solutions on their gaps."""

    def __init__(self, weights: np.ndarray, gaps: np.ndarray) -> None:
        self.mean_gaps = weights[:, None] @ gaps
        self.centred_gaps = gaps - self.mean_gaps
        weighted_gaps = self.centred_gaps * weights[..., None]
        self._covariance = weighted_gaps.transpose(0, 2, 1) @ self.centred_gaps
        # Few neighbours with any weight can carry only a stiff slope.
        scarcity = (weights**2).sum(axis=1)[:, None, None] + 1e-12
        self._ridge = scarcity * np.eye(gaps.shape[2])

    def solve(self, stiffness: float, right_side: np.ndarray) -> np.ndarray:
        """Solve the normal equations, with a ridge of this stiffness."""
        return np.linalg.solve(self._covariance + stiffness * self._ridge, right_side)


def adapted(weights: np.ndarray, gaps: np.ndarray, stiffnesses: Sequence[float]) -> list[np.ndarray]:
    """Return for each stiffness the neighbours' weights that give the regression's value at the query."""
    regression = _Regression(weights, gaps)
    mean_gaps = regression.mean_gaps.transpose(0, 2, 1)
    adapted_weights = []
    for stiffness in stiffnesses:
        shifts = regression.centred_gaps @ regression.solve(stiffness, mean_gaps)
        adapted_weights.append(weights * (1 - shifts[..., 0]))
    return adapted_weights


def slopes(weights: np.ndarray, gaps: np.ndarray, solutions: np.ndarray, stiffness: float) -> np.ndarray:
    """Return the regression's slope for each query and field."""
    regression = _Regression(weights, gaps)
    covariances = regression.centred_gaps.transpose(0, 2, 1) @ (weights * solutions)[..., None]
    return regression.solve(stiffness, covariances)[..., 0]


def influences(index: Index, queries: Queries, neighbours: Found, blends: Sequence[Blend]) -> np.ndarray:
    """Return each neighbour's mean weight over the blends. A query's sum to 1, and an adapted one may be below 0."""
    gaps = differences_for(blends, index, queries, neighbours)
    total = np.zeros(neighbours.positions.shape)
    for blend in blends:
        weights = closeness(neighbours, blend.sharpness)
        if blend.stiffness and gaps is not None:
            weights = adapted(weights, gaps, [blend.stiffness])[0]
        total += blend.share * weights
    return total / sum(blend.share for blend in blends)


def tally(classes: np.ndarray, weights: np.ndarray, class_count: int) -> np.ndarray:
    """Return each class's share of each query's vote, from the neighbours' class numbers and weights."""
    query_count = len(classes)
    row_starts = np.arange(query_count)[:, None] * class_count
    cells = (row_starts + classes).astype(np.intp)
    votes = np.bincount(cells.ravel(), weights.ravel(), query_count * class_count)
    return shares(np.maximum(votes.reshape(-1, class_count), 0))


def shares(amounts: np.ndarray) -> np.ndarray:
    """Scale each row to a sum of 1. A row of zeros stays so."""
    return amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-300)
