"""The ways to combine the nearest solved cases: `auto`, `vote`, `distance` and `regression`."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from cbr.cycle.solution import Method
from cbr.errors import InputError, unknown
from cbr.learning.model import Blend
from cbr.records.solve import influence
from cbr.retrieval import Found
from cbr.retrieval.index import require_k

METHODS = get_args(Method)
# Only the nearest case counts, or those that tie with it.
NEAREST_ALONE = Blend(sharpness=1e6)

_USUAL_K = {"vote": 5, "distance": 5}
_LOCAL_LINE = Blend(sharpness=10, stiffness=0.01)
_NO_DISTANCE = 1e-12
# Keeps a division finite for a query with no neighbours.
_TINY = 1e-300


def neighbours_needed(method: str, k: int | None) -> int:
    """Check a method and a k, and return how many cases to retrieve."""
    if method not in METHODS:
        raise InputError(unknown("method", method, METHODS))
    if k is not None:
        return require_k(k)
    return _USUAL_K.get(method, influence.NEIGHBOURS)


def blends_of(method: str, learned: Sequence[Blend]) -> Sequence[Blend]:
    """Return how a method weighs and adapts the neighbours. One that only counts their votes has no blend."""
    if method == "auto":
        return learned
    if method == "regression":
        return [_LOCAL_LINE]
    return ()


def vote_shares(neighbours: Found, method: str) -> np.ndarray:
    """Return each neighbour's share in a vote: an equal one, or with `distance` one by 1/d²."""
    weights = (neighbours.positions >= 0).astype(float)
    if method == "distance":
        weights *= inverse_square(1 - neighbours.similarities)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / np.maximum(totals, _TINY)


def inverse_square(distances: np.ndarray) -> np.ndarray:
    """Return 1/d² for each row of distances. In a row with exact matches, those get 1 and all others 0."""
    is_exact = distances < _NO_DISTANCE
    has_exact = is_exact.any(axis=1, keepdims=True)
    weights = 1 / np.maximum(distances, _NO_DISTANCE) ** 2
    return np.where(has_exact, is_exact, weights)
