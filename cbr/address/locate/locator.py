"""Giving answers their places: by the list's own points, and else by street centrelines."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cbr.address import faults
from cbr.address.locate.points import neighbours_of
from cbr.address.match import statuses
from cbr.address.match.candidates import Candidate
from cbr.address.match.finder import CandidateFinder
from cbr.address.output.outcome import Case, Location, Outcome, Unlisted
from cbr.address.parse.corners import read_block

if TYPE_CHECKING:
    from cbr.address.locate.unlisted import UnlistedPlaces

# The chance that a street needs before a number that it lacks is placed on it.
_SURE = 0.95
_MAY_BE_PLACED = ("corner", "block", "no_number", "not_address", "unknown_street", "unknown_city", "out_of_area")
_UNPLACED_CORNER = Unlisted("corner", None, {}, "This is a corner, but its streets are not both found.", False)


class Locator:
    """Finds places by the points of the list that `finder` searches, and by centrelines where the base `has_lines`.

    `load_unlisted` is called only when an answer needs more than the list's points, as that loads Polars.
    """

    def __init__(self, finder: CandidateFinder, load_unlisted: Callable[[], "UnlistedPlaces"], has_lines: bool) -> None:
        self._index = finder.index
        self._points = finder.vocabulary.points
        self._load_unlisted = load_unlisted
        self._has_lines = has_lines

    @cached_property
    def _unlisted(self) -> "UnlistedPlaces":
        return self._load_unlisted()

    @property
    def has_places(self) -> bool:
        """Whether any answer can be located."""
        return bool(self._points) or self._has_lines

    def locate(self, outcomes: Sequence[Outcome]) -> None:
        """Give each outcome whose place is sure its `location`, and find those that name a corner or a block."""
        if not self.has_places:
            return
        without_point = []
        for outcome in outcomes:
            if _is_at_listed_building(outcome):
                outcome.location = self._own_location(outcome.shown_case)
            elif outcome.candidate and _is_on_sure_street(outcome):
                outcome.location = self._between_neighbours(outcome.candidate)
            else:
                continue
            if not outcome.location:
                without_point.append(outcome)
        if self._has_lines and without_point:
            self._place_in_ranges(without_point)
        self._find_unlisted([outcome for outcome in outcomes if self._may_be_unlisted(outcome)])

    def locations_of(self, cases: Sequence[Case]) -> list[Location | None]:
        """Return the place of each case: its own point, or else by the centrelines."""
        locations = [self._own_location(case) for case in cases]
        if not self._has_lines or all(locations):
            return locations
        in_ranges = self._unlisted.in_ranges(cases, [case["number"] for case in cases])
        return [own or in_range for own, in_range in zip(locations, in_ranges, strict=True)]

    def _own_location(self, case: Case | None) -> Location | None:
        point = self._points.point_of(case) if self._points and case else None
        return Location(point, "point") if point else None

    def _between_neighbours(self, unlisted: Candidate) -> Location | None:
        neighbours = neighbours_of(self._index, unlisted.segment, unlisted.door)
        if neighbours is None:
            return None
        if self._has_lines:
            return self._unlisted.along_street(unlisted.segment.street.key, neighbours)
        return neighbours.location()

    def _place_in_ranges(self, outcomes: list[Outcome]) -> None:
        cases = [outcome.shown_case or {} for outcome in outcomes]
        numbers = []
        for outcome, case in zip(outcomes, cases, strict=True):
            is_unlisted_number = outcome.status == statuses.UNKNOWN_NUMBER
            numbers.append(outcome.candidate.door if is_unlisted_number and outcome.candidate else case["number"])
        for outcome, location in zip(outcomes, self._unlisted.in_ranges(cases, numbers), strict=True):
            outcome.location = location

    def _may_be_unlisted(self, outcome: Outcome) -> bool:
        if outcome.reason not in _MAY_BE_PLACED:
            return False
        return self._has_lines or read_block(outcome.search.text) is not None

    def _find_unlisted(self, outcomes: list[Outcome]) -> None:
        if not outcomes:
            return
        texts = [outcome.search.text for outcome in outcomes]
        has_door = [outcome.status == statuses.NO_MATCH or outcome.reason == "block" for outcome in outcomes]
        places = self._unlisted.find(texts, has_door)
        for position, outcome in enumerate(outcomes):
            if position in places:
                outcome.take_unlisted(*places[position])
            elif outcome.reason == "corner" and self._has_lines:
                outcome.take_unlisted(_UNPLACED_CORNER, None)


def _is_at_listed_building(outcome: Outcome) -> bool:
    """Say whether an answer's building is sure, even if its unit is not."""
    if outcome.status not in (statuses.AMBIGUOUS, statuses.UNKNOWN_UNIT):
        return outcome.accepted
    return statuses.status_of(outcome.search, outcome.verdict, by_building=True) in statuses.ACCEPTED


def _is_on_sure_street(outcome: Outcome) -> bool:
    """Say whether an unlisted number's street is sure, and its town too where several have that street."""
    candidate = outcome.candidate
    if outcome.status != statuses.UNKNOWN_NUMBER or not candidate or outcome.verdict.chances[0] < _SURE:
        return False
    if candidate.faults & (faults.VETOES | faults.ZIP_WRONG | faults.CITY_RELATED):
        return False
    typed_zip = outcome.search.typed.zip
    has_same_zip = bool(typed_zip) and typed_zip == candidate.segment.place.zip
    is_in_one_town = len(candidate.segment.street.blocks_by_town) == 1
    return bool(outcome.search.place().city) or has_same_zip or is_in_one_town
