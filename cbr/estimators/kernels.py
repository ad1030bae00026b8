"""Locally weighted regression, and networks of radial basis functions."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from cbr.estimators.inputs import Vectors


class LocalRegressor(RegressorMixin, Vectors):
    """Fits a line (`degree=1`) or a quadratic (2) to the k nearest cases of each query, the nearer weighing more."""

    def __init__(self, k: int = 50, degree: int = 1, ridge: float = 1e-9) -> None:
        self.k = k
        self.degree = degree
        self.ridge = ridge

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        if self.degree not in (1, 2) or self.k < 1:
            raise ValueError(f"degree must be 1 or 2 and k at least 1, not {self.degree!r} and {self.k!r}")
        self.cases_ = self._vectors(X, reset=True)
        self.solutions_ = self._targets(self.cases_, y).astype(float)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        return np.array([self._at(query) for query in self._vectors(X, reset=False)])

    def _at(self, query: np.ndarray) -> float:
        squares = ((self.cases_ - query) ** 2).sum(axis=1)
        near = np.argsort(squares, kind="stable")[: self.k]
        weights = np.exp(-2 * squares[near] / (squares[near[-1]] or 1))
        terms = self.cases_[near] - query
        if self.degree == 2:
            left, right = np.triu_indices(terms.shape[1])
            terms = np.hstack([terms, terms[:, left] * terms[:, right]])
        # The terms are offsets from the query, so the answer is the intercept.
        return float(Ridge(self.ridge, solver="svd").fit(terms, self.solutions_[near], weights).intercept_)


class _RBF(Vectors):
    """A bias plus weighted Gaussian kernels, centred on cluster means, or with `centres=None` on the cases."""

    def __init__(
        self, centres: int | None = 50, width: float = 1.0, ridge: float = 1e-3, random_state: int = 0
    ) -> None:
        self.centres = centres
        self.width = width
        self.ridge = ridge
        self.random_state = random_state

    def _fit(self, cases: np.ndarray, outputs: np.ndarray) -> Self:
        self.centres_ = np.unique(cases, axis=0)
        if self.centres is not None and self.centres < len(self.centres_):
            self.centres_ = KMeans(self.centres, random_state=self.random_state).fit(cases).cluster_centers_
        self.variance_ = self.width**2 * (cases.var(axis=0).sum() or 1)
        self.output_ = Ridge(self.ridge).fit(self._kernels(cases), outputs)
        return self

    def _kernels(self, vectors: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(vectors, self.centres_, "sqeuclidean") / (2 * self.variance_))

    def _outputs(self, X: Any) -> np.ndarray:
        kernels = self._kernels(self._vectors(X, reset=False))
        return self.output_.predict(kernels).reshape(len(kernels), -1)


class RBFClassifier(ClassifierMixin, _RBF):
    """A classifier of Gaussian kernels, centred on cluster means, or with `centres=None` on the cases."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        cases = self._vectors(X, reset=True)
        return self._fit(cases, (self._class_numbers(cases, y)[:, None] == np.arange(len(self.classes_))).astype(float))

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]


class RBFRegressor(RegressorMixin, _RBF):
    """A regressor of Gaussian kernels. Its arguments are those of `RBFClassifier`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        cases = self._vectors(X, reset=True)
        return self._fit(cases, self._targets(cases, y).astype(float))

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        return self._outputs(X)[:, 0]
