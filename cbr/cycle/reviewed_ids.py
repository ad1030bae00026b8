"""From an id that a reviewer wrote to the case that she saw, which may have another id by now."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.memory import GONE
from cbr.cycle.result_columns import EDITION, names_a_case
from cbr.errors import InputError
from cbr.schema import KEY
from cbr.store.cases import frame_of
from cbr.store.decisions import Case, Decision
from cbr.store.replacing import Moves
from cbr.store.settings import FIRST_EDITION

_AS_NUMBER = r"^0*(\d+?)(?:\.0+)?$"
_AGAIN = "Correct the file again, and decide this row anew"


def as_number(key: str) -> str:
    """Return an id as a spreadsheet may have left it, with `00064` and `64.0` as `64`."""
    return re.sub(_AS_NUMBER, r"\1", key)


def _spelled(key: str, ids: Iterable[str]) -> str | None:
    same = [own for own in ids if as_number(own) == as_number(key)]
    return key if key in same else same[0] if len(same) == 1 else None


class Choices:
    """Finds the cases that reviewed rows name.

    A results row carries the name of its edition, whose ids the base can translate, and the labels of the cases that it
    shows. A row with neither, as in a file of decisions alone, names today's ids.
    """

    def __init__(self, domain: Domain, rows: Sequence[tuple[Case, str]]) -> None:
        """Take each row with the id that it names. They are looked up together, which is far quicker."""
        self._domain, self._view = domain, domain.view
        shown = [pair for row, _ in rows for pair in domain.shown_cases(row).items()]
        self._now = self._view.snapshot.find([*(key for _, key in rows), *(key for key, _ in shown)])
        labels = domain.marks(frame_of(self._view.schema, self._now.values())) if shown else []
        fitting = set(zip(self._now, labels, strict=False))
        odd = sorted({label for key, label in shown if (key, label) not in fitting})
        self._fitting, self._ids = fitting, dict(zip(odd, domain.ids_of_labels(odd), strict=True)) if odd else {}
        self._has_moved = any(
            not _spelled(key, self._ids[label]) for key, label in shown if (key, label) not in fitting
        )

    def is_id(self, text: str) -> bool:
        """Say whether a text is exactly the id of a case."""
        return text in self._now

    def case(self, case_id: str) -> Case:
        """Return the case that has this id today."""
        return self._now.get(case_id) or self._view.snapshot.find([case_id])[case_id]

    def is_outdated(self, row: Case) -> bool:
        """Say whether a row was written for another edition."""
        return row[EDITION] != self._view.edition if row.get(EDITION) else self._has_moved

    def is_newer(self, row: Case, key: str) -> bool:
        """Say whether a case came with a later edition than the row's."""
        past = self._view.past_editions
        for moves in reversed(self._steps(row.get(EDITION) or past and past[0].name or None) or []):
            if key in moves.added:
                return True
            key = moves.earlier.get(key, key)
        return False

    def named_it_before(self, said: str, decision: Decision) -> bool:
        """Say whether an id stood for a decision's case in an earlier edition, and now stands for another."""
        key = decision.case_id
        is_same = key == said and decision.stale == GONE
        for moves in reversed(self._view.past_editions if key not in (None, said) else []):
            is_same |= (key := moves.earlier.get(str(key), key)) == said
        return is_same

    def case_id(self, row: Case, said: str) -> str:
        """Return today's id of the case that a row calls `said`, or raise `InputError`."""
        shown = self._domain.shown_cases(row)
        seen = _spelled(said, shown) or said
        label, steps = shown.get(seen), self._steps(row.get(EDITION))
        key = self._followed(seen, steps) if steps is not None else self._current(seen)
        if label is not None:
            # A label vouches for an id. Where only the label is left, it must fit one case alone.
            ids = [key] if (key, label) in self._fitting else self._ids.get(label) or self._same(seen, label)
            if key is not None and (key in ids or steps and not ids):
                return key
            if len(ids) == 1 and (key is not None or not steps):
                return str(ids[0])
            raise InputError(f"the case that was shown as {said!r}, {label}, is no longer in the list. {_AGAIN}")
        if steps is None and (EDITION in row or names_a_case(row)):
            key = self._without_edition(row, seen, key)
        if key is None and steps and any(_spelled(seen, moves.later) for moves in steps):
            raise InputError(f"the case that had the id {said!r} is no longer in the list. {_AGAIN}")
        if key is None:
            raise InputError(f"there is no case with the id {said!r}")
        return key

    def _same(self, key: str, label: str) -> list[str]:
        return self._domain.ids_of_labels([label])[0] if (key, label) in self._fitting else []

    def _without_edition(self, row: Case, said: str, key: str | None) -> str | None:
        """Vouch for an id of an edition that this base does not know, or that the row does not name."""
        past = self._view.past_editions
        if not row.get(EDITION) and past and past[0].name == FIRST_EDITION and not self._domain.shown_cases(row):
            return self._followed(said, past)
        if self.is_outdated(row) or any(said in moves.later or key in moves.later for moves in past):
            raise InputError(
                f"the file is from another edition, where the id {said!r} may have meant another case. {_AGAIN}"
            )
        return key

    def _steps(self, edition: str | None) -> list[Moves] | None:
        """Return the changes of ids from an edition up to today's, or None if the base does not know it."""
        if edition == self._view.edition:
            return []
        past = self._view.past_editions if edition else []
        start = max((at for at, own in enumerate(past) if own.name == edition), default=None)
        return None if start is None else past[start:]

    def _followed(self, key: str, steps: Sequence[Moves]) -> str | None:
        for moves in (step.later for step in steps):
            own = key if key in moves or self._current(key) == key else _spelled(key, moves) or key
            if (moved := moves.get(own, own)) is None:
                return None
            key = moved
        return self._current(key)

    def _current(self, key: str) -> str | None:
        is_listed = key in self._now or self._view.snapshot.find([key])
        return key if is_listed else self._by_number.get(as_number(key))

    @cached_property
    def _by_number(self) -> dict[str, str]:
        ids = self._view.snapshot.current().select(pl.col(KEY).str.replace(_AS_NUMBER, "$1").alias("number"), KEY)
        return dict(ids.filter(pl.col("number").is_unique()).iter_rows())
