"""From an id that a reviewer wrote to the case that she saw, which may have another id by now."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import EDITION, names_a_case
from cbr.cycle.view import View
from cbr.errors import InputError
from cbr.schema import KEY
from cbr.store.cases import frame_of
from cbr.store.decisions import Case
from cbr.store.replacing import Moves
from cbr.store.settings import FIRST_EDITION

_AS_NUMBER = r"^0*(\d+?)(?:\.0+)?$"
DECIDE_ANEW = "Correct the file again, and decide this row anew"


def as_number(case_id: str) -> str:
    """Return an id as a spreadsheet may have left it, with `00064` and `64.0` as `64`."""
    return re.sub(_AS_NUMBER, r"\1", case_id)


def spelled_as(typed_id: str, ids: Iterable[str]) -> str | None:
    """Return the typed id as `ids` spell it: `00064` for `64`. Return None if none of them fits, or several do."""
    number = as_number(typed_id)
    fitting = [case_id for case_id in ids if as_number(case_id) == number]
    if typed_id in fitting:
        return typed_id
    return fitting[0] if len(fitting) == 1 else None


def require_same_meaning(view: View, case_id: str) -> None:
    """Refuse an id that named another case in an earlier edition. It is for files that may be as old as that."""
    if any(case_id in moves.later for moves in view.past_editions):
        raise InputError(
            f"the file may be older than the last edition, and {case_id!r} now names another case than it did. "
            f"If its ids are today's, add a column {EDITION} that holds {view.edition}"
        )


class IdResolver:
    """Finds the cases that reviewed rows name.

    A results row carries the name of its edition, whose ids the base can translate, and the labels of the cases that it
    shows. A row with neither, as in a file of decisions alone, names today's ids.
    """

    def __init__(self, domain: Domain, named: Sequence[tuple[Case, str]]) -> None:
        """Take each row with an id that it names. They are looked up together, which is far quicker."""
        self._domain = domain
        self._view = domain.view
        shown = [pair for row, _ in named for pair in domain.identity.shown_cases(row).items()]
        ids = [case_id for _, case_id in named] + [case_id for case_id, _ in shown]
        self._cases = self._view.cases.find(ids)
        # Today's id and label of each of those cases.
        self._labelled: set[tuple[str, str]] = set()
        if shown:
            labels = domain.identity.marks(frame_of(self._view.schema, self._cases.values()))
            self._labelled = set(zip(self._cases, labels, strict=True))
        misfits = [pair for pair in shown if pair not in self._labelled]
        self._ids_by_label = self._look_up({label for _, label in misfits})
        self._has_moved_ids = any(not spelled_as(case_id, self._ids_by_label[label]) for case_id, label in misfits)

    def is_id(self, text: str) -> bool:
        """Say whether a text is exactly the id of a case."""
        return text in self._cases

    def case(self, case_id: str) -> Case:
        """Return the case that has this id today."""
        return self._cases.get(case_id) or self._view.cases.find([case_id])[case_id]

    def is_outdated(self, row: Case) -> bool:
        """Say whether a row was written for another edition."""
        if row.get(EDITION):
            return row[EDITION] != self._view.edition
        return self._has_moved_ids

    def is_newer(self, row: Case, case_id: str) -> bool:
        """Say whether a case came with a later edition than the row's. A row that names none is of the oldest."""
        steps = self._steps_since(row[EDITION]) if row.get(EDITION) else self._steps_since_oldest()
        for moves in reversed(steps or []):
            if case_id in moves.added:
                return True
            case_id = moves.earlier.get(case_id, case_id)
        return False

    def case_id(self, row: Case, typed_id: str) -> str:
        """Return today's id of the case that a row calls `typed_id`, or raise `InputError`."""
        labels = self._domain.identity.shown_cases(row)
        old_id = spelled_as(typed_id, labels) or typed_id
        steps = self._steps_since(row.get(EDITION))
        case_id = self._followed(old_id, steps or [])
        if old_id in labels:
            label = labels[old_id]
            if vouched := self._vouched_by_label(label, old_id, case_id, is_translated=bool(steps)):
                return vouched
            raise InputError(
                f"the case that was shown as {typed_id!r}, {label}, is no longer in the list. {DECIDE_ANEW}"
            )
        is_results_row = EDITION in row or names_a_case(row)
        if steps is None and is_results_row:
            case_id = self._without_edition(row, old_id, case_id)
        if case_id is not None:
            return case_id
        if any(spelled_as(old_id, moves.later) for moves in steps or []):
            raise InputError(f"the case that had the id {typed_id!r} is no longer in the list. {DECIDE_ANEW}")
        raise InputError(f"there is no case with the id {typed_id!r}")

    def _vouched_by_label(self, label: str, old_id: str, case_id: str | None, *, is_translated: bool) -> str | None:
        """Return the id of the case that was shown with a label, or None. `case_id` is where its id leads today.

        A label vouches for an id. Where only the label is left, it must fit one case alone.
        """
        if (case_id, label) in self._labelled:
            return case_id
        if case_id is None and is_translated:
            return None
        if (old_id, label) in self._labelled and not self._ids_by_label.get(label):
            self._ids_by_label |= self._look_up([label])
        ids = self._ids_by_label.get(label, [])
        is_relabelled = is_translated and not ids
        if case_id in ids or is_relabelled:
            return case_id
        return ids[0] if len(ids) == 1 else None

    def _look_up(self, labels: Collection[str]) -> dict[str, list[str]]:
        """Return the ids of the cases that each label fits. This reads all the cases."""
        if not labels:
            return {}
        ordered = sorted(labels)
        return dict(zip(ordered, self._domain.identity.ids_of_labels(ordered), strict=True))

    def _without_edition(self, row: Case, old_id: str, case_id: str | None) -> str | None:
        """Vouch for an id of an edition that this base does not know, or that the row does not name."""
        past = self._view.past_editions
        # Results of format 1 named no edition.
        began_in_format_1 = bool(past) and past[0].name == FIRST_EDITION
        if began_in_format_1 and not row.get(EDITION) and not self._domain.identity.shown_cases(row):
            return self._followed(old_id, past)
        has_moved = any(old_id in moves.later or case_id in moves.later for moves in past)
        if has_moved or self.is_outdated(row):
            raise InputError(
                f"the file is from another edition, where the id {old_id!r} may have meant another case. {DECIDE_ANEW}"
            )
        return case_id

    def _steps_since(self, edition: str | None) -> list[Moves] | None:
        """Return the changes of ids from an edition up to today's, or None if the base does not know it."""
        if edition == self._view.edition:
            return []
        if not edition:
            return None
        past = self._view.past_editions
        starts = [position for position, moves in enumerate(past) if moves.name == edition]
        return past[starts[-1] :] if starts else None

    def _steps_since_oldest(self) -> list[Moves] | None:
        past = self._view.past_editions
        return self._steps_since(past[0].name) if past else None

    def _followed(self, case_id: str, steps: Sequence[Moves]) -> str | None:
        """Return the id that a case has after these changes of edition, or None if it is gone."""
        for moves in steps:
            if case_id not in moves.later and self._listed_id(case_id) != case_id:
                case_id = spelled_as(case_id, moves.later) or case_id
            next_id = moves.later.get(case_id, case_id)
            if next_id is None:
                return None
            case_id = next_id
        return self._listed_id(case_id)

    def _listed_id(self, case_id: str) -> str | None:
        """Return an id as today's list spells it, or None if no case has it."""
        if case_id in self._cases or self._view.cases.find([case_id]):
            return case_id
        return self._ids_by_number.get(as_number(case_id))

    @cached_property
    def _ids_by_number(self) -> dict[str, str]:
        number = pl.col(KEY).str.replace(_AS_NUMBER, "$1").alias("number")
        ids = self._view.snapshot.current().select(number, KEY)
        return dict(ids.filter(pl.col("number").is_unique()).iter_rows())
