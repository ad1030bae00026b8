"""What the search for one address has come to: its status, its case, and its place."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cbr.address import faults
from cbr.address.fields import ID
from cbr.address.index.buildings import Building, ListedAddress
from cbr.address.index.neighbours import neighbours
from cbr.address.match import statuses
from cbr.address.match.candidates import Candidate, Search
from cbr.address.match.finder import CandidateFinder
from cbr.address.output import reasons, rivals
from cbr.address.output.rivals import Rival
from cbr.address.parse.doors import door_value
from cbr.cycle.acceptance import Verdict
from cbr.cycle.memory import OUTRANKED
from cbr.earth import Point
from cbr.store.decisions import Decision

Case = Mapping[str, Any]
SEPARATOR = "; "
_EVEN_CHANCE = 0.5


class Location(NamedTuple):
    """An answer's point, how it was found, how many metres it may be off, and between which numbers it lies."""

    point: Point
    kind: str
    margin: float = 0
    between: str = ""


class Unlisted(NamedTuple):
    """A corner, a block, or a number on a street that only the centrelines have. `kind` says which.

    It has an `address` and `fields` only where its streets are sure.
    """

    kind: str
    address: str | None
    fields: Case
    message: str | None
    is_repaired: bool


class Outcome:
    """The engine's answer to one text, or the decision that replaces it.

    Attributes:
        reason: why it is not accepted.
        candidate: the candidate that explains it, if one does.
        case: the case whose id it gives.
        shown_case: the case that its fields come from. For a number that the list lacks, that is the nearest one.
        neighbours: the buildings nearest to such a number.
        unlisted: what the text names, if that is a place with no case.
        distance: the metres from the row's own coordinates to its place.
        is_chosen_by_point: whether those coordinates have settled a tie.
        at_own_point: other addresses that lie there.
    """

    def __init__(self, search: Search, verdict: Verdict, finder: CandidateFinder, by_building: bool) -> None:
        self.search = search
        self.verdict = verdict
        self.finder = finder
        self.by_building = by_building
        self.status = statuses.status_of(search, verdict, by_building=by_building)
        self.reason: str | None = None
        if self.status not in statuses.ACCEPTED:
            self.status, self.reason = reasons.with_reason(self.status, search, verdict, finder)

        self.candidate: Candidate | None = None
        self.case: Case | None = None
        self.shown_case: Case | None = None
        self.confidence = 0.0
        self.neighbours: list[Building] = []
        self.is_decided = False
        self.decided_by: str | None = None
        self.location: Location | None = None
        self.unlisted: Unlisted | None = None
        self.distance: float | None = None
        self.is_chosen_by_point = False
        self.at_own_point: list[ListedAddress] = []
        if self.status == statuses.UNKNOWN_NUMBER:
            self._take_nearest()
        elif verdict.best is not None and self.status != statuses.NOT_STREET and self.reason != reasons.OUT_OF_AREA:
            self._take_best(verdict.best)

    @property
    def accepted(self) -> bool:
        """Whether it needs no check by a person."""
        return self.status in statuses.ACCEPTED

    @property
    def found(self) -> int:
        """The faults of the candidate that explains it."""
        return self.candidate.faults if self.candidate else 0

    @property
    def is_overruled(self) -> bool:
        """Whether a decision on its text, in force or lapsed, stands in place of the engine's own answer."""
        return self.is_decided or self.reason in ("outranked", "lapsed")

    def hold_back_as_far(self, at_own_point: list[ListedAddress]) -> None:
        """Send a repaired answer to review, as the row's own coordinates lie elsewhere."""
        self.status = statuses.REVIEW
        self.reason = reasons.FAR_FROM_POINT
        self.confidence = min(self.confidence, _EVEN_CHANCE)
        self.location = None
        self.at_own_point = at_own_point

    def remember(self, decision: Decision, case: Case | None) -> None:
        """Put a decision in place of the engine's own answer. Its case is None for "none of these"."""
        if case is None:
            self.status = statuses.NO_MATCH
            self.reason = "decided_none"
        else:
            is_exact = self.status == statuses.EXACT and self.case is not None and self.case[ID] == case[ID]
            self.status = statuses.EXACT if is_exact else statuses.CORRECTED
            self.reason = None
        self.candidate = self._candidate_for(case[ID]) if case else None
        self.case = case
        self.shown_case = case
        self.confidence = 1.0 if case else 0.0
        self.is_decided = True
        self.decided_by = decision.name

    def reopen(self, decision: Decision) -> None:
        """Send an accepted answer to review, as the decision on its text has lapsed."""
        self.status = statuses.REVIEW
        self.reason = "outranked" if decision.stale == OUTRANKED else "lapsed"
        self.decided_by = decision.why_set_aside

    def take_unlisted(self, unlisted: Unlisted, location: Location | None) -> None:
        """Make it the answer of a text that names a place, and no case."""
        is_number = unlisted.kind == "range"
        self.status = statuses.UNKNOWN_NUMBER if is_number else statuses.NOT_STREET
        self.reason = "unknown_number" if is_number else unlisted.kind
        self.unlisted = unlisted
        self.location = location
        self.candidate = None
        self.case = None
        self.shown_case = None
        self.confidence = 0.0

    def rivals(self) -> list[Rival]:
        """Return the other addresses that the text could mean, the likeliest first."""
        if self.is_decided or not self.candidate:
            return []
        leaves_no_room = (
            self.confidence > 1 - rivals.RIVAL_OF_ACCEPTED and self.accepted and not self.found & faults.UNIT_OPEN
        )
        if leaves_no_room:
            return []
        shown = rivals.likely_rivals(self.search.candidates, self.verdict.chances, self.status, self.by_building)
        shown += [Rival(address, 0.0) for address in self.at_own_point]
        shown += [Rival(building.address, 0.0) for building in self.neighbours]
        return rivals.in_order_shown(shown, self.status, self.candidate.address)

    def _take_best(self, position: int) -> None:
        self._explain_by(self.search.candidates[position])
        self._take_case(position)
        self.shown_case = self.case

    def _explain_by(self, candidate: Candidate) -> None:
        self.candidate = candidate
        if candidate.street_rule or candidate.city_rule:
            used_rules = (candidate.street_rule, candidate.city_rule)
            self.decided_by = SEPARATOR.join(rule.name for rule in used_rules if rule)

    def _take_case(self, position: int) -> None:
        candidate = self.search.candidates[position]
        assert candidate.address is not None
        self.case = candidate.address.case()
        self.confidence = self.verdict.chances[position]
        if candidate.faults & faults.CITY_UNKNOWN and self.finder.file_doubts.outside:
            # Some of the file's towns lie outside the list, and a fitting door does not show that this one is inside.
            self.confidence = min(self.confidence, _EVEN_CHANCE)
        if candidate.faults & faults.UNIT_OPEN and not self.by_building:
            self.confidence *= rivals.share_of_unit(candidate)

    def _take_nearest(self) -> None:
        """Adapt a number that the list lacks from its nearest neighbour. A rival with that number is suggested."""
        candidate = self.search.candidates[0]
        self._explain_by(candidate)
        nearest = neighbours(self.finder.index, candidate.segment, door_value(candidate.door))
        self.neighbours = nearest[: rivals.NEIGHBOURS_SHOWN]
        self.shown_case = nearest[0].address.case()
        if self.verdict.best is not None:
            self._take_case(self.verdict.best)
        if self.confidence < rivals.RIVAL_OF_DOUBTED:
            self.case = self.shown_case
            self.confidence = 0.0

    def _candidate_for(self, case_id: str) -> Candidate | None:
        """Return the candidate that leads to just this case, if one does."""
        for candidate in self.search.candidates:
            if candidate.address and not candidate.faults & faults.UNIT_OPEN and candidate.address.id == case_id:
                return candidate
        return None
