"""From the nearest solved cases to a class or a number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from cbr.errors import InputError, unknown
from cbr.learning import influence
from cbr.learning.model import Blend
from cbr.retrieval import Found, Index, Match
from cbr.retrieval.index import require_k
from cbr.schema import Queries

Method: TypeAlias = Literal["auto", "vote", "distance", "regression"]
Adaptation: TypeAlias = Callable[[dict[str, Any], list[Match]], Any]
METHODS = ("auto", "vote", "distance", "regression")
# A number counts as near a solution within this share of the standard deviation of all solutions.
NEAR = 0.25
_USUAL_K = {"vote": 5, "distance": 5}
_LOCAL_LINE = Blend(sharpness=10, stiffness=0.01)


@dataclass(frozen=True)
class Solution:
    """A predicted class or number.

    Attributes:
        value: the prediction, or None where no case fits.
        confidence: the share of the cases' weight that agrees with it.
        cases: the most influential cases.
        influence: each one's share in the value.
        votes: each class's share.
        decided_by: the decision behind the answer.
    """

    value: Any
    confidence: float
    cases: list[Match]
    influence: list[float]
    votes: dict[Any, float] | None = None
    decided_by: str | None = None


def neighbours_needed(method: str, k: int | None) -> int:
    """Check a method and a k, and return how many cases to retrieve."""
    if method not in METHODS:
        raise InputError(unknown("method", method, METHODS))
    return _USUAL_K.get(method, influence.NEIGHBOURS) if k is None else require_k(k)


def weigh(index: Index, queries: Queries, found: Found, method: str, learned: Sequence[Blend]) -> np.ndarray:
    """Each neighbour's share in each query's solution."""
    if method in ("auto", "regression"):
        return influence.influences(index, queries, found, learned if method == "auto" else [_LOCAL_LINE])
    weights = (found.positions >= 0).astype(float)
    if method == "distance":
        weights *= inverse_square(1 - found.similarities)
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)


def inverse_square(distances: np.ndarray) -> np.ndarray:
    """1/d² for each row of distances. Exact matches decide alone."""
    exact = distances < 1e-12
    return np.where(exact.any(axis=1, keepdims=True), exact, 1 / np.maximum(distances, 1e-12) ** 2)
