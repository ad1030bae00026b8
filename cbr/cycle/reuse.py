"""A solution as a caller sees it, and the ways to combine the nearest solved cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from cbr.errors import InputError, unknown
from cbr.learning.model import Blend
from cbr.records.solve import influence
from cbr.results import frame_html, frame_of
from cbr.retrieval import Found, Match
from cbr.retrieval.index import require_k

Method: TypeAlias = Literal["auto", "vote", "distance", "regression"]
Adaptation: TypeAlias = Callable[[dict[str, Any], list[Match]], Any]
METHODS = ("auto", "vote", "distance", "regression")
# A number counts as near a solution within this share of the standard deviation of all solutions.
NEAR = 0.25
COVERAGE = 0.9
_USUAL_K = {"vote": 5, "distance": 5}
_LOCAL_LINE = Blend(sharpness=10, stiffness=0.01)


@dataclass(frozen=True)
class Comparable:
    """One case in the adjustment grid of a number.

    Attributes:
        id: the case.
        value: its own value of the target.
        adjustments: what each difference from the query adds. Beside the fields that mattered most, `other fields` has
            the rest, and `other cases` what the similar cases that are not shown add.
        adjusted: its value with the adjustments.
        influence: its share. The solution is the sum of the adjusted values times their shares.
    """

    id: str
    value: float
    adjustments: dict[str, float]
    adjusted: float
    influence: float


@dataclass(frozen=True)
class Solution:
    """A predicted class or number.

    Attributes:
        value: the prediction, or None where no case fits.
        confidence: the chance that it is right; for a number, to within a quarter of the target's standard deviation.
        cases: the most influential cases.
        influence: each one's share among them. The shares sum to 1.
        votes: each class's share.
        decided_by: the decision behind the answer.
        status: `accepted`, `review` or `no_match`.
        low: the lower end of a number's interval.
        high: the upper end.
        grid: how each of `cases` is adjusted to give a number.
        notes: what to know of the query, such as a symbol that no case has.
        others: the solution for each further target.
    """

    value: Any
    confidence: float
    cases: list[Match]
    influence: list[float]
    votes: dict[Any, float] | None = None
    decided_by: str | None = None
    status: str = "no_match"
    low: float | None = None
    high: float | None = None
    grid: list[Comparable] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    others: dict[str, "Solution"] = field(default_factory=dict)

    def as_row(self) -> dict[str, Any]:
        """Return it as one row of a table."""
        row = {"cbr_solution": self.value, "cbr_confidence": self.confidence, "cbr_status": self.status}
        row |= {} if self.low is None else {"cbr_low": self.low, "cbr_high": self.high}
        more = {
            f"{name}_{target}": value for target, own in self.others.items() for name, value in own.as_row().items()
        }
        return row | more

    def _repr_html_(self) -> str:
        grid = [
            {"id": c.id, "value": c.value, **c.adjustments, "adjusted": c.adjusted, "influence": c.influence}
            for c in self.grid
        ]
        cases = [case.as_row() | {"influence": share} for case, share in zip(self.cases, self.influence, strict=True)]
        return frame_html(frame_of([self.as_row()]), "") + frame_html(frame_of(grid or cases), "")


def neighbours_needed(method: str, k: int | None) -> int:
    """Check a method and a k, and return how many cases to retrieve."""
    if method not in METHODS:
        raise InputError(unknown("method", method, METHODS))
    return _USUAL_K.get(method, influence.NEIGHBOURS) if k is None else require_k(k)


def blends_of(method: str, learned: Sequence[Blend]) -> Sequence[Blend] | None:
    """Return how a method weighs and adapts the neighbours, or None if it only counts them."""
    return {"auto": learned, "regression": [_LOCAL_LINE]}.get(method)


def plain_weights(found: Found, method: str) -> np.ndarray:
    """Return each neighbour's share in a vote, which may go by distance."""
    weights = (found.positions >= 0).astype(float)
    if method == "distance":
        weights *= inverse_square(1 - found.similarities)
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)


def inverse_square(distances: np.ndarray) -> np.ndarray:
    """1/d² for each row of distances. Exact matches decide alone."""
    exact = distances < 1e-12
    return np.where(exact.any(axis=1, keepdims=True), exact, 1 / np.maximum(distances, 1e-12) ** 2)
