"""Which streets a text could mean, whatever its house number."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from cbr.address import faults
from cbr.address.fields import ID
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.buildings import Building, ListedAddress
from cbr.address.index.streets import Street
from cbr.address.match.candidates import Candidate, Effort
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.cleaning import DOOR
from cbr.address.parse.masking import MaskedText
from cbr.address.parse.vocabulary import STATES
from cbr.store.lookups import Lookups

# The one house number of every street in a `StreetIndex`.
ANY_NUMBER = "1"
_DOOR_FAULTS = faults.of_field("number", "unit")
_RIVAL_FAULTS = faults.OUTDONE | faults.STREET_RIVALLED
_PLACE_FAULTS = faults.of_field("city", "state", "zip")
_STATE = f"(?:{'|'.join(STATES)})"
# A city of one word, or of two, and a state at the end of a text.
_CITY_ENDINGS = (rf"( [A-Z]+ (?:, )?{_STATE})$", rf"( [A-Z]+ [A-Z]+ (?:, )?{_STATE})$")
_FRACTION = r"(\d) +\d/\d\b"


class StreetIndex(AddressIndex):
    """An index in which every segment of a street has one building, at `ANY_NUMBER`."""

    def __init__(self, lookups: Lookups) -> None:
        super().__init__(lookups)
        self._stand_ins = lru_cache(maxsize=10_000)(_one_building_a_segment)

    def buildings_at(self, street: Street, door: str) -> Sequence[Building]:
        return self._stand_ins(street) if door == ANY_NUMBER else ()


class StreetCandidate(NamedTuple):
    """A segment that a text could mean. Candidates sort with the best first.

    Attributes:
        is_elsewhere: the typed place rules the segment out.
        is_vetoed: something else does.
        cost: the cost of the repairs.
        segment, street: their keys.
        habits: the part of the cost which any text would have.
        place_cost: the part of it which is about the city, state and ZIP.
        is_repaired: the street differs from the typed one in more than formatting.
        place, zip: the typed city and state, and the typed ZIP.
    """

    is_vetoed: bool
    is_elsewhere: bool
    cost: float
    segment: str
    street: str
    habits: float
    place_cost: float
    is_repaired: bool
    place: str
    zip: str

    @property
    def is_as_typed(self) -> bool:
        """Whether nothing speaks against it that would not against any other."""
        return not self.is_vetoed and not self.is_elsewhere and self.cost == self.habits


_COLUMNS = {"query": pl.UInt32, "door": str, **StreetCandidate.__annotations__}


class StreetSearch:
    """Finds the streets that texts could mean, with a finder on a `StreetIndex`."""

    def __init__(self, finder: CandidateFinder) -> None:
        self._finder = finder
        self._vocabulary = finder.vocabulary
        self._candidates = lru_cache(maxsize=20_000)(self._find)

    def candidates(self, texts: Iterable[str], *, numbered: bool = False, paired: bool = False) -> pl.DataFrame:
        """Return a row for each `StreetCandidate` of each text, with the text's position as its `query`.

        Args:
            numbered: each text has a house number, which is passed over and returned as `door`.
            paired: each text is half of a corner. A street with just the typed name may then give way to one with
                another type or directional, though never to one of which the name would be a slip.
        """
        rows = []
        for query, text in enumerate(texts):
            with_number = re.sub(_FRACTION, r"\1", text, count=1) if numbered else f"{ANY_NUMBER} {text}"
            typed = self._finder.mask(with_number)
            any_door = typed._replace(door=ANY_NUMBER, unit="#1")
            with self._finder.index.lookups.held():
                rows += [(query, typed.door, *candidate) for candidate in self._candidates(any_door, paired)]
        return pl.DataFrame(rows, _COLUMNS, orient="row")

    def _find(self, typed: MaskedText, paired: bool) -> list[StreetCandidate]:
        """Return each segment once, the best first. The search widens until one fits as typed."""
        candidates = self._search(typed, Effort.ALL_STREETS, paired)
        if not any(candidate.is_as_typed for candidate in candidates):
            candidates = self._search(typed, Effort.THOROUGH, paired)
        if not any(candidate.is_as_typed for candidate in candidates) and not self._vocabulary.towns.names:
            # With no town to know it by, a city after a name with no type is found by trying.
            for ending in _CITY_ENDINGS:
                with_comma = re.sub(ending, r" ,\1", typed.masked)
                candidates += self._search(typed._replace(masked=with_comma), Effort.THOROUGH, paired)
        by_segment: dict[str, StreetCandidate] = {}
        for candidate in sorted(candidates):
            by_segment.setdefault(candidate.segment, candidate)
        return list(by_segment.values())

    def _search(self, typed: MaskedText, effort: Effort, paired: bool) -> list[StreetCandidate]:
        candidates = self._finder.find("", effort, typed).candidates
        return [
            self._judged(candidate, typed.zip, paired)
            for candidate in candidates
            if candidate.address and candidate.reading.context.door == DOOR
        ]

    def _judged(self, candidate: Candidate, typed_zip: str, paired: bool) -> StreetCandidate:
        ignored = _DOOR_FAULTS
        vetoes = faults.VETOES & ~_PLACE_FAULTS
        if paired:
            ignored |= _RIVAL_FAULTS
            vetoes |= faults.NAME_LISTED
        counted = candidate.faults & ~ignored
        costs = self._finder.costs
        city, state = candidate.reading.context.place
        return StreetCandidate(
            is_vetoed=bool(counted & vetoes),
            is_elsewhere=self._is_elsewhere(candidate, typed_zip),
            cost=costs[counted],
            segment=candidate.segment.key,
            street=candidate.segment.street.key,
            habits=costs[counted & faults.HABITS],
            place_cost=costs[counted & _PLACE_FAULTS],
            is_repaired=bool(counted & ~faults.FORMATTING & ~_PLACE_FAULTS),
            place=" ".join((*city, state)).strip(),
            zip=typed_zip,
        )

    def _is_elsewhere(self, candidate: Candidate, typed_zip: str) -> bool:
        """Say whether the typed city, state or ZIP rules a candidate out."""
        city = candidate.reading.context.place.city
        listed = candidate.segment.place
        if candidate.faults & faults.VETOES & _PLACE_FAULTS:
            return True
        # Only a city that agrees outweighs another ZIP.
        if candidate.faults & faults.ZIP_WRONG and not (city and listed.town):
            return True
        towns = self._vocabulary.towns.names
        zip_agrees = bool(typed_zip) and typed_zip == listed.zip
        if not city or listed.town or zip_agrees or not towns:
            return False
        # Where a street names no town, a typed one counts against it if it is unknown, or if the ZIP is no town's.
        is_unknown_city = not self._finder.reader.towns_meant(city, True)
        is_outside_towns = bool(listed.zip) and not any(self._vocabulary.has_zip_in(town, listed.zip) for town in towns)
        return is_unknown_city or is_outside_towns


def without_queries_of(table: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of a table whose `query` the other table lacks."""
    return table.filter(~pl.col("query").is_in(other["query"].implode()))


def _one_building_a_segment(street: Street) -> list[Building]:
    buildings = []
    for segment in street.segments:
        stand_in = ListedAddress([ID], json.dumps([segment.key]))
        buildings.append(Building(segment, ANY_NUMBER, [stand_in]))
    return buildings
