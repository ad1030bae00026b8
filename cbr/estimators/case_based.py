"""The engine as scikit-learn estimators."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin, RegressorMixin

from cbr.cycle.reuse import Solution, neighbours_needed
from cbr.estimators.inputs import MixedInput
from cbr.records.reasoner import Reasoner
from cbr.records.solve.targets import learner
from cbr.retrieval import Index, Match
from cbr.schema import KEY, Queries, Schema
from cbr.schema.column_types import text_or_symbol
from cbr.schema.infer import with_measures

_TARGET = "solution"


class _CaseBased(MixedInput):
    """`weights` is "learned", "stretched" or "equal". `method` and `k` are those of `CaseBase.solve`."""

    def __init__(self, weights: str = "learned", method: str = "auto", k: int | None = None) -> None:
        self.weights = weights
        self.method = method
        self.k = k

    def _fit(self, table: pl.DataFrame, solutions: pl.Series) -> Self:
        learn = learner(self.weights)
        neighbours_needed(self.method, self.k)
        fields = {_TARGET: {"type": "number" if solutions.dtype.is_float() else "symbol"}}
        for column in table:
            known = column.drop_nulls()
            field = {"type": "number"} if column.dtype.is_float() else text_or_symbol(known)
            fields[column.name] = with_measures(field, known.n_unique(), predicting=True)
        cases = table.with_columns(solutions.alias(_TARGET), pl.int_range(table.height).cast(pl.String).alias(KEY))
        index = Index.of(Schema.load({"fields": fields, "target": _TARGET}), cases)
        self.reasoner_ = Reasoner(index, learn(index))
        self.weights_ = np.array([field.weight for field in self.reasoner_.schema.compared.values()])
        return self

    def _queries(self, X: Any) -> Queries:
        table = self._table(X, reset=False)
        return Queries(table.to_dict(as_series=False), table.height)

    def _predicted(self, X: Any) -> np.ndarray:
        queries = self._queries(X)
        return self.reasoner_.predict(queries, self.method, self.k)

    def explain(self, X: Any) -> list[Solution]:
        """Each prediction with the cases behind it. A case's id is its row number in the training data, from 0."""
        queries = self._queries(X)
        return [
            replace(
                solution,
                value=self._label(solution.value),
                votes=solution.votes and {self._label(key): share for key, share in solution.votes.items()},
                cases=[self._named(match) for match in solution.cases],
            )
            for solution in self.reasoner_.solve(queries, self.method, self.k)
        ]

    def _label(self, solution: Any) -> Any:
        return solution

    def _named(self, match: Match) -> Match:
        given = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        names = {str(at): name for at, name in enumerate(given)}
        case = {_TARGET: self._label(match.case[_TARGET])} | {name: match.case[at] for at, name in names.items()}
        return replace(match, case=case, fields={names[at]: score for at, score in match.fields.items()})


class CaseBasedClassifier(ClassifierMixin, _CaseBased):
    """The engine as a classifier. `weights` is that of `CaseBase.learn`; `method` and `k` are those of `solve`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        table = self._table(X, reset=True)
        # Padded, so that the classes sort as text in the order of `classes_`.
        return self._fit(table, pl.Series(self._class_numbers(table, y)).cast(pl.String).str.zfill(9))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's chance of each of `classes_`."""
        return self._predicted(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        best = self._predicted(X).round(12).argmax(axis=1)
        return self.classes_[best]

    def _label(self, solution: Any) -> Any:
        return None if solution is None else self.classes_.tolist()[int(solution)]


class CaseBasedRegressor(RegressorMixin, _CaseBased):
    """The engine as a regressor. Its arguments are those of `CaseBasedClassifier`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        table = self._table(X, reset=True)
        return self._fit(table, pl.Series(self._targets(table, y).astype(float)))

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        return self._predicted(X)
