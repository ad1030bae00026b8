"""The scale of a numeric target, judged so that one wild value does not change it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cbr.schema import Field

# The share of the values at each end that count as no further out than the next one.
_TAIL = 0.02
# A number counts as near a solution within this share of the spread, or for a price within this share of itself.
_NEAR_IN_SPREADS = 0.25
_NEAR_SHARE = 0.1
# A value is wild if it lies beyond the others by this many times their whole range.
_WILD_RANGES = 3
_LEAST_SKEW = 0.5


@dataclass(frozen=True)
class Scale:
    """What the solved cases show of a number.

    Attributes:
        spread: the standard deviation, with the tails pulled in.
        is_relative: whether it is better modelled by its logarithm.
        is_skewed: whether it is also positive with a long tail, as a price is, so that errors count relative to it.
        tame: the bounds beyond which a value is wild.
        possible: the bounds that no solution leaves.
    """

    spread: float = 0
    is_relative: bool = False
    is_skewed: bool = False
    tame: tuple[float, float] = (-np.inf, np.inf)
    possible: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def of(cls, values: np.ndarray, field: Field) -> Self:
        """Return the scale of a target's known values."""
        if not len(values):
            return cls()
        low, high = _inner_range(values)
        inner = values.clip(low, high)
        is_relative = bool(values.min() > 0 and _skew(np.log(inner)) < _skew(inner))
        margin = _WILD_RANGES * (high - low)
        return cls(
            spread=float(inner.std()),
            is_relative=is_relative,
            is_skewed=is_relative and _skew(inner) >= _LEAST_SKEW,
            tame=(low - margin, high + margin),
            possible=_possible_range(values, field),
        )

    def tolerance(self, value: float) -> float:
        """Return how far the truth may lie from a solution that still counts as right."""
        return _NEAR_SHARE * abs(value) if self.is_skewed else _NEAR_IN_SPREADS * self.spread


def _inner_range(values: np.ndarray) -> tuple[float, float]:
    """Return the range without the tails, or the whole where all the rest are equal."""
    low = float(np.quantile(values, _TAIL, method="nearest"))
    high = float(np.quantile(values, 1 - _TAIL, method="nearest"))
    return (low, high) if low < high else (float(values.min()), float(values.max()))


def _possible_range(values: np.ndarray, field: Field) -> tuple[float, float]:
    """A number keeps the sign that all cases have, and at least half the least size. A share stays within 1."""
    least = float(values.min())
    greatest = float(values.max())
    low = least / 2 if least >= 0 else -np.inf
    high = greatest / 2 if greatest <= 0 else np.inf
    if least >= 0 and 0 < greatest <= 1:
        high = 1
    return low if field.minimum is None else field.minimum, high if field.maximum is None else field.maximum


def _skew(values: np.ndarray) -> float:
    third_moment = float(np.mean((values - values.mean()) ** 3))
    return abs(third_moment) / (float(values.std()) ** 3 or 1)
