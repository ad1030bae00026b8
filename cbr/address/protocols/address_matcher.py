"""How the cycle reaches the address search."""

import copy
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from cbr.address import faults
from cbr.address.locate.locator import Locator
from cbr.address.locate.own_points import OwnPoints, may_be_tied, placed_candidates, untied
from cbr.address.match import statuses
from cbr.address.match.candidates import Search
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.stages import Judge, judged_search
from cbr.address.output.answers import AddressAnswer, result_columns
from cbr.cycle.acceptance import Verdict
from cbr.cycle.protocols.line_matcher import LineAnswer, Points
from cbr.earth import Point
from cbr.store.decisions import Case


@dataclass(frozen=True)
class AddressMatcher:
    """The `LineMatcher` of addresses.

    Attributes:
        by_building: accept a building whose unit is in doubt.
        own_points: what is known of the file's own coordinates, if it has any.
        empty_finder: in a base with no list, a search that finds nothing. The few addresses that a reviewer has added
            say nothing of any other text, so only their own get `finder`.
    """

    finder: CandidateFinder
    locator: Locator
    shown: Callable[[Case], dict[str, Any]]
    by_building: bool
    own_points: OwnPoints | None
    empty_finder: CandidateFinder | None

    def reading(self) -> AbstractContextManager[object]:
        return self.finder.index.lookups.held()

    def search(self, text: str, judge: Judge) -> tuple[Search, Verdict]:
        search, verdict = judged_search(self.finder, text, judge)
        if self.empty_finder and statuses.status_of(search, verdict) != statuses.EXACT:
            return judged_search(self.empty_finder, text, judge)
        return search, verdict

    def answer(self, search: Search, verdict: Verdict) -> AddressAnswer:
        finder = self.empty_finder if self.empty_finder and not search.candidates else self.finder
        return AddressAnswer(search, verdict, finder, self.by_building, self.shown)

    def complete(self, answers: Sequence[AddressAnswer]) -> None:
        self.locator.locate(answers)

    def beside_points(self, answers: Sequence[AddressAnswer], points: Points, judge: Judge) -> list[LineAnswer]:
        if self.own_points is None:
            return list(answers)
        # Rows with one text share an answer, and each may have another point.
        points_by_row = {row: point for row, point in enumerate(points) if point}
        answers_by_row = {row: copy.copy(answers[row]) for row in points_by_row}
        answers_by_row |= self._untied(answers_by_row, points_by_row, self.own_points, judge)
        for row, answer in answers_by_row.items():
            if answer.location:
                answer.distance = points_by_row[row].metres_to(answer.location.point)
        self._hold_back_far_repairs(answers_by_row, points_by_row, self.own_points)
        return [answers_by_row.get(row, answer) for row, answer in enumerate(answers)]

    def result_columns(self, keep: Sequence[str]) -> dict[str, type]:
        return result_columns(keep)

    def _untied(
        self, answers: dict[int, AddressAnswer], points: dict[int, Point], own_points: OwnPoints, judge: Judge
    ) -> dict[int, AddressAnswer]:
        """Return a new answer for each row whose point settles a tie."""
        tied = {row: answer for row, answer in answers.items() if may_be_tied(answer)}
        settled = {}
        for row, placed in zip(tied, placed_candidates(list(tied.values()), self.locator), strict=True):
            search = untied(tied[row].search, placed, points[row], own_points, self.finder)
            answer = self.answer(search, judge(search)) if search else None
            if answer and answer.accepted:
                answer.key = tied[row].key
                answer.status = statuses.CORRECTED
                answer.is_chosen_by_point = True
                settled[row] = answer
        self.complete(list(settled.values()))
        return settled

    def _hold_back_far_repairs(
        self, answers: dict[int, AddressAnswer], points: dict[int, Point], own_points: OwnPoints
    ) -> None:
        far = {}
        for row, answer in answers.items():
            # A unit that the list cannot confirm leaves the building as it was typed.
            has_repair = answer.found & ~(faults.FORMATTING | faults.UNIT_UNVERIFIED)
            is_repaired = answer.accepted and has_repair and not answer.is_decided
            if is_repaired and own_points.contradicts(points[row], answer.location):
                far[row] = answer
        for row, placed in zip(far, placed_candidates(list(far.values()), self.locator), strict=True):
            agreeing = [rival.address for rival, location in placed if own_points.agrees(points[row], location)]
            far[row].hold_back_as_far([address for address in agreeing if address])
