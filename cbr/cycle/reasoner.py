"""Retrieve and reuse, in memory. A case base, an estimator and a fold of an evaluation are each one of these."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cbr.cycle import reuse
from cbr.cycle.reuse import Solution
from cbr.learning import Model, confidence, influence, targets
from cbr.learning.chances import Candidates
from cbr.learning.weights import as_queries
from cbr.retrieval import Found, Index, Match, Term, filters, weighted_terms
from cbr.retrieval.index import require_k
from cbr.retrieval.matches import explained
from cbr.schema import Queries, Schema
from cbr.schema.values import present

_SHOWN_CASES = 5
_SOLVED_AT_ONCE = 500


@dataclass(frozen=True)
class QueryOptions:
    """What one query asks for beyond its values: hard filters, and its own weights."""

    where: Mapping[str, Any] | None = None
    weights: Mapping[str, float] | None = None


NO_OPTIONS = QueryOptions()


def score_name(schema: Schema) -> str:
    """Return the name of what `Reasoner.score` measures."""
    return "mean absolute error" if schema.predicts_number else "accuracy"


class Reasoner:
    """Retrieves and solves by field similarity, on one index with one model."""

    def __init__(self, index: Index, model: Model) -> None:
        self.index, self.model = index, model

    @cached_property
    def schema(self) -> Schema:
        """The schema, with the learned weights."""
        return self.model.applied(self.index.schema)

    @property
    def costs(self) -> np.ndarray:
        """The costs that go with the evidence of `candidates`."""
        return confidence.costs(self.schema, self.model.calibration)

    def candidates(self, queries: Queries, k: int, options: QueryOptions = NO_OPTIONS) -> tuple[Found, Candidates]:
        """Return at least the top k, as a row per query and as candidates with evidence."""
        weighted, allowed = self._terms(options), filters.allowed(self.index, options.where)
        found = self.index.search(queries, weighted, max(require_k(k), confidence.RIVALS), allowed)
        return found, confidence.candidates(self.schema, queries, found)

    def rank(self, queries: Queries, k: int, options: QueryOptions = NO_OPTIONS) -> tuple[Found, np.ndarray]:
        """Return the top k and their confidences."""
        found, candidates = self.candidates(queries, k, options)
        chances = np.zeros(found.positions.shape)
        chances[found.positions >= 0] = candidates.chances(self.costs, self.model.calibration.best)[0]
        return Found(found.positions[:, :k], found.similarities[:, :k]), chances[:, :k]

    def retrieve(self, queries: Queries, k: int, options: QueryOptions = NO_OPTIONS) -> list[list[Match]]:
        """Return each query's top k as matches."""
        found, chances = self.rank(queries, k, options)
        if self.schema.target:
            return self.explain(queries, found, options)
        return explained(self.index, queries, self._terms(options), found, chances)

    def explain(self, queries: Queries, found: Found, options: QueryOptions = NO_OPTIONS) -> list[list[Match]]:
        """Return cases as matches, with each field's part."""
        return explained(self.index, queries, self._terms(options), found)

    @cached_property
    def classes(self) -> list[Any]:
        """The target's values, in order."""
        return targets.solutions(self.index).drop_nulls().unique().sort().to_list()

    def predict(self, queries: Queries, method: str = "auto", k: int | None = None) -> np.ndarray:
        """A number per query, or a row of shares of `classes`. A query that names no field gets the mean of all."""
        parts = [self._values(found, weights) for _, found, weights in self._weighed(queries, method, k, NO_OPTIONS)]
        return np.concatenate(parts) if parts else np.empty(0)

    def predict_cases(self, held: Index) -> np.ndarray:
        """Return the predicted number or class for each case of another index."""
        values = self.predict(as_queries(held, np.arange(held.cases.height)))
        return values if self.schema.predicts_number else np.array(self.classes)[values.round(12).argmax(axis=1)]

    def score(self, held: Index) -> float:
        """Return the mean absolute error or the accuracy on held-out cases."""
        truth, predicted = np.array(targets.solutions(held).to_list()), self.predict_cases(held)
        return float(np.mean(np.abs(predicted - truth) if self.schema.predicts_number else predicted == truth))

    def solve(
        self, queries: Queries, method: str = "auto", k: int | None = None, options: QueryOptions = NO_OPTIONS
    ) -> list[Solution]:
        """Return each query's solution, with the cases behind it."""
        solutions = []
        for block, found, weights in self._weighed(queries, method, k, options):
            values = self._values(found, weights)
            order = np.argsort(-weights.round(12), axis=1, kind="stable")[:, : k or _SHOWN_CASES]
            leading = Found(
                np.take_along_axis(found.positions, order, 1), np.take_along_axis(found.similarities, order, 1)
            )
            for row, cases in enumerate(self.explain(block, leading, options)):
                shares = weights[row, order[row, : len(cases)]].tolist()
                solutions.append(self._solution(values[row], found.positions[row], weights[row], cases, shares))
        return solutions

    def _terms(self, options: QueryOptions) -> list[Term]:
        return weighted_terms(self.schema, options.weights) if options.weights else self._own_terms

    @cached_property
    def _own_terms(self) -> list[Term]:
        return weighted_terms(self.schema)

    def _weighed(
        self, queries: Queries, method: str, k: int | None, options: QueryOptions
    ) -> Iterator[tuple[Queries, Found, np.ndarray]]:
        allowed, wanted = self._is_solved, filters.allowed(self.index, options.where)
        allowed = allowed if wanted is None else allowed & wanted
        weighted, count = self._terms(options), reuse.neighbours_needed(method, k)
        for start in range(0, queries.count, _SOLVED_AT_ONCE):
            block = queries.take(range(start, min(start + _SOLVED_AT_ONCE, queries.count)))
            found = self.index.search(block, weighted, count, allowed)
            if not allowed.any():
                yield block, found, np.zeros(found.positions.shape)
                continue
            yield block, found, reuse.weigh(self.index, block, found, method, self.model.blends)

    @cached_property
    def _is_solved(self) -> np.ndarray:
        return targets.solutions(self.index).is_not_null().to_numpy()

    @cached_property
    def _answers(self) -> np.ndarray:
        """By position, with one more for "no case"."""
        target = targets.solutions(self.index)
        return np.append((target if self.schema.predicts_number else target.rank("dense") - 1).fill_null(0), 0)

    def _values(self, found: Found, weights: np.ndarray) -> np.ndarray:
        has_cases, solved = found.positions[:, 0] >= 0, self._answers[:-1][self._is_solved]
        if self.schema.predicts_number:
            values = (weights * self._answers[found.positions]).sum(axis=1)
            return np.where(has_cases, values, solved.mean() if len(solved) else np.nan)
        count = max(len(self.classes), 1)
        overall = influence.tally(solved[None], np.ones((1, len(solved))), count)
        return np.where(has_cases[:, None], influence.tally(self._answers[found.positions], weights, count), overall)

    def _solution(
        self, value: Any, positions: np.ndarray, weights: np.ndarray, cases: list[Match], shares: list[float]
    ) -> Solution:
        if not cases:
            return Solution(None, 0.0, [], [])
        if self.schema.predicts_number:
            is_near = np.abs(self._answers[positions] - value) <= reuse.NEAR * self._deviation
            return Solution(float(value), float(np.average(is_near, weights=np.maximum(weights, 0))), cases, shares)
        field = self.schema.fields[str(self.schema.target)]
        ranked = np.argsort(-value.round(12), kind="stable")
        votes = {present(field, self.classes[at]): float(value[at]) for at in ranked if value[at] > 0}
        return Solution(next(iter(votes)), float(value.max()), cases, shares, votes)

    @cached_property
    def _deviation(self) -> float:
        return float(self._answers[:-1][self._is_solved].std())
