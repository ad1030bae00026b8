"""Rote learning and plain k-NN, on mixed data with gaps."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from cbr.cycle.reuse import inverse_square
from cbr.estimators.inputs import MixedInput

_BLOCK_CELLS = 500_000
_POWERS = {"hamming": 1, "manhattan": 1, "euclidean": 2}


class RoteLearner(ClassifierMixin, MixedInput):
    """Remembers each row. `recall` has no answer for a new one; `predict` then gives the commonest class."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        table = self._table(X, reset=True)
        classes = self._class_numbers(table, y)
        seen: dict[tuple[Any, ...], Counter[int]] = {}
        for row, number in zip(table.rows(), classes, strict=True):
            seen.setdefault(row, Counter())[number] += 1
        self.memory_ = {row: counts.most_common(1)[0][0] for row, counts in seen.items()}
        self.commonest_ = np.bincount(classes).argmax()
        return self

    def recall(self, X: Any) -> list[Any]:
        """Return the remembered class of each row, or None."""
        rows = self._table(X, reset=False).rows()
        return [self.classes_[self.memory_[row]] if row in self.memory_ else None for row in rows]

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        numbers = [self.memory_.get(row, self.commonest_) for row in self._table(X, reset=False).rows()]
        return self.classes_[np.array(numbers)]


class _KNN(MixedInput):
    """`k=None` lets every case vote. Cases tied with the k-th vote too. A gap differs as much as it could."""

    def __init__(
        self, k: int | None = 5, metric: str = "euclidean", scale: bool = True, votes: str = "majority"
    ) -> None:
        self.k = k
        self.metric = metric
        self.scale = scale
        self.votes = votes

    def _remember(self, X: Any) -> np.ndarray:
        if self.metric not in _POWERS or self.votes not in ("majority", "distance"):
            raise ValueError(
                f"metric must be one of {', '.join(_POWERS)} and votes majority or distance, "
                f"not {self.metric!r} and {self.votes!r}"
            )
        if self.k is not None and self.k < 1:
            raise ValueError(f"k must be 1 or more, or None for all cases, not {self.k!r}")
        self.numbers_, self.codes_ = self._encoded(X, reset=True)
        known = np.ma.masked_invalid(self.numbers_)
        self.low_, self.high_ = known.min(axis=0).filled(0), known.max(axis=0).filled(0)
        return self.numbers_

    def distances(self, X: Any) -> np.ndarray:
        """From each row of X to each case."""
        return np.vstack(list(self._distance_blocks(X)))

    def _distance_blocks(self, X: Any) -> Iterator[np.ndarray]:
        numbers, codes = self._encoded(X, reset=False)
        size, power = max(1, _BLOCK_CELLS // len(self.codes_)), _POWERS[self.metric]
        for start in range(0, len(codes), size):
            block = slice(start, start + size)
            total = np.zeros((len(codes[block]), len(self.codes_)))
            for query, cases in zip(codes[block].T, self.codes_.T, strict=True):
                total += (query[:, None] != cases) | (cases < 0)
            for query, cases, low, high in zip(numbers[block].T, self.numbers_.T, self.low_, self.high_, strict=True):
                total += self._gaps(query[:, None], cases, low, high) ** power
            yield total ** (1 / power)

    def _gaps(self, query: np.ndarray, cases: np.ndarray, low: float, high: float) -> np.ndarray:
        if self.metric == "hamming":
            return (query != cases).astype(float)
        gaps = np.abs(query - cases)
        if np.isnan(gaps).any():
            known = np.fmax(query, cases)
            gaps = np.where(np.isnan(gaps), np.nan_to_num(np.maximum(known - low, high - known), nan=high - low), gaps)
        return gaps / (high - low or np.inf) if self.scale else gaps

    def _mean_of_neighbours(self, X: Any) -> np.ndarray:
        parts = []
        for distances in self._distance_blocks(X):
            last = min(self.k or len(self.codes_), len(self.codes_)) - 1
            weights = (distances <= np.partition(distances, last)[:, last, None] + 1e-12).astype(float)
            weights *= inverse_square(distances) if self.votes == "distance" else 1
            parts.append(weights @ self.solutions_ / weights.sum(axis=1, keepdims=True))
        return np.vstack(parts)


class KNNClassifier(ClassifierMixin, _KNN):
    """A plain k-nearest-neighbour classifier for mixed data.

    Args:
        k: how many cases vote. None lets all vote.
        metric: hamming, manhattan or euclidean.
        scale: whether each number counts by its range.
        votes: majority or distance.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        classes = self._class_numbers(self._remember(X), y)
        self.solutions_ = (classes[:, None] == np.arange(len(self.classes_))).astype(float)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's chance of each of `classes_`."""
        return self._mean_of_neighbours(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class KNNRegressor(RegressorMixin, _KNN):
    """A plain k-nearest-neighbour regressor. Its arguments are those of `KNNClassifier`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        self.solutions_ = self._targets(self._remember(X), y).astype(float)[:, None]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        return self._mean_of_neighbours(X)[:, 0]
