"""The engine as scikit-learn estimators."""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin

from cbr.cycle.query_options import QueryOptions
from cbr.cycle.solution import Solution
from cbr.estimators.inputs import Features, Label, MixedInput
from cbr.records.reasoner import Reasoner, with_status
from cbr.records.solve.methods import neighbours_needed
from cbr.records.solve.targets import learner
from cbr.retrieval import Index, Match
from cbr.schema import KEY, Queries, Schema
from cbr.schema.column_types import text_or_symbol
from cbr.schema.infer import with_measures

_TARGET = "solution"
# Class numbers are padded to this width, so that they sort as text in the order of `classes_`.
_CLASS_DIGITS = 9
# Probabilities that agree to this many decimals are tied, and the first class wins.
_TIE_DECIMALS = 12


class _CaseBased(MixedInput):
    """What the classifier and the regressor share: an index of the training samples, with learned weights."""

    def __init__(self, weights: str = "learned", method: str = "auto", k: int | None = None) -> None:
        self.weights = weights
        self.method = method
        self.k = k

    def _fit(self, table: pl.DataFrame, solutions: pl.Series) -> Self:
        learn = learner(self.weights)
        # This refuses a wrong method or k before the work starts.
        neighbours_needed(self.method, self.k)
        fields = {_TARGET: {"type": "number" if solutions.dtype.is_float() else "symbol"}}
        for column in table:
            values = column.drop_nulls()
            field = {"type": "number"} if column.dtype.is_float() else text_or_symbol(values)
            fields[column.name] = with_measures(field, values.n_unique(), predicting=True)
        ids = pl.int_range(table.height).cast(pl.String)
        cases = table.with_columns(solutions.alias(_TARGET), ids.alias(KEY))
        index = Index.of(Schema.load({"fields": fields, "target": _TARGET}), cases)
        self.reasoner_ = Reasoner(index, learn(index))
        self.weights_ = np.array([field.weight for field in self.reasoner_.schema.compared.values()])
        return self

    def _queries(self, X: Features) -> Queries:
        table = self._table(X, reset=False)
        return Queries(table.to_dict(as_series=False), table.height)

    def _predicted(self, X: Features) -> np.ndarray:
        queries = self._queries(X)
        return self.reasoner_.predict(queries, self.method, self.k)

    def explain(self, X: Features) -> list[Solution]:
        """Return each prediction with the cases behind it. A case's id is its training sample's position, from 0."""
        queries = self._queries(X)
        solutions = self.reasoner_.solve(queries, QueryOptions(method=self.method, k=self.k))
        return [self._with_labels(with_status(solution)) for solution in solutions]

    def _with_labels(self, solution: Solution) -> Solution:
        """Put the caller's labels and feature names in place of the numbers that the index uses."""
        votes = solution.votes
        if votes:
            votes = {self._label(stored): share for stored, share in votes.items()}
        cases = [self._with_feature_names(match) for match in solution.cases]
        return replace(solution, value=self._label(solution.value), votes=votes, cases=cases)

    def _label(self, stored: Label) -> Label:
        """Return a target value as the caller gave it."""
        return stored

    def _with_feature_names(self, match: Match) -> Match:
        default_names = [f"x{position}" for position in range(self.n_features_in_)]
        feature_names = getattr(self, "feature_names_in_", default_names)
        name_of_field = {str(position): name for position, name in enumerate(feature_names)}
        case = {_TARGET: self._label(match.case[_TARGET])}
        case |= {name: match.case[field] for field, name in name_of_field.items()}
        scores = {name_of_field[field]: score for field, score in match.fields.items()}
        return replace(match, case=case, fields=scores)


class CaseBasedClassifier(ClassifierMixin, _CaseBased):
    """Classifier that predicts from the most similar cases, as `CaseBase.solve` does.

    Args:
        weights: how the features are weighted: "learned", "stretched" or "equal", as in `CaseBase.learn`.
        method: how the cases' targets are combined, as in `CaseBase.solve`.
        k: the number of cases to use, as in `CaseBase.solve`.

    Attributes:
        classes_: the class labels, sorted.
        weights_: the weight of each feature.
    """

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        table = self._table(X, reset=True)
        class_numbers = pl.Series(self._class_numbers(table, y))
        return self._fit(table, class_numbers.cast(pl.String).str.zfill(_CLASS_DIGITS))

    def predict_proba(self, X: Features) -> np.ndarray:
        """Return each sample's probability of each class, in the order of `classes_`."""
        return self._predicted(X)

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted class of each sample."""
        best = self._predicted(X).round(_TIE_DECIMALS).argmax(axis=1)
        return self.classes_[best]

    def _label(self, stored: Label) -> Label:
        return None if stored is None else self.classes_.tolist()[int(stored)]


class CaseBasedRegressor(RegressorMixin, _CaseBased):
    """Regressor that predicts from the most similar cases. Its arguments are those of `CaseBasedClassifier`."""

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        table = self._table(X, reset=True)
        return self._fit(table, pl.Series(self._targets(table, y).astype(float)))

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted target of each sample."""
        return self._predicted(X)
