"""From a typed address to its candidates: from readings to streets, to buildings, to units."""

import copy
import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.neighbours import segment_with_nearest
from cbr.address.index.towns import town_key
from cbr.address.match import doubts
from cbr.address.match.candidates import Candidate, Effort, Search, faults_of_none
from cbr.address.match.doors import DoorFinder, DoorMeant, address_in
from cbr.address.match.doubts import FileDoubts
from cbr.address.match.places import TypedPlace
from cbr.address.match.readings import Place, Reader, Reading
from cbr.address.match.rules import Rules
from cbr.address.match.streets import Meaning, StreetFinder
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.doors import BLOCK_RANGE, door_value
from cbr.address.parse.masking import MaskedText, mask
from cbr.store.decisions import Rule

_NO_FILE = FileDoubts()
# With no other fault of the number than these, a building has the very door that was typed.
_SAME_DOOR = faults.FORMATTING | faults.NUMBER_RANGE_END | faults.NUMBER_TAKES_UNIT
# 48A is another door than 48, unless 48 has a unit A. Likewise a last E is a unit only where one is listed.
_NEEDS_LISTED_UNIT = faults.NUMBER_HOLDS_UNIT | faults.NUMBER_JOINS_UNIT | faults.UNIT_LETTER
_UNLISTED_UNIT = faults.UNIT_UNVERIFIED | faults.UNIT_UNKNOWN
# A number that the list lacks is not weighed against a case that costs this much less: its chance is below 1 in 10,000.
_HOPELESS = 9.5
# A doubt may yet add to the cost of a candidate with one of these.
_MAY_COST_MORE = faults.VETOES | faults.OTHER_AFFIXES | faults.OTHER_CITY | faults.ZIP_WRONG | faults.STRAY_AFTER
_MAY_COST_MORE |= doubts.SIBLING
_cost_of = attrgetter("cost")


class _Sought(NamedTuple):
    """One reading of a text, with its own house number and unit put back, and its place looked up."""

    reading: Reading
    door: str
    doors_meant: list[DoorMeant]
    unit: str
    place: TypedPlace


class _Candidates:
    """A text's candidates so far, and the cost from which another would have no chance beside them."""

    __slots__ = ("all", "hopeless_cost")

    def __init__(self) -> None:
        self.all: list[Candidate] = []
        self.hopeless_cost = math.inf


class CandidateFinder:
    """Finds the listed addresses that a typed one could mean, each with its faults."""

    def __init__(self, index: AddressIndex) -> None:
        """Make the search of a list, with the default costs and no rules."""
        self.index = index
        self.vocabulary = index.vocabulary
        self.streets = StreetFinder(index)
        self.reader = Reader(index.vocabulary, index.vocabulary.towns)
        self.rules = Rules((), index, self.streets)
        self.costs = faults.DEFAULT_COSTS
        self.file_doubts = _NO_FILE
        self.without_rules = self
        self._doors = DoorFinder(index)
        self._typed_place = lru_cache(maxsize=20_000)(self._look_up_place)

    def having(
        self, costs: faults.Costs, rules: Iterable[tuple[Rule, str]] = (), file_doubts: FileDoubts = _NO_FILE
    ) -> "CandidateFinder":
        """Return the same search with these costs, these rules and their sources, and what a file has shown.

        What it has worked out for streets and doors is shared.
        """
        finder = copy.copy(self)
        finder.costs = costs
        finder.rules = Rules(rules, self.index, self.streets)
        finder.file_doubts = file_doubts
        finder.without_rules = self.having(costs, (), file_doubts) if finder.rules.all else finder
        aliases = finder.rules.town_aliases()
        if aliases:
            finder.reader = Reader(self.vocabulary, self.vocabulary.towns.with_aliases(aliases))
        finder._typed_place = lru_cache(maxsize=20_000)(finder._look_up_place)
        return finder

    def mask(self, text: str) -> MaskedText:
        """Set a text's house number, unit and ZIP aside."""
        return mask(text, self.vocabulary.zips)

    def find(self, text: str, effort: Effort = Effort.THOROUGH, typed: MaskedText | None = None) -> Search:
        """Return a text's candidates. A caller that has masked the text already gives that as `typed`."""
        search = Search(text, typed or self.mask(text), self.reader, effort)
        found = _Candidates()
        for reading in search.readings:
            self._add_candidates(found, search.typed, reading, effort)
        candidates = found.all

        doubts.add_own_doubts(candidates, search, self.vocabulary)
        if self.rules.all:
            doubts.add_rule_doubts(candidates, self.costs)
        self.price(candidates)
        if len(candidates) > 1:
            candidates = _cheapest_first(candidates)
            doubts.add_rival_doubts(candidates)
            self.price(candidates)

        search.candidates = candidates
        search.none_cost = self.costs[faults_of_none(candidates)]
        return search

    def _add_candidates(self, found: _Candidates, typed: MaskedText, reading: Reading, effort: Effort) -> None:
        """Add the candidates of one reading."""
        phrase, context = reading
        meanings = self.streets.meanings(phrase, effort is not Effort.QUICK)
        ruled_meanings = self.rules.meanings(phrase) if self.rules.are_about_streets else ()
        if not meanings and not ruled_meanings:
            return
        door = self.index.door_key(context.door.replace(DOOR, typed.door))
        unit = context.unit.replace(UNIT, typed.unit)
        place = self._typed_place(context.place, typed.zip, effort is Effort.THOROUGH)
        sought = _Sought(reading, door, self._doors.doors_meant(door), unit, place)

        for meaning, rule in ruled_meanings:
            for candidate in self._candidates_on_street(sought, meaning, math.inf):
                if candidate.segment.place.is_in(rule.town):
                    candidate.street_rule = rule
                    found.all.append(candidate)
        for meaning in meanings:
            for candidate in self._candidates_on_street(sought, meaning, found.hopeless_cost):
                found.all.append(candidate)
                if candidate.address and not candidate.faults & _MAY_COST_MORE:
                    found.hopeless_cost = min(found.hopeless_cost, self.costs[candidate.faults] + _HOPELESS)

    def _candidates_on_street(self, sought: _Sought, meaning: Meaning, hopeless_cost: float) -> list[Candidate]:
        """Return a candidate for each building that fits, and one for a number that the list lacks, unless hopeless."""
        reading, typed_door, doors_meant, typed_unit, place = sought
        street = meaning.street
        if BLOCK_RANGE in typed_door:
            doors_meant = self._doors.in_block_range(street, typed_door)
        street_faults = reading.context.faults | meaning.faults
        candidates = []
        least_place_cost = math.inf
        door_in_other_zip = ""
        lettered = self._doors.with_letter_of_unit(street, typed_door, typed_unit, place) if typed_unit else None
        for door, held_unit, door_fault in [*doors_meant, lettered] if lettered else doors_meant:
            drops_zero_that_counts = street.is_padded and typed_door.startswith("0") and not door.startswith("0")
            if drops_zero_that_counts or (held_unit and typed_unit):
                continue
            for building in self._doors.buildings(street, door, place):
                number_fault = door_fault
                if door_fault == faults.NUMBER_IN_RANGE and self._doors.is_alone_in_range(building, typed_door):
                    number_fault = faults.NUMBER_RANGE_END
                place_faults, city_rule = place.fit(building.segment.place)
                if not number_fault & ~_SAME_DOOR:
                    least_place_cost = min(least_place_cost, self.costs[place_faults])
                    if place_faults & ~faults.CITY_TYPO == faults.ZIP_WRONG:
                        door_in_other_zip = door

                unit = typed_unit or held_unit
                address, unit_faults = address_in(building, "" if door_fault == faults.NUMBER_TAKES_UNIT else unit)
                found = street_faults | number_fault | place_faults | unit_faults
                if found & _NEEDS_LISTED_UNIT and found & _UNLISTED_UNIT:
                    continue
                candidate = Candidate(reading, meaning, typed_door, unit, building.segment, found)
                candidate.building = building
                candidate.address = address
                candidate.city_rule = city_rule
                candidates.append(candidate)

        may_lack_number = least_place_cost > 0 and not street_faults & faults.UNIT_LETTER
        if may_lack_number and self.costs[street_faults | faults.NUMBER_ABSENT] < hopeless_cost:
            candidates += self._unlisted_number(sought, meaning, least_place_cost, door_in_other_zip)
        return candidates

    def _unlisted_number(
        self, sought: _Sought, meaning: Meaning, cost_to_beat: float, door_in_other_zip: str
    ) -> list[Candidate]:
        """The number may be one that the list lacks, unless the street has it in a place that fits as well."""
        place = sought.place
        segments = place.likely_segments(meaning.street)
        if not segments:
            segments = [segment_with_nearest(self.index, meaning.street, door_value(sought.door))]
        segment = segments[0]
        fit = place.fit(segment.place)
        for other_segment in segments[1:]:
            other_fit = place.fit(other_segment.place)
            if self.costs[other_fit.faults] < self.costs[fit.faults]:
                segment = other_segment
                fit = other_fit
        if self.costs[fit.faults] >= cost_to_beat:
            return []

        found = sought.reading.context.faults | meaning.faults | fit.faults | faults.NUMBER_ABSENT
        if sought.unit:
            found |= faults.UNIT_UNVERIFIED
        if door_in_other_zip and not segment.spans(door_in_other_zip):
            found |= faults.NUMBER_BEYOND
        candidate = Candidate(sought.reading, meaning, sought.door, sought.unit, segment, found)
        candidate.city_rule = fit.rule
        return [candidate]

    def _look_up_place(self, place: Place, zip_code: str, thorough: bool) -> TypedPlace:
        fault_by_town = self.reader.towns_meant(place.city, thorough)
        is_inside = town_key(place.city) in self.file_doubts.inside
        return TypedPlace(place, zip_code, fault_by_town, self.rules, self.vocabulary, is_inside_by_file=is_inside)

    def price(self, candidates: list[Candidate]) -> None:
        """Give each candidate the cost of its faults."""
        for candidate in candidates:
            candidate.cost = self.costs[candidate.faults]


def _cheapest_first(candidates: list[Candidate]) -> list[Candidate]:
    """Return the candidates by cost. Several readings may lead to one answer, which counts once."""
    by_answer: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=_cost_of):
        answer = candidate.address.stored if candidate.address else candidate.segment.street.key
        by_answer.setdefault(answer, candidate)
    distinct = list(by_answer.values())
    if all(one.cost != following.cost for one, following in pairwise(distinct)):
        return distinct
    return [candidate for _, equals in groupby(distinct, key=_cost_of) for candidate in _in_fixed_order(list(equals))]


def _in_fixed_order(equals: list[Candidate]) -> list[Candidate]:
    """Order candidates of equal cost: the unlisted numbers first, as nothing shows a listed one to be meant."""
    if len(equals) == 1:
        return equals
    unlisted = [candidate for candidate in equals if not candidate.address]
    unlisted.sort(key=lambda candidate: candidate.segment.street.text, reverse=True)
    listed_by_id = {candidate.address.id: candidate for candidate in equals if candidate.address}
    ids = sorted(listed_by_id, key=lambda case_id: (len(case_id), case_id))
    return unlisted + [listed_by_id[case_id] for case_id in ids]
