"""Retrieve and reuse, in memory. A case base, an estimator and a fold of an evaluation each have one reasoner."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cbr.cycle.acceptance import judge_one
from cbr.cycle.query_options import NO_OPTIONS, QueryOptions
from cbr.cycle.solution import Solution
from cbr.learning import Model
from cbr.learning.chances import Candidates
from cbr.records.match import evidence
from cbr.records.solve import targets
from cbr.records.solve.solver import Solver, Task
from cbr.records.weights import as_queries
from cbr.retrieval import Found, Index, Term, filters, weighted_terms
from cbr.retrieval.index import require_k
from cbr.retrieval.unknown_symbols import unknown_symbols
from cbr.schema import Queries, Schema

# The least confidence at which a plain table's answer is accepted, unless the caller says.
ACCEPT = 0.9


def score_name(schema: Schema) -> str:
    """Return the name of what `Reasoner.score` measures."""
    return "mean absolute error" if schema.predicts_number else "accuracy"


def is_vetoed(solution: Solution) -> bool:
    """Say whether a solution needs a person whatever its confidence. Each of its notes is such a reason."""
    return bool(solution.notes)


def with_status(solution: Solution, accept: float = ACCEPT) -> Solution:
    """Return a solution with its status, where no decision can apply: in an estimator, or for a further target."""
    status = judge_one(solution.confidence, accept, is_vetoed=is_vetoed(solution))
    return replace(solution, status=status)


class Reasoner:
    """Retrieves and solves by field similarity, on one index with one model. It gives chances, and no statuses."""

    def __init__(self, index: Index, model: Model) -> None:
        self.index = index
        self.model = model

    @cached_property
    def schema(self) -> Schema:
        """The schema, with the learned weights."""
        return self.model.applied(self.index.schema)

    @cached_property
    def costs(self) -> np.ndarray:
        """The costs that go with the evidence of `candidates`."""
        return evidence.costs(self.schema, self.model.calibration)

    def terms(self, options: QueryOptions) -> list[Term]:
        """Return each measure on each field with its weight: the caller's own, or else the learned one."""
        if options.weights:
            return weighted_terms(self.schema, options.weights)
        return self._learned_terms

    def candidates(self, queries: Queries, k: int, options: QueryOptions = NO_OPTIONS) -> tuple[Found, Candidates]:
        """Return at least the top k, both as a row per query and as candidates with evidence."""
        terms = self.terms(options)
        allowed = filters.allowed(self.index, options.where)
        count = max(require_k(k), evidence.RIVALS)
        nearest = self.index.search(queries, terms, count, allowed)

        # Beside a case that is similar enough, one that is not is still a rival. So only whole queries lose theirs.
        has_no_similar_case = nearest.similarities[:, 0] < options.min_similarity
        nearest.positions[has_no_similar_case] = -1
        return nearest, evidence.candidates(self.index, self.schema, queries, nearest, self.model)

    def rank(self, queries: Queries, k: int) -> tuple[Found, np.ndarray]:
        """Return the top k, and for each of those cases the chance that it is the one meant."""
        nearest, candidates = self.candidates(queries, k)
        candidate_chances, _ = candidates.chances(self.costs, self.model.calibration.best)
        chances = np.zeros(nearest.positions.shape)
        chances[nearest.positions >= 0] = candidate_chances
        top = Found(nearest.positions[:, :k], nearest.similarities[:, :k])
        return top, chances[:, :k]

    @property
    def classes(self) -> list[Any]:
        """The target's values, in order."""
        return self._solver.classes

    def predict(self, queries: Queries, method: str = "auto", k: int | None = None) -> np.ndarray:
        """Return a number per query, or a row of shares of `classes`. One that names no field gets the mean of all."""
        task = Task(self._learned_terms, QueryOptions(method=method, k=k))
        return self._solver.predict(queries, task)

    def predict_cases(self, held_out: Index) -> np.ndarray:
        """Return the predicted number or class for each case of another index."""
        all_positions = np.arange(held_out.cases.height)
        predictions = self.predict(as_queries(held_out, all_positions))
        if self.schema.predicts_number:
            return predictions
        # Rounded, so that a tie goes to the first class whatever the order of the sums.
        winners = predictions.round(12).argmax(axis=1)
        return np.array(self.classes)[winners]

    def score(self, held_out: Index) -> float:
        """Return the mean absolute error or the accuracy on held-out cases."""
        truth = np.array(targets.solutions(held_out).to_list())
        predicted = self.predict_cases(held_out)
        if self.schema.predicts_number:
            return float(np.abs(predicted - truth).mean())
        return float(np.mean(predicted == truth))

    def solve(self, queries: Queries, options: QueryOptions = NO_OPTIONS) -> list[Solution]:
        """Return each query's solution with the cases behind it, and with those of the further targets as `others`."""
        solutions = self._solve_first_target(queries, options)
        # The caller's own adaptation is for the first target.
        without_adapt = replace(options, adapt=None)
        for target, reasoner in self._of_further_targets.items():
            further_solutions = reasoner._solve_first_target(queries, without_adapt)
            for solution, further_solution in zip(solutions, further_solutions, strict=True):
                solution.others[target] = further_solution
        return solutions

    def _solve_first_target(self, queries: Queries, options: QueryOptions) -> list[Solution]:
        """Return the solutions, each with a note on every symbol of its query that no case has.

        Such a symbol is unlike all cases alike, so the confidence does not show that it was not understood.
        """
        solver = self._solver
        task = Task(self.terms(options), options, filters.allowed(self.index, options.where))
        solutions = solver.solve(queries, task)
        notes_by_query = unknown_symbols(self.index, queries)
        pairs = zip(solutions, notes_by_query, strict=True)
        return [replace(solution, notes=tuple(notes)) for solution, notes in pairs]

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self.index, self.model)

    @cached_property
    def _of_further_targets(self) -> dict[str, "Reasoner"]:
        reasoners = {}
        for target in self.schema.other_targets:
            model = self.model.others.get(target, Model())
            reasoners[target] = Reasoner(self.index.for_target(target), model)
        return reasoners

    @cached_property
    def _learned_terms(self) -> list[Term]:
        return weighted_terms(self.schema)
