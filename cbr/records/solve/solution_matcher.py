"""The one candidate of a query to solve: its solution."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cbr.cycle.answer_batch import Answers
from cbr.cycle.protocols.matcher import Matcher
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.solution import Solution
from cbr.cycle.verdicts import Verdicts
from cbr.learning.chances import Candidates
from cbr.records.host_domain import HostDomain
from cbr.records.reasoner import is_vetoed
from cbr.records.solve.solution_answers import SolutionAnswers
from cbr.schema import Queries

if TYPE_CHECKING:
    from cbr.records.domain import Records, Solving


class SolutionMatcher(Matcher):
    """Offers each query's solution, with its confidence as its chance and its most influential case as its row."""

    domain: "Solving"

    @property
    def case_finder(self) -> "Records":
        return self.domain.matching

    def batch_candidates(self, queries: Queries, options: QueryOptions) -> Candidates:
        solutions = self.domain.reasoner.solve(queries, options)
        if self.domain.host:
            solutions = self._checked_by(self.domain.host, queries, solutions)

        solved_queries = [query for query, solution in enumerate(solutions) if solution.cases]
        offered = [solutions[query] for query in solved_queries]
        leading_ids = [solution.cases[0].id for solution in offered]
        rows_by_id = self.rows_of(leading_ids)
        return Candidates.with_chances(
            queries.count,
            query=np.array(solved_queries, dtype=int),
            row=np.array([rows_by_id[case_id] for case_id in leading_ids], dtype=int),
            chances=np.array([solution.confidence for solution in offered], dtype=float),
            is_vetoed=np.array([is_vetoed(solution) for solution in offered], dtype=bool),
            details=solutions,
        )

    def answers(self, queries: Queries, verdicts: Verdicts, options: QueryOptions) -> Answers:
        return SolutionAnswers(self.domain, queries, verdicts, options)

    def _checked_by(self, host: HostDomain, queries: Queries, solutions: list[Solution]) -> list[Solution]:
        """Note in each solution, those of further targets too, if the base's own domain bars the case it rests on."""
        checked = _with_objections(host, queries, solutions, self.domain.target)
        for target in self.domain.view.schema.other_targets:
            further = _with_objections(host, queries, [solution.others[target] for solution in checked], target)
            for solution, further_solution in zip(checked, further, strict=True):
                solution.others[target] = further_solution
        return checked


def _with_objections(host: HostDomain, queries: Queries, solutions: list[Solution], target: str) -> list[Solution]:
    case_ids = [_supporting_ids(solution, target)[:1] for solution in solutions]
    objections_by_query = host.objections(queries, case_ids, None, as_answer=False)
    noted_solutions = []
    for solution, objections in zip(solutions, objections_by_query, strict=True):
        notes = (*solution.notes, *filter(None, objections))
        noted_solutions.append(replace(solution, notes=notes))
    return noted_solutions


def _supporting_ids(solution: Solution, target: str) -> list[str]:
    """Return the shown cases that have the solution's value, or else all of them, the most influential first."""
    with_same_value = [match.id for match in solution.cases if match.case[target] == solution.value]
    return with_same_value or [match.id for match in solution.cases]
