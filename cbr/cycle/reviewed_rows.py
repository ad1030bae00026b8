"""Reading the `cbr_decision` of each reviewed row: what it means, or what is wrong with it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from cbr.advice import composed
from cbr.cycle.answer import Answer
from cbr.cycle.domain import Domain
from cbr.cycle.edited_inputs import could_be_suggested, is_edited, listed_answers
from cbr.cycle.find_again import find_copies
from cbr.cycle.result_columns import CHOSEN, INPUT_CHECK, shown_id
from cbr.cycle.reviewed_ids import DECIDE_ANEW, IdResolver, as_number, require_same_meaning
from cbr.errors import InputError
from cbr.retrieval.matches import shown
from cbr.schema import KEY, Queries, Schema
from cbr.schema.headers import DECISION
from cbr.store.cases import frame_of
from cbr.store.decisions import Case, Decision, Rule

OK = "ok"
NONE = "none"
NEW = "new"
RULE = "rule"
# Marks a decision whose case could not be found when its file was corrected again.
LOST = "decide again, was: "


@dataclass(frozen=True)
class Reviewed:
    """One row with a decision: its query's key, its `cbr_` cells, and what it means or else what is wrong with it."""

    key: str
    cells: Case
    decision: Decision | None = None
    problem: str = ""


def is_in_force(domain: Domain, key: str, decision: Decision) -> bool:
    """Say whether the base holds this decision already."""
    stored = domain.memory.in_force.get(key)
    return stored is not None and stored.case_id == decision.case_id and not decision.new_case


class RowReader:
    """Reads the decisions of some rows.

    Args:
        queries: each row's input.
        rows: each row's `cbr_` cells.
        has_old_ids: whether the rows name no edition, and may be older than the last one.
        displaced: gives the checksums of the file's inputs that stand beside another's results.
    """

    def __init__(
        self,
        domain: Domain,
        queries: Queries,
        rows: Sequence[Case],
        *,
        has_old_ids: bool = False,
        displaced: Callable[[], set[str]] = set,
    ) -> None:
        self._domain = domain
        self._queries = queries
        self._rows = rows
        self._has_old_ids = has_old_ids
        self._displaced = displaced
        named = [(row, case_id) for row in rows for case_id in (row[DECISION], shown_id(row)) if case_id]
        self._ids = IdResolver(domain, named)
        self._copies = [_exported_copy(row) for row in rows]
        self._copied_ids = self._find_copied_cases()
        self._unseen = self._find_unseen_answers()

    def read(self) -> list[Reviewed]:
        """Return what each row means."""
        reviewed = []
        keys = self._domain.query_reader.keys(self._queries)
        for position, (query, key, row) in enumerate(zip(self._queries.rows(), keys, self._rows, strict=True)):
            try:
                reviewed.append(Reviewed(key, row, self._checked_decision(position, query, key)))
            except InputError as error:
                reviewed.append(Reviewed(key, row, problem=composed(lambda text: text.rstrip("."), error)))
        return self._refuse_unfounded_oks(reviewed)

    def _checked_decision(self, position: int, query: Case, key: str) -> Decision:
        if not key:
            return _exported_rule(self._copies[position])
        self._require_answered_input(self._rows[position], key)
        decision = self._decision(position, query)
        if is_in_force(self._domain, key, decision):
            return decision
        unseen = self._unseen.get(position)
        if unseen and unseen.id != decision.case_id:
            raise InputError(f"a newer edition has {unseen.label or unseen.id} for it. {DECIDE_ANEW}")
        is_typed_id = as_number(self._rows[position][DECISION]) == as_number(decision.case_id or "")
        if self._has_old_ids and decision.case_id and is_typed_id:
            require_same_meaning(self._domain.view, decision.case_id)
        return decision

    def _require_answered_input(self, row: Case, key: str) -> None:
        """Refuse `ok` beside an edited input, and any decision where inputs and results were sorted apart."""
        if not is_edited(row, key):
            return
        if row[INPUT_CHECK] in self._displaced():
            raise InputError(
                "its results belong to another row's input, as when only some columns are sorted. "
                "Undo the sort, or correct the file again"
            )
        if self._word(row) == OK:
            raise InputError(
                "'ok' is about the input that was answered, and this one was edited or is read from other columns. "
                f"{DECIDE_ANEW}"
            )

    def _decision(self, position: int, query: Case) -> Decision:
        row = self._rows[position]
        copy = self._copies[position]
        cell = row[DECISION]
        if position in self._copied_ids:
            return Decision(query, self._copied_ids[position])
        if KEY in copy and cell == NEW:
            return Decision(query, new_case=_as_new_case(self._domain.view.schema, copy))
        if cell.startswith(LOST):
            raise InputError(f"it awaits a new decision, as the old one ({cell.removeprefix(LOST)}) no longer fits")
        if special := self._domain.review_hints.own_decision(query, cell, row):
            return special
        if KEY in copy:
            raise InputError(f"this base lacks the case that had the id {cell!r}")
        word = self._word(row)
        if word == NONE:
            return Decision(query, None)
        if word == NEW and self._domain.review_hints.can_add:
            return self._addition(query)
        if word == OK:
            return Decision(query, self._confirmed_id(row))
        return Decision(query, self._ids.case_id(row, cell))

    def _word(self, row: Case) -> str:
        """Return a row's decision in lower case, or nothing where it is an id. A case may have the id `ok`."""
        cell = row[DECISION]
        return "" if self._ids.is_id(cell) else cell.lower()

    def _addition(self, query: Case) -> Decision:
        """Return what `new` means: the case that an earlier decision or the list has for the query, or a new one."""
        earlier = self._domain.memory.earlier(query)
        if earlier and earlier.case_id:
            return Decision(query, earlier.case_id)
        if listed_id := self._domain.review_hints.listed_as(query):
            return Decision(query, listed_id)
        return Decision(query, new_case=self._domain.new_case(query))

    def _confirmed_id(self, row: Case) -> str:
        """Return today's id of the case that `ok` means."""
        suggested_id = shown_id(row)
        if not suggested_id:
            raise InputError("'ok' needs a candidate, and this row has none")
        case_id = self._ids.case_id(row, suggested_id)
        self._domain.review_hints.require_ok(row, self._ids.case(case_id))
        return case_id

    def _refuse_unfounded_oks(self, reviewed: list[Reviewed]) -> list[Reviewed]:
        """Refuse each `ok` with no checksum beside it whose case could not have been suggested for its input."""
        confirmed: dict[int, str] = {}
        for position, row in enumerate(reviewed):
            is_unchecked = self._word(row.cells) == OK and shown_id(row.cells) and not row.cells.get(INPUT_CHECK)
            if is_unchecked and row.decision and row.decision.case_id:
                confirmed[position] = row.decision.case_id
        queries = self._queries.take(list(confirmed))
        verdicts = could_be_suggested(self._domain, queries, list(confirmed.values()))
        problem = (
            "'ok' names a case that is no answer to this input, which may have been edited or sorted apart. "
            f"{DECIDE_ANEW}"
        )
        for position, is_founded in zip(confirmed, verdicts, strict=True):
            if not is_founded:
                reviewed[position] = replace(reviewed[position], decision=None, problem=problem)
        return reviewed

    def _find_copied_cases(self) -> dict[int, str]:
        """Return the id that this base has for each exported copy of a case, by the row's position."""
        copies = {position: copy for position, copy in enumerate(self._copies) if KEY in copy}
        ids = find_copies(self._domain, list(copies.values()))
        return {position: case_id for position, case_id in zip(copies, ids, strict=True) if case_id}

    def _find_unseen_answers(self) -> Mapping[int, Answer]:
        """Return each row's accepted answer, where its case came after the row's edition, by the row's position."""
        outdated = [
            position for position, row in enumerate(self._rows) if self._ids.is_outdated(row) and CHOSEN not in row
        ]
        answers = listed_answers(self._domain, self._queries.take(outdated))
        return {
            position: answer
            for position, answer in zip(outdated, answers, strict=True)
            if answer.accepted and answer.id and self._ids.is_newer(self._rows[position], answer.id)
        }


def _exported_copy(row: Case) -> Case:
    """Return an exported row's copy of what it names, unless its decision has been changed since."""
    try:
        copy = json.loads(row.get(CHOSEN) or "{}")
    except (ValueError, RecursionError):
        return {}
    if isinstance(copy, dict) and as_number(str(copy.get(DECISION))) == as_number(row[DECISION]):
        return copy
    return {}


def _exported_rule(copy: Case) -> Decision:
    """Return the rule that a row with no input holds. An export writes such rows."""
    if not all(name in copy for name in Rule._fields):
        raise InputError("it has a decision but no input")
    rule = Rule(*(str(copy[name]) for name in Rule._fields))
    return Decision({}, rules=(rule,))


def _as_new_case(schema: Schema, copy: Case) -> Case:
    try:
        stored = frame_of(schema, [copy]).drop(KEY).row(0, named=True)
        return shown(schema, stored)
    except ValueError:
        raise InputError(f"its {CHOSEN} does not fit this base's schema") from None
