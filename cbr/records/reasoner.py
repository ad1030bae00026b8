"""Retrieve and reuse, in memory. A case base, an estimator and a fold of an evaluation each have one reasoner."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cbr.cycle.acceptance import judge_one
from cbr.cycle.query_options import NO_OPTIONS, QueryOptions
from cbr.cycle.solution import Solution
from cbr.cycle.training import DECISIONS, LABELS
from cbr.learning import Model
from cbr.learning.chances import Candidates
from cbr.learning.model import Calibration
from cbr.records import saved_fits
from cbr.records.match import evidence
from cbr.records.match.strangers import FEWEST_CASES, calibrate_on_strangers
from cbr.records.match.vetoes import TOO_FEW_CASES
from cbr.records.solve import targets
from cbr.records.solve.solved_cases import solved_cases
from cbr.records.solve.solver import Solver, Task
from cbr.records.weights import as_queries
from cbr.retrieval import Found, Index, Term, filters, weighted_terms
from cbr.retrieval.index import require_k
from cbr.retrieval.unknown_symbols import unknown_symbols
from cbr.schema import Queries, Schema
from cbr.schema.values import present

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
        if model.source not in (DECISIONS, LABELS) and self._reuses_nearest:
            # Leaving a case out teaches nothing where no other case has its solution.
            self.model = Model(others=model.others)

    @cached_property
    def schema(self) -> Schema:
        """The schema, with the learned weights."""
        return self.model.applied(self.index.schema)

    @cached_property
    def costs(self) -> np.ndarray:
        """The costs that go with the evidence of `candidates`."""
        return evidence.costs(self.schema, self.calibration)

    @cached_property
    def calibration(self) -> Calibration:
        """How sure a match is: as labels have taught, or else by the base's own strangers, fitted when needed."""
        stored = self.model.calibration
        if not self._needs_strangers or saved_fits.is_current(stored.case_count, self.index):
            return stored
        name = f"strangers {saved_fits.rough_digest(self.index, self.model)}"
        return saved_fits.saved_fit(self.index, name, Calibration, partial(calibrate_on_strangers, model=self.model))

    @property
    def _needs_strangers(self) -> bool:
        """People have the agreement model instead, and another domain judges its own cases."""
        has_labels = self.model.source in (DECISIONS, LABELS)
        return not (has_labels or self.schema.identifies or evidence.has_host(self.schema))

    def terms(self, options: QueryOptions) -> list[Term]:
        """Return each measure on each field with its weight: the caller's own, or else the learned one."""
        if options.weights:
            return weighted_terms(self.schema, options.weights)
        return self._learned_terms

    def candidates(
        self, queries: Queries, k: int, options: QueryOptions = NO_OPTIONS, among: np.ndarray | None = None
    ) -> tuple[Found, Candidates]:
        """Return at least the top k, both as a row per query and as candidates, whose details are their objections."""
        terms = self.terms(options)
        allowed = filters.allowed(self.index, options.where)
        if among is not None:
            allowed = among if allowed is None else allowed & among
        count = max(require_k(k), evidence.RIVALS)
        nearest = self.index.search(queries, terms, count, allowed)

        # Beside a case that is similar enough, one that is not is still a rival. So only whole queries lose theirs.
        has_no_similar_case = nearest.similarities[:, 0] < options.min_similarity
        nearest.positions[has_no_similar_case] = -1
        offered = evidence.candidates(self.index, self.schema, queries, nearest, self.model)
        if not self._needs_strangers or self.index.cases.height >= FEWEST_CASES:
            return nearest, offered

        is_equal = nearest.similarities[nearest.positions >= 0] >= evidence.EQUAL
        with_equality = zip(offered.details, is_equal, strict=True)
        objections = [conflict or (None if equal else TOO_FEW_CASES) for conflict, equal in with_equality]
        is_vetoed = np.array([objection is not None for objection in objections], dtype=bool)
        return nearest, replace(offered, given_vetoes=is_vetoed, details=objections)

    def rank(self, queries: Queries, k: int) -> tuple[Found, np.ndarray]:
        """Return the top k, and for each of those cases the chance that it is the one meant."""
        nearest, candidates = self.candidates(queries, k)
        candidate_chances, _ = candidates.chances(self.costs, self.calibration.best)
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
        solutions = self.solve_first_target(queries, options)
        # The caller's own adaptation is for the first target.
        without_adapt = replace(options, adapt=None)
        for target, reasoner in self._of_further_targets.items():
            further_solutions = reasoner.solve_first_target(queries, without_adapt)
            for solution, further_solution in zip(solutions, further_solutions, strict=True):
                solution.others[target] = further_solution
        return solutions

    def solve_first_target(self, queries: Queries, options: QueryOptions = NO_OPTIONS) -> list[Solution]:
        """Return the solutions, each with a note on every symbol of its query that no case has.

        Such a symbol is unlike all cases alike, so the confidence does not show that it was not understood.
        """
        solver = self._solver
        task = Task(self.terms(options), options, filters.allowed(self.index, options.where))
        solutions = solver.solve(queries, task)
        if self._reuses_nearest:
            solutions = self._rated_as_matches(queries, options, solutions)
        notes_by_query = unknown_symbols(self.index, queries)
        pairs = zip(solutions, notes_by_query, strict=True)
        return [replace(solution, notes=(*notes, *solution.notes)) for solution, notes in pairs]

    @cached_property
    def _reuses_nearest(self) -> bool:
        return self.index.schema.target is not None and solved_cases(self.index).have_own_solutions

    def _rated_as_matches(self, queries: Queries, options: QueryOptions, solutions: list[Solution]) -> list[Solution]:
        """Rate solutions that each stem from one case, by the chance that the query means that case."""
        is_voter = solved_cases(self.index).is_voter
        _, offered = self.candidates(queries, evidence.RIVALS, options, among=is_voter)
        chances, _ = offered.chances(self.costs, self.calibration.best)
        target_field = self.schema.fields[str(self.schema.target)]
        case_solutions = targets.solutions(self.index).gather(offered.row)
        rated = []
        for solution, first in zip(solutions, offered.first.tolist(), strict=True):
            if first < 0 or present(target_field, case_solutions[first]) != solution.value:
                rated.append(replace(solution, confidence=0.0))
                continue
            objection = offered.details[first]
            rated.append(replace(solution, confidence=float(chances[first]), notes=(objection,) if objection else ()))
        return rated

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
