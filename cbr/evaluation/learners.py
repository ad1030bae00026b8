"""The engine and its rivals at prediction, each as a function from solved cases to a predictor."""

from collections.abc import Callable

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, clone

from cbr import estimators
from cbr.estimators import eager
from cbr.evaluation.metrics import ENGINE
from cbr.records.reasoner import Reasoner, with_status
from cbr.records.solve import targets
from cbr.records.weights import as_queries
from cbr.retrieval import Index
from cbr.schema.values import present
from cbr.similarity.numbers import ON_A_LINE, positions

Predictor = Callable[[Index], np.ndarray]
Learner = Callable[[Index], Predictor]
LAZY = (ENGINE, "rote", "1-nn", "5-nn", "local")


def rivals_for(*, numbers: bool) -> dict[str, Learner]:
    """Return the engine's rivals, for numbers or for classes."""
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
    return {name: _rival(name, estimator) for name, estimator in rivals.items()}


class Engine:
    """The engine as a `Learner`. `accepted` says of each prediction so far whether `solve` would accept it."""

    def __init__(self, accept: float) -> None:
        self._accept = accept
        self.accepted: list[bool] = []

    def __call__(self, seen: Index) -> Predictor:
        reasoner = Reasoner(seen, targets.learn_from_target(seen))

        def predict(held_out: Index) -> np.ndarray:
            queries = as_queries(held_out, np.arange(held_out.cases.height))
            solutions = reasoner.solve_first_target(queries)
            self.accepted += [with_status(solution, self._accept).status == "accepted" for solution in solutions]
            values = [solution.value for solution in solutions]
            if None in values:
                return reasoner.predict_cases(held_out)
            if seen.schema.predicts_number:
                return np.array(values)
            field = seen.schema.fields[str(seen.schema.target)]
            stored_classes = {present(field, stored): stored for stored in reasoner.classes}
            return np.array([stored_classes[value] for value in values])

        return predict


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
