"""Holding answers against the coordinates that a typed file has of its own."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

from cbr.address import faults
from cbr.address.locate.locator import Locator
from cbr.address.match import statuses
from cbr.address.match.candidates import Candidate, Search
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.stages import narrowed
from cbr.address.output.outcome import Location, Outcome
from cbr.earth import Point

# Candidates whose costs differ by less than this leave each other a chance below 95%, and so are tied.
_TIED_COST = 3
_MOST_CANDIDATES = 20


class OwnPoints(NamedTuple):
    """A file's coordinates: their columns and system, and what its exact rows show of how good they are.

    A place within `near` metres of a row's point agrees with it, and one beyond `far` metres contradicts it.
    """

    lon_column: str
    lat_column: str
    crs: str | None
    near: float
    far: float

    def agrees(self, point: Point, location: Location | None) -> bool:
        """Say whether a row's point is where it would be if it meant this place."""
        return location is not None and point.metres_to(location.point) <= self.near + location.margin

    def contradicts(self, point: Point, location: Location | None) -> bool:
        """Say whether a row's point lies too far off to mean this place."""
        return location is not None and point.metres_to(location.point) > self.far + location.margin


class PlacedCandidate(NamedTuple):
    """A candidate, and its place if it has one."""

    candidate: Candidate
    location: Location | None


def placed_candidates(outcomes: Sequence[Outcome], locator: Locator) -> list[list[PlacedCandidate]]:
    """Return the likeliest listed candidates of each outcome, with their places."""
    listed = [
        [rival for rival in outcome.search.candidates[:_MOST_CANDIDATES] if rival.address] for outcome in outcomes
    ]
    cases = [rival.address.case() for rivals in listed for rival in rivals if rival.address]
    locations = iter(locator.locations_of(cases))
    return [[PlacedCandidate(rival, next(locations)) for rival in rivals] for rivals in listed]


def may_be_tied(outcome: Outcome) -> bool:
    """Say whether an answer could be in doubt only because several candidates fit."""
    is_open = outcome.status in (statuses.AMBIGUOUS, statuses.REVIEW) and not outcome.is_overruled
    return is_open and len(outcome.search.candidates) > 1 and not outcome.verdict.is_vetoed


def untied(
    search: Search, placed: Sequence[PlacedCandidate], point: Point, own_points: OwnPoints, finder: CandidateFinder
) -> Search | None:
    """Return a search without the candidates that a point contradicts, if it agrees with one of the tied ones."""
    tied_cost = search.candidates[0].cost + _TIED_COST
    agreeing = [rival for rival, location in placed if own_points.agrees(point, location) and rival.cost < tied_cost]
    contradicted = [rival for rival, location in placed if own_points.contradicts(point, location)]
    remaining = [rival for rival in search.candidates if rival not in contradicted]
    if not agreeing or not contradicted or remaining[0] not in agreeing or remaining[0].faults & faults.VETOES:
        return None
    return narrowed(finder, search, [copy.copy(rival) for rival in remaining])
