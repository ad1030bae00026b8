"""scikit-learn's own eager learners, behind an encoder for mixed types and missing values."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Perceptron, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from cbr.errors import InputError, unknown
from cbr.estimators.inputs import Features, Vectors

CLASSIFIERS: dict[str, Callable[[], BaseEstimator]] = {
    "discriminant": lambda: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01),
    "perceptron": Perceptron,
    "network": lambda: MLPClassifier((32,), solver="lbfgs", alpha=0.1, max_iter=200, random_state=0),
    "svm": SVC,
    "forest": lambda: RandomForestClassifier(random_state=0),
}
REGRESSORS: dict[str, Callable[[], BaseEstimator]] = {
    "linear": Ridge,
    "network": lambda: _with_scaled_target(
        MLPRegressor(hidden_layer_sizes=(32,), solver="lbfgs", alpha=1, random_state=0)
    ),
    "svm": lambda: _with_scaled_target(SVR()),
    "forest": lambda: RandomForestRegressor(random_state=0),
}


class Encoder(TransformerMixin, Vectors):
    """Transformer that standardises numeric features and one-hot encodes the others. Values may be missing."""

    def fit(self, X: Features, y: ArrayLike | None = None) -> Self:
        """Learn each feature's mean and scale, or its categories. y is ignored."""
        self._vectors(X, reset=True)
        return self

    def transform(self, X: Features) -> np.ndarray:
        """Return a numeric vector for each sample."""
        return self._vectors(X, reset=False)


def eager_learner(name: str, *, regression: bool = False) -> Pipeline:
    """Return a scikit-learn learner behind an encoder for mixed data.

    Args:
        name: discriminant, perceptron, network, svm or forest. For regression, linear replaces the first two.
    """
    learners = REGRESSORS if regression else CLASSIFIERS
    if name not in learners:
        raise InputError(unknown("learner", name, learners))
    return make_pipeline(Encoder(), learners[name]())


def _with_scaled_target(regressor: BaseEstimator) -> TransformedTargetRegressor:
    return TransformedTargetRegressor(regressor, transformer=StandardScaler())
