"""scikit-learn's own eager learners, behind an encoder for mixed types and gaps."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Perceptron, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from cbr.errors import InputError, unknown
from cbr.estimators.inputs import Vectors

CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "discriminant": lambda: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01),
    "perceptron": Perceptron,
    "network": lambda: MLPClassifier((32,), solver="lbfgs", alpha=0.1, max_iter=200, random_state=0),
    "svm": SVC,
    "forest": lambda: RandomForestClassifier(random_state=0),
}
REGRESSORS: dict[str, Callable[[], Any]] = {
    "linear": Ridge,
    "network": lambda: _scaled(MLPRegressor(hidden_layer_sizes=(32,), solver="lbfgs", alpha=1, random_state=0)),
    "svm": lambda: _scaled(SVR()),
    "forest": lambda: RandomForestRegressor(random_state=0),
}


class Encoder(TransformerMixin, Vectors):
    """Turns mixed rows with gaps into plain vectors."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's scale or symbols."""
        self._vectors(X, reset=True)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the vectors of these rows."""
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


def _scaled(regressor: Any) -> TransformedTargetRegressor:
    return TransformedTargetRegressor(regressor, transformer=StandardScaler())
