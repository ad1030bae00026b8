"""Reviewing solutions: a decision names the right class or number, and becomes a new solved case."""

from typing import TYPE_CHECKING

from cbr.cycle.answer import Alternative, Answer
from cbr.cycle.revise import DECISION, NONE, OK
from cbr.errors import CellError, InputError
from cbr.records.match.match_review import MatchReview
from cbr.retrieval.matches import shown
from cbr.schema import cell_text, typed_cases
from cbr.schema.spelling import read_number
from cbr.store.decisions import Case, Decision

if TYPE_CHECKING:
    from cbr.records.domain import Solving


class SolutionReview(MatchReview):
    """The review of a table with a target."""

    domain: "Solving"
    can_add = False

    def choices(self, query: Case, answer: Answer) -> list[Alternative]:
        """Return the solutions that got votes."""
        return answer.alternatives

    def search(self, text: str, k: int) -> list[Alternative]:
        """Offer the text itself, as a solution of the reviewer's own. A number loses its thousands marks."""
        target = self.domain.target
        field = self.domain.view.schema.fields[target]
        solution = text.strip()
        if field.type == "number":
            decimal_mark = field.decimal or "."
            number = read_number(solution, decimal_mark)
            if number is not None:
                solution = str(cell_text(number)).replace(".", decimal_mark)
        return [Alternative(solution, f"{target}: {solution}")]

    @property
    def decision_words(self) -> list[str]:
        return [OK]

    def own_decision(self, query: Case, cell: str, row: Case) -> Decision | None:
        """Read `cbr_decision` as a solution, unless the row comes from `cbr retrieve`."""
        if "cbr_id" in row:
            return None
        word = None if self._is_a_class(cell) else cell.lower()
        if word == NONE:
            return Decision(query, None)
        if word != OK:
            return self._solved_case(query, cell)
        if not row.get("cbr_solution"):
            raise InputError("'ok' needs a solution, and this row has none")
        return self._solved_case(query, row["cbr_solution"])

    def decision_cells(self, decision: Decision, cell: str) -> Case:
        """Write the solution in place of its case's id."""
        case = shown(self.domain.view.schema, decision.case or {})
        return {DECISION: case.get(self.domain.target, NONE)}

    def _is_a_class(self, cell: str) -> bool:
        """Say whether a cell names a class, which it then means even if that class is called `ok` or `none`."""
        return not self.domain.view.schema.predicts_number and cell in self.domain.reasoner.classes

    def _solved_case(self, query: Case, solution: str) -> Decision:
        """Return the decision that adds a query with this solution, or names the case that an earlier one added."""
        schema = self.domain.view.schema
        target = self.domain.target
        case = shown(schema, query) | {target: solution}
        try:
            stored_cases, _ = typed_cases(schema, [case])
        except CellError as error:
            raise InputError(error.problem) from None
        stored_solution = stored_cases[target][0]
        if stored_solution is None:
            raise InputError(f"{solution!r} is no value for {target!r}")

        earlier = self.domain.memory.earlier(query)
        if earlier and earlier.case and earlier.case.get(target) == stored_solution:
            return Decision(query, earlier.case_id)
        return Decision(query, new_case=case)
