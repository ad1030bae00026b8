"""Retrieve and reuse, in memory. A case base, an estimator and a fold of an evaluation are each one of these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cbr.cycle import reuse
from cbr.cycle.acceptance import require_threshold, status_of
from cbr.cycle.reuse import Solution
from cbr.errors import InputError
from cbr.learning import Model
from cbr.learning.chances import Candidates
from cbr.records.match import evidence
from cbr.records.solve import targets
from cbr.records.solve.solver import Asked, Solver
from cbr.records.weights import as_queries
from cbr.retrieval import Found, Index, Match, Term, filters, weighted_terms
from cbr.retrieval.index import require_k
from cbr.retrieval.matches import explained
from cbr.retrieval.unknown_symbols import unknown_symbols
from cbr.schema import Queries, Schema

ACCEPT = 0.9


@dataclass(frozen=True)
class QueryOptions:
    """What one query asks for beyond its values: hard filters, its own weights, and its own thresholds."""

    where: Mapping[str, Any] | None = None
    weights: Mapping[str, float] | None = None
    accept: float | None = None
    min_similarity: float = 0
    coverage: float = reuse.COVERAGE

    def __post_init__(self) -> None:
        require_threshold(self.accept)
        if not 0 <= self.min_similarity <= 1:
            raise InputError(f"The least similarity must lie from 0 to 1, not {self.min_similarity}.")
        if not 0.5 <= self.coverage <= 0.995:
            raise InputError(f"An interval's coverage must lie from 0.5 to 0.995, not {self.coverage}.")

    def status(self, confidence: float) -> str:
        """Return the status of an answer with this confidence."""
        return status_of(confidence, self.accept or ACCEPT)


NO_OPTIONS = QueryOptions()


def score_name(schema: Schema) -> str:
    """Return the name of what `Reasoner.score` measures."""
    return "mean absolute error" if schema.predicts_number else "accuracy"


class Reasoner:
    """Retrieves and solves by field similarity, on one index with one model."""

    def __init__(self, index: Index, model: Model, *, is_first: bool = True) -> None:
        self.index, self.model, self._is_first = index, model, is_first

    @cached_property
    def schema(self) -> Schema:
        """The schema, with the learned weights."""
        return self.model.applied(self.index.schema)

    @property
    def costs(self) -> np.ndarray:
        """The costs that go with the evidence of `candidates`."""
        return evidence.costs(self.schema, self.model.calibration)

    def candidates(self, queries: Queries, k: int, options: QueryOptions = NO_OPTIONS) -> tuple[Found, Candidates]:
        """Return at least the top k, as a row per query and as candidates with evidence."""
        weighted, allowed = self._terms(options), filters.allowed(self.index, options.where)
        found = self.index.search(queries, weighted, max(require_k(k), evidence.RIVALS), allowed)
        # Beside a case that is similar enough, one that is not is still a rival.
        found.positions[found.similarities[:, 0] < options.min_similarity] = -1
        return found, evidence.candidates(self.index, self.schema, queries, found, self.model)

    def rank(self, queries: Queries, k: int, options: QueryOptions = NO_OPTIONS) -> tuple[Found, np.ndarray]:
        """Return the top k and their confidences."""
        found, candidates = self.candidates(queries, k, options)
        chances = np.zeros(found.positions.shape)
        chances[found.positions >= 0] = candidates.chances(self.costs, self.model.calibration.best)[0]
        positions = np.where(found.similarities >= options.min_similarity, found.positions, -1)
        return Found(positions[:, :k], found.similarities[:, :k]), chances[:, :k]

    def retrieve(self, queries: Queries, k: int, options: QueryOptions = NO_OPTIONS) -> list[list[Match]]:
        """Return each query's top k as matches."""
        found, chances = self.rank(queries, k, options)
        statuses = [list(map(options.status, row)) for row in chances.tolist()]
        return explained(
            self.index,
            queries,
            self._terms(options),
            found,
            None if self.schema.target else chances,
            statuses,
            unknown_symbols(self.index, queries),
        )

    def explain(self, queries: Queries, found: Found, options: QueryOptions = NO_OPTIONS) -> list[list[Match]]:
        """Return cases as matches, with each field's part."""
        return explained(self.index, queries, self._terms(options), found)

    @property
    def classes(self) -> list[Any]:
        """The target's values, in order."""
        return self._solver.classes

    def predict(self, queries: Queries, method: str = "auto", k: int | None = None) -> np.ndarray:
        """A number per query, or a row of shares of `classes`. A query that names no field gets the mean of all."""
        return self._solver.predict(queries, Asked(self._own_terms, method=method, k=k))

    def predict_cases(self, held: Index) -> np.ndarray:
        """Return the predicted number or class for each case of another index."""
        values = self.predict(as_queries(held, np.arange(held.cases.height)))
        return values if self.schema.predicts_number else np.array(self.classes)[values.round(12).argmax(axis=1)]

    def score(self, held: Index) -> float:
        """Return the mean absolute error or the accuracy on held-out cases."""
        truth, predicted = np.array(targets.solutions(held).to_list()), self.predict_cases(held)
        return float(np.mean(np.abs(predicted - truth) if self.schema.predicts_number else predicted == truth))

    def solve(
        self,
        queries: Queries,
        method: str = "auto",
        k: int | None = None,
        options: QueryOptions = NO_OPTIONS,
        adapt: Callable[[int, list[Match]], Any] | None = None,
    ) -> list[Solution]:
        """Return each query's solution, with the cases behind it. One with an unknown symbol is never accepted."""
        solver, allowed = self._solver, filters.allowed(self.index, options.where)
        asked = Asked(self._terms(options), allowed, options.min_similarity, method, k, options.coverage)
        others = {name: own.solve(queries, method, k, options) for name, own in self._others.items()}
        found = zip(solver.solve(queries, asked, adapt), unknown_symbols(self.index, queries), strict=True)
        return [
            replace(
                solution,
                status="review" if notes and status == "accepted" else status,
                notes=tuple(notes),
                others={name: own[row] for name, own in others.items()},
            )
            for row, (solution, notes) in enumerate(found)
            for status in [options.status(solution.confidence)]
        ]

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self.index, self.model)

    @cached_property
    def _others(self) -> dict[str, "Reasoner"]:
        names = self.schema.other_targets if self._is_first else ()
        return {
            name: Reasoner(self.index.for_target(name), self.model.others.get(name, Model()), is_first=False)
            for name in names
        }

    def _terms(self, options: QueryOptions) -> list[Term]:
        return weighted_terms(self.schema, options.weights) if options.weights else self._own_terms

    @cached_property
    def _own_terms(self) -> list[Term]:
        return weighted_terms(self.schema)
