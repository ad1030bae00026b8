"""The predicted classes or numbers of a batch, as `solve` returns them and as the columns of its results file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from cbr.cycle.answer import Alternative
from cbr.cycle.answer_batch import Answers, Explanation, joined_texts
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.solution import Comparable, Solution
from cbr.cycle.verdicts import Verdicts
from cbr.records.decided_case import decided_match
from cbr.records.reasoner import with_status
from cbr.retrieval import Match
from cbr.schema import Queries, cell_text
from cbr.statuses import STATUS_NAMES
from cbr.store.decisions import Decision

if TYPE_CHECKING:
    from cbr.records.domain import Solving

_CASES_NOTED = 3
_NO_SOLUTION = Solution(None, 0.0, [], [])


class SolutionAnswers(Answers):
    """Each query's solution, which is that of its decided case if it has one."""

    domain: "Solving"

    def __init__(self, domain: "Solving", queries: Queries, verdicts: Verdicts, options: QueryOptions) -> None:
        super().__init__(domain, queries, verdicts, options)
        self._unjudged: list[Solution] = list(verdicts.candidates.details)

    def remember(self, query: int, decision: Decision, row: int) -> None:
        """Apply a decision, unless the filters bar its case or that case has no solution."""
        if row < 0:
            super().remember(query, decision, row)
            self._unjudged[query] = Solution(None, 0.0, [], [])
            return
        match = decided_match(self.domain.reasoner, self.queries.take([query]), row, decision.name, self.options)
        if match is None or match.case[self.domain.target] is None:
            return
        super().remember(query, decision, row)
        self._unjudged[query] = replace(self._solution_of(match), others=self._unjudged[query].others)

    @cached_property
    def solutions(self) -> list[Solution]:
        """Each query's solution, with its status."""
        solutions = []
        for query, solution in enumerate(self._unjudged):
            others = {target: with_status(other, self.verdicts.accept) for target, other in solution.others.items()}
            status = STATUS_NAMES[self.status[query]]
            solutions.append(replace(solution, status=status, decided_by=self.decided_by.get(query), others=others))
        return solutions

    def explanations(self) -> Iterator[Explanation]:
        """Give the solution as the value, the votes as alternatives, and the cases behind it."""
        return map(self._explanation, self.solutions)

    def overview(self) -> pl.DataFrame:
        """Label each answer with its solution."""
        values = [self._rounded(solution.value) for solution in self.solutions]
        labels = [None if value is None else self._label(value) for value in values]
        columns = _solution_columns(self.solutions, is_number=self.domain.view.schema.predicts_number)
        return self.frame.with_columns(label=pl.Series(labels, dtype=pl.String), solution=columns["cbr_solution"])

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        """Return the columns of `cbr solve`. Those of a further target end in its name."""
        schema = self.domain.view.schema
        columns = _solution_columns(self.solutions, is_number=schema.predicts_number)
        for target in schema.other_targets:
            further = [solution.others.get(target, _NO_SOLUTION) for solution in self.solutions]
            is_number = schema.fields[target].type == "number"
            for name, column in _solution_columns(further, is_number=is_number).items():
                columns[f"{name}_{target}"] = column

        case_ids = [[match.id for match in solution.cases] for solution in self.solutions]
        columns["cbr_cases"] = joined_texts(case_ids, ";")
        columns["cbr_decided_by"] = self.frame["decided_by"]
        columns["cbr_message"] = joined_texts([solution.notes for solution in self.solutions], " ")
        return pl.DataFrame(columns)

    def _solution_of(self, match: Match) -> Solution:
        """Return a decided case's own value as a sure solution."""
        value = match.case[self.domain.target]
        if not self.domain.view.schema.predicts_number:
            return Solution(value, 1.0, [match], [1.0], votes={value: 1.0})
        unadjusted = Comparable(match.id, value, {}, value, 1.0)
        return Solution(value, 1.0, [match], [1.0], low=value, high=value, grid=[unadjusted])

    def _explanation(self, solution: Solution) -> Explanation:
        if solution.value is None:
            return {"message": " ".join(solution.notes) or None}
        shares = solution.votes or {self._rounded(solution.value): solution.confidence}
        alternatives = [
            Alternative(str(cell_text(value)), self._label(value), share) for value, share in shares.items()
        ]
        return {
            "value": solution.value,
            "adapted": True,
            "label": alternatives[0].label,
            "matches": solution.cases,
            "alternatives": alternatives,
            "notes": [self._note_on(match) for match in solution.cases[:_CASES_NOTED]],
            "message": " ".join(solution.notes) or None,
        }

    def _note_on(self, match: Match) -> str:
        """Return a case behind a solution in one line, such as `case 7, 950: rooms: 2, area: 50`."""
        value = cell_text(match.case[self.domain.target])
        return f"case {match.id}, {value}: {self.domain.label(match.case)}"

    def _label(self, value: object) -> str:
        return f"{self.domain.target}: {cell_text(value)}"

    def _rounded(self, value: object) -> object:
        """Return a number with as many decimals as the cases' own have, and a class as it is."""
        if not isinstance(value, float):
            return value
        return round(value, self.domain.view.decimals(self.domain.target))


def _solution_columns(solutions: Sequence[Solution], *, is_number: bool) -> dict[str, pl.Series]:
    """Return the status, the value and the confidence, and for numbers the interval."""
    if is_number:
        values = pl.Series([solution.value for solution in solutions], dtype=pl.Float64)
    else:
        values = pl.Series([cell_text(solution.value) for solution in solutions], dtype=pl.String)
    columns = {
        "cbr_status": pl.Series([solution.status for solution in solutions], dtype=pl.String),
        "cbr_solution": values,
        "cbr_confidence": pl.Series([round(solution.confidence, 4) for solution in solutions], dtype=pl.Float64),
    }
    if is_number:
        columns["cbr_low"] = pl.Series([solution.low for solution in solutions], dtype=pl.Float64)
        columns["cbr_high"] = pl.Series([solution.high for solution in solutions], dtype=pl.Float64)
    return columns
