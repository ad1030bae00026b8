"""Records and Solving: what a plain table supplies to the cycle."""

import zlib

import numpy as np
import polars as pl

from cbr.cycle import recall
from cbr.cycle.answer import Alternative, Answer
from cbr.cycle.answers import USUAL_K
from cbr.cycle.domain import Domain
from cbr.cycle.find_again import find_again
from cbr.cycle.revise import DECISION, NONE, OK
from cbr.cycle.training import DECISIONS, Examples, Training
from cbr.cycle.view import View
from cbr.errors import CellError, InputError
from cbr.learning import Model
from cbr.learning.chances import Candidates
from cbr.records.agreement.fitting import fit_agreement
from cbr.records.answers import Matches, Solutions
from cbr.records.dedupe.duplicates import Duplicates
from cbr.records.match import labels
from cbr.records.reasoner import ACCEPT, NO_OPTIONS, QueryOptions
from cbr.records.solve import targets
from cbr.records.training import LabelTraining, TargetTraining
from cbr.retrieval.matches import shown
from cbr.schema import KEY, Queries, cell_text, typed_cases
from cbr.schema.spelling import read_number
from cbr.store.cases import frame_of
from cbr.store.decisions import Case, Decision


class Records(Domain):
    """Any table's cases, matched by the similarity of their fields."""

    answers_type: type = Matches
    accept = ACCEPT
    # Record matching is customarily scored at the cut that gives the best F1.
    evaluated_at = 0.5
    can_correct, can_prune = False, True

    def __init__(self, view: View, options: QueryOptions = NO_OPTIONS, method: str = "auto") -> None:
        super().__init__(view)
        self.options, self.method, self.accept = options, method, options.accept or ACCEPT
        self.cases, self.costs, self.correction = view.index.cases, view.reasoner.costs, view.model.calibration.best

    @classmethod
    def for_view(cls, view: View) -> Domain:
        """Return the domain that solves where the schema has a target, and else the one that matches."""
        return Solving(view) if view.schema.target else cls(view)

    def batch_candidates(self, queries: Queries, k: int | None = None) -> Candidates:
        """Return the exact top k."""
        return self.view.reasoner.candidates(queries, USUAL_K if k is None else k, self.options)[1]

    def marks(self, cases: pl.DataFrame) -> list[str]:
        """Return each case's fingerprint, as a results row shows no more of a case."""
        return [f"f{zlib.crc32(own.encode()):08x}" for own in self.identities(self.view.schema, cases)]

    def shown_cases(self, row: Case) -> dict[str, str]:
        """Return the fingerprint of the row's own case."""
        return {row["cbr_id"]: row["cbr_fingerprint"]} if row.get("cbr_id") and row.get("cbr_fingerprint") else {}

    def listed_as(self, query: Case) -> str | None:
        """Return the id of a case with just these values."""
        schema = self.view.schema
        return find_again(self, schema, frame_of(schema, [{**query, KEY: ""}]), self.view.snapshot.current()).get("")

    def first_model(self) -> Model:
        """Calibrate the confidence on damaged copies of the cases."""
        if self.view.schema.identifies:
            source = "the schema, with a confidence from how rare each agreement is"
            return Model(source=source, agreement=fit_agreement(self.view.index))
        return labels.calibrate_on_own_cases(self.view.index)

    def duplicates(self) -> Duplicates:
        """Return the groups of cases that are one entity."""
        return Duplicates(self)

    def training(self, examples: Examples, weights: str) -> Training:
        """Learn the fields' weights and the confidence."""
        return LabelTraining(self.view, examples)


class Solving(Records):
    """A table with a target, whose answers are solutions."""

    answers_type = Solutions
    can_add = False
    wording = {**Records.wording, "search": "Another solution"}

    def __init__(self, view: View, options: QueryOptions = NO_OPTIONS, method: str = "auto") -> None:
        super().__init__(view, options, method)
        self.target, self.costs, self.correction = str(view.schema.target), np.ones(1), None

    @property
    def matching(self) -> Domain:
        """The same base, answering with cases."""
        return Records(self.view)

    def batch_candidates(self, queries: Queries, k: int | None = None) -> Candidates:
        """Return each query's solution as its one candidate. The evidence is its share of the vote."""
        solutions = recall.solve(self, queries, self.method, k, self.options)
        query = np.flatnonzero([bool(solution.cases) for solution in solutions])
        rows = self.rows_of(ids := [solutions[at].cases[0].id for at in query])
        shares = np.array([solution.confidence for solution in solutions]).reshape(-1, 1)
        against, none = -np.log(np.maximum([shares, 1 - shares], 1e-300))
        row = np.array([rows[key] for key in ids], dtype=int)
        return Candidates(query=query, row=row, evidence=against[query], none=none, details=solutions)

    def first_model(self) -> Model:
        """Learn by leaving one case out."""
        targets.require_learnable(self.view.index)
        return targets.for_all_targets(targets.learn_from_target, self.view.index)

    def training(self, examples: Examples, weights: str) -> Training:
        """Learn from the target, unless there are labelled queries."""
        is_labelled = examples.source != DECISIONS
        return super().training(examples, weights) if is_labelled else TargetTraining(self.view, weights)

    def choices(self, query: Case, answer: Answer) -> list[Alternative]:
        """Return the solutions that got votes."""
        return answer.alternatives

    def search(self, text: str, k: int) -> list[Alternative]:
        """Take the text for a solution of the reviewer's own."""
        field, said = self.view.schema.fields[self.target], text.strip()
        if field.type == "number" and (number := read_number(said, field.decimal or ".")) is not None:
            said = str(cell_text(number)).replace(".", field.decimal or ".")
        return [Alternative(said, f"{self.target}: {said}")]

    @property
    def decision_words(self) -> list[str]:
        return ["ok"]

    def own_decision(self, query: Case, said: str, row: Case) -> Decision | None:
        """Read `cbr_decision` as a solution, unless the row comes from `cbr retrieve`. It is kept as a new case."""
        if "cbr_id" in row:
            return None
        schema = self.view.schema
        word = said.lower() if schema.predicts_number or said not in self.view.reasoner.classes else ""
        if word == NONE:
            return Decision(query, None)
        if word == OK and not (said := row.get("cbr_solution") or ""):
            raise InputError("'ok' needs a solution, and this row has none")
        case = shown(schema, query) | {self.target: said}
        try:
            stored = typed_cases(schema, [case])[0][self.target][0]
        except CellError as error:
            raise InputError(error.problem) from None
        if stored is None:
            raise InputError(f"{said!r} is no value for {self.target!r}")
        if (earlier := self.memory.earlier(query)) and earlier.case and earlier.case.get(self.target) == stored:
            return Decision(query, earlier.case_id)
        return Decision(query, new_case=case)

    def decision_cells(self, decision: Decision, said: str) -> Case:
        """Write the solution in place of its case's id."""
        return {DECISION: shown(self.view.schema, decision.case or {}).get(self.target, NONE)}
