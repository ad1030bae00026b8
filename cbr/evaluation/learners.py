"""The engine and its rivals at prediction, each as a function from solved cases to a predictor."""

from collections.abc import Callable

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, clone

from cbr import estimators
from cbr.estimators import eager
from cbr.evaluation.metrics import ENGINE
from cbr.records.reasoner import Reasoner
from cbr.records.solve import targets
from cbr.retrieval import Index
from cbr.similarity.numbers import ON_A_LINE, positions

Predictor = Callable[[Index], np.ndarray]
Learner = Callable[[Index], Predictor]
LAZY = (ENGINE, "rote", "1-nn", "5-nn", "local")


def learners_for(*, numbers: bool) -> dict[str, Learner]:
    """Return the engine and its rivals, for numbers or for classes."""
    rivals: dict[str, BaseEstimator]
    if numbers:
        rivals = {
            "1-nn": estimators.KNNRegressor(k=1),
            "5-nn": estimators.KNNRegressor(votes="distance"),
            "local": estimators.LocalRegressor(ridge=1),
            "rbf": estimators.RBFRegressor(),
        }
    else:
        rivals = {
            "rote": estimators.RoteLearner(),
            "1-nn": estimators.KNNClassifier(k=1),
            "5-nn": estimators.KNNClassifier(),
            "bayes": estimators.NaiveBayes(),
            "rbf": estimators.RBFClassifier(),
        }
    for name in eager.REGRESSORS if numbers else eager.CLASSIFIERS:
        rivals[name] = estimators.eager_learner(name, regression=numbers)
    return {ENGINE: engine} | {name: _rival(name, estimator) for name, estimator in rivals.items()}


def engine(seen: Index) -> Predictor:
    """Learn from the cases seen, and return a function that predicts others."""
    return Reasoner(seen, targets.learn_from_target(seen)).predict_cases


def answers_of(index: Index) -> np.ndarray:
    """Return the cases' solutions as an array."""
    return np.array(targets.solutions(index).to_list())


def _rival(name: str, estimator: BaseEstimator) -> Learner:
    def learn(seen: Index) -> Predictor:
        needs_two_classes = name not in LAZY and not seen.schema.predicts_number
        if needs_two_classes and targets.solutions(seen).n_unique() < 2:
            raise ValueError("it holds only one class")
        fitted = clone(estimator).fit(_inputs(seen), answers_of(seen))
        return lambda held_out: fitted.predict(_inputs(held_out))

    return learn


def _inputs(index: Index) -> pl.DataFrame:
    """Return the cases as an estimator takes them: what lies on a scale as numbers, and all else as symbols."""
    columns = []
    for name, field in index.schema.compared.items():
        values = index.series(name)
        if field.type in ON_A_LINE:
            columns.append(pl.Series(name, positions(field, values.to_list()), nan_to_null=True))
        else:
            columns.append(values.cast(pl.String).cast(pl.Categorical))
    return pl.DataFrame(columns)
