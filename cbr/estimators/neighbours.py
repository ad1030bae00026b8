"""Rote learning and plain k-nearest neighbours, on mixed data with missing values."""

from collections import Counter
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin

from cbr.estimators.inputs import MISSING_CODE, Features, Label, MixedInput
from cbr.records.solve.methods import inverse_square

_BLOCK_CELLS = 500_000
_TIE_TOLERANCE = 1e-12
# The power p of each metric as a Minkowski distance.
_POWERS = {"hamming": 1, "manhattan": 1, "euclidean": 2}


class RoteLearner(ClassifierMixin, MixedInput):
    """Classifier that looks up identical training samples, and predicts the commonest class where there is none."""

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        table = self._table(X, reset=True)
        classes = self._class_numbers(table, y)
        class_counts: dict[tuple[object, ...], Counter[int]] = {}
        for row, class_number in zip(table.rows(), classes, strict=True):
            class_counts.setdefault(row, Counter())[class_number] += 1
        self.memory_ = {row: max(counts, key=counts.__getitem__) for row, counts in class_counts.items()}
        self.commonest_ = np.bincount(classes).argmax()
        return self

    def recall(self, X: Features) -> list[Label]:
        """Return the class of each sample that was seen in training, and None for any other."""
        rows = self._table(X, reset=False).rows()
        return [self.classes_[self.memory_[row]] if row in self.memory_ else None for row in rows]

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted class of each sample."""
        rows = self._table(X, reset=False).rows()
        class_numbers = [self.memory_.get(row, self.commonest_) for row in rows]
        return self.classes_[np.array(class_numbers)]


class _KNN(MixedInput):
    """What the k-nearest-neighbour classifier and regressor share: a weighted mean over each query's neighbours."""

    def __init__(
        self, k: int | None = 5, metric: str = "euclidean", scale: bool = True, votes: str = "majority"
    ) -> None:
        self.k = k
        self.metric = metric
        self.scale = scale
        self.votes = votes

    def _store_samples(self, X: Features) -> None:
        if self.metric not in _POWERS or self.votes not in ("majority", "distance"):
            raise ValueError(
                f"metric must be one of {', '.join(_POWERS)} and votes majority or distance, "
                f"not {self.metric!r} and {self.votes!r}"
            )
        if self.k is not None and self.k < 1:
            raise ValueError(f"k must be 1 or more, or None for all cases, not {self.k!r}")
        self.numbers_, self.codes_ = self._encoded(X, reset=True)
        present = np.ma.masked_invalid(self.numbers_)
        self.low_ = present.min(axis=0).filled(0)
        self.high_ = present.max(axis=0).filled(0)

    def distances(self, X: Features) -> np.ndarray:
        """Return the distance from each sample of X to each training sample."""
        return np.vstack(list(self._distance_blocks(X)))

    def _distance_blocks(self, X: Features) -> Iterator[np.ndarray]:
        """Yield the distance matrix some rows at a time, to bound the memory."""
        numbers, codes = self._encoded(X, reset=False)
        block_rows = max(1, _BLOCK_CELLS // len(self.codes_))
        for start in range(0, len(codes), block_rows):
            block = slice(start, start + block_rows)
            yield self._minkowski_distances(numbers[block], codes[block])

    def _minkowski_distances(self, numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
        power = _POWERS[self.metric]
        total = np.zeros((len(codes), len(self.codes_)))
        for query_codes, case_codes in zip(codes.T, self.codes_.T, strict=True):
            total += (query_codes[:, None] != case_codes) | (case_codes == MISSING_CODE)
        for feature, query_values in enumerate(numbers.T):
            total += self._differences(query_values[:, None], feature) ** power
        return total ** (1 / power)

    def _differences(self, query_values: np.ndarray, feature: int) -> np.ndarray:
        """Return how far each query is from each training sample in one numeric feature."""
        case_values = self.numbers_[:, feature]
        if self.metric == "hamming":
            return (query_values != case_values).astype(float)
        low = self.low_[feature]
        high = self.high_[feature]
        differences = np.abs(query_values - case_values)
        is_missing = np.isnan(differences)
        if is_missing.any():
            # A missing value is put at the end of the range that is farther from the other value.
            other_value = np.fmax(query_values, case_values)
            largest_possible = np.nan_to_num(np.maximum(other_value - low, high - other_value), nan=high - low)
            differences = np.where(is_missing, largest_possible, differences)
        if not self.scale:
            return differences
        # A constant feature counts for nothing.
        return differences / (high - low or np.inf)

    def _mean_of_neighbours(self, X: Features) -> np.ndarray:
        means = []
        for distances in self._distance_blocks(X):
            case_count = distances.shape[1]
            last = min(self.k or case_count, case_count) - 1
            kth_distance = np.partition(distances, last)[:, last, None]
            weights = (distances <= kth_distance + _TIE_TOLERANCE).astype(float)
            if self.votes == "distance":
                weights *= inverse_square(distances)
            means.append(weights @ self.solutions_ / weights.sum(axis=1, keepdims=True))
        return np.vstack(means)


class KNNClassifier(ClassifierMixin, _KNN):
    """Classifier that takes a vote of the k nearest neighbours, on mixed data.

    Samples tied with the k-th vote too. A missing value differs as much as it could.

    Args:
        k: the number of neighbours. None lets all samples vote.
        metric: hamming, manhattan or euclidean.
        scale: whether to divide each numeric feature by its range.
        votes: majority for equal votes, or distance to weight them by the inverse square of the distance.
    """

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        self._store_samples(X)
        self.solutions_ = self._one_hot_classes(self.numbers_, y)
        return self

    def predict_proba(self, X: Features) -> np.ndarray:
        """Return each sample's probability of each class, in the order of `classes_`."""
        return self._mean_of_neighbours(X)

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted class of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class KNNRegressor(RegressorMixin, _KNN):
    """Regressor that averages the k nearest neighbours. Its arguments are those of `KNNClassifier`."""

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        self._store_samples(X)
        self.solutions_ = self._targets(self.numbers_, y).astype(float)[:, None]
        return self

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted target of each sample."""
        return self._mean_of_neighbours(X)[:, 0]
