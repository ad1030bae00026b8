"""Locally weighted regression, and networks of radial basis functions."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from cbr.estimators.inputs import Features, Vectors


class LocalRegressor(RegressorMixin, Vectors):
    """Locally weighted regression: a polynomial is fitted to each query's neighbours, the nearer weighing more.

    Args:
        k: the number of neighbours.
        degree: 1 for a linear fit, or 2 for a quadratic one.
        ridge: the strength of the L2 penalty.
    """

    def __init__(self, k: int = 50, degree: int = 1, ridge: float = 1e-9) -> None:
        self.k = k
        self.degree = degree
        self.ridge = ridge

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        if self.degree not in (1, 2) or self.k < 1:
            raise ValueError(f"degree must be 1 or 2 and k at least 1, not {self.degree!r} and {self.k!r}")
        self.cases_ = self._vectors(X, reset=True)
        self.solutions_ = self._targets(self.cases_, y).astype(float)
        return self

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted target of each sample."""
        return np.array([self._predict_one(query) for query in self._vectors(X, reset=False)])

    def _predict_one(self, query: np.ndarray) -> float:
        squared_distances = ((self.cases_ - query) ** 2).sum(axis=1)
        neighbours = np.argsort(squared_distances, kind="stable")[: self.k]
        # A Gaussian kernel whose standard deviation is half the distance to the farthest neighbour.
        squared_radius = squared_distances[neighbours[-1]] or 1
        weights = np.exp(-2 * squared_distances[neighbours] / squared_radius)
        terms = self.cases_[neighbours] - query
        if self.degree == 2:
            left, right = np.triu_indices(terms.shape[1])
            terms = np.hstack([terms, terms[:, left] * terms[:, right]])
        model = Ridge(self.ridge, solver="svd").fit(terms, self.solutions_[neighbours], weights)
        # The terms are offsets from the query, so the prediction is the intercept.
        return float(model.intercept_)


class _RBF(Vectors):
    """A radial basis function network: ridge regression on the activations of Gaussian kernels."""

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
        """Return each kernel's activation for each vector."""
        squared_distances = cdist(vectors, self.centres_, "sqeuclidean")
        return np.exp(-squared_distances / (2 * self.variance_))

    def _outputs(self, X: Features) -> np.ndarray:
        kernels = self._kernels(self._vectors(X, reset=False))
        return self.output_.predict(kernels).reshape(len(kernels), -1)


class RBFClassifier(ClassifierMixin, _RBF):
    """Classifier that is a radial basis function network, with Gaussian kernels.

    Args:
        centres: the number of kernels, placed by k-means. None puts one on each distinct sample.
        width: the kernels' standard deviation, as a multiple of that of the data.
        ridge: the strength of the L2 penalty on the output weights.
        random_state: the seed of k-means.
    """

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        cases = self._vectors(X, reset=True)
        return self._fit(cases, self._one_hot_classes(cases, y))

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted class of each sample."""
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]


class RBFRegressor(RegressorMixin, _RBF):
    """Regressor that is a radial basis function network. Its arguments are those of `RBFClassifier`."""

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        cases = self._vectors(X, reset=True)
        return self._fit(cases, self._targets(cases, y).astype(float))

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted target of each sample."""
        return self._outputs(X)[:, 0]
