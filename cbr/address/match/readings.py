"""The one reader of typed addresses: the plausible ways to give each word of a masked text a role.

A word belongs to the door, the street's phrase, the unit or the place, or else it is ignored, which is a fault.
The list chooses among the readings. With no list, `without_list.py` does.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.list_vocabulary import ListVocabulary
from cbr.address.index.towns import Towns
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.extras import (
    Extras,
    faults_after,
    faults_before,
    is_remark,
    names_no_place,
    read_extras,
    says_elsewhere,
)
from cbr.address.parse.phrases import Words
from cbr.address.parse.routes import ROUTE_WORDS, read_route
from cbr.address.parse.vocabulary import DIRECTIONS, ROAD_TYPES, STATE_CODES, STATES, UNIT_TYPES

_LONGEST_PHRASE = 10
_MOST_DOORS = 3
_MOST_REMEMBERED = 100_000
_DOOR = re.compile(rf"{DOOR}|[NSEW]?\d+(?:-?[A-Z]|-\d+[A-Z]?|-?[NSEW]\d+)?")
_CONTINUES_DOOR = re.compile(r"\d/\d.*|[NSEW]\d+")
_GRID = ("N", "S", "E", "W")
# Before a state, these may be a town, as in `NORTH EAST, PA`.
_CARDINALS = frozenset(("NORTH", "SOUTH", "EAST", "WEST"))
_QUADRANTS = ("NE", "NW", "SE", "SW")
_BREAKS = (",", UNIT)
_STATE_ENDINGS = {name.split()[-1] for name in STATES}
_LONGEST_STATE = 3


class Place(NamedTuple):
    """A typed city and state."""

    city: Words = ()
    state: str = ""


class Context(NamedTuple):
    """All of a reading but its street phrase. Its texts may hold the marks of the masked text.

    Attributes:
        ignored: the words that have no other role.
        between: the words between the street and the place, from which the unit and the ignored ones were read.
    """

    door: str = ""
    unit: str = ""
    place: Place = Place()
    faults: int = 0
    ignored: str = ""
    between: Words = ()


class Reading(NamedTuple):
    """One way to read a text: its street as typed, such as `N MAIN ST`, and all else."""

    phrase: str
    context: Context


class _Start(NamedTuple):
    """One way to read a text up to its street.

    Attributes:
        head: the words before the door, and a unit that stands between the door and the street.
        direction: a directional that was typed before the door, as in `N 12 MAIN ST`.
        street_start: the position of the street's first word.
    """

    head: Words
    door: str
    direction: Words
    street_start: int


class _Ending(NamedTuple):
    """One way to read a text's last words: the position at which the place begins, and that place."""

    start: int
    place: Place


class Reader:
    """Reads masked texts with one list's vocabulary.

    A quick reading takes only the first number for the door, and leaves no word after the street unexplained.
    """

    def __init__(self, vocabulary: ListVocabulary, towns: Towns) -> None:
        self._vocabulary = vocabulary
        self._towns = towns
        self.towns_meant = lru_cache(maxsize=_MOST_REMEMBERED)(self._find_towns_meant)
        self.readings = lru_cache(maxsize=_MOST_REMEMBERED)(self._read)
        self._implausibility = lru_cache(maxsize=_MOST_REMEMBERED)(self._rate_implausibility)
        self._contexts = lru_cache(maxsize=_MOST_REMEMBERED)(self._read_contexts)
        self._cities_ending = lru_cache(maxsize=_MOST_REMEMBERED)(self._find_cities_ending)
        self._continues_door = lru_cache(maxsize=_MOST_REMEMBERED)(self._could_continue_door)

    def most_plausible(self, readings: Sequence[Reading]) -> Reading | None:
        """Return the most plausible of some thorough readings, and of equals the one with the longest phrase."""

        def rank(reading: Reading) -> tuple[int, int]:
            return self._implausibility(reading.context, True), -len(reading.phrase)

        return min(readings, key=rank, default=None)

    def likeliest_place(self, readings: Sequence[Reading], thorough: bool) -> Place:
        """Return the place of the most plausible reading, judged with no help from the streets."""
        contexts = [reading.context for reading in readings]
        likeliest = min(contexts, key=lambda context: self._implausibility(context, thorough), default=Context())
        return likeliest.place

    def _read(self, masked: str, thorough: bool) -> list[Reading]:
        """Return the readings of a masked text, which has none unless it has a number and a street."""
        words = tuple(masked.split())
        door_positions = _door_positions(words, thorough)
        if not door_positions:
            return []
        endings = self._endings(words, thorough)
        readings = []
        for position in door_positions:
            if position != door_positions[0] and _only_place_follows(words, position, endings):
                continue
            for start in self._starts(words, position):
                for ending in endings:
                    readings += self._readings_between(words, start, ending, thorough)
        return readings

    def _readings_between(self, words: Words, start: _Start, ending: _Ending, thorough: bool) -> list[Reading]:
        """Return a reading for each word at which the street could stop."""
        first = start.street_start
        next_break = _next_break(words, first)
        last_stop = min(next_break, ending.start)
        stops = [last_stop]
        if thorough:
            stops = [*self._street_stops(words, first, last_stop), *self._stops_past_commas(words, first, ending)]
        readings = []
        for stop in stops:
            street = (
                words[first:stop] if stop <= next_break else tuple(word for word in words[first:stop] if word != ",")
            )
            if not 0 < len(street) <= _LONGEST_PHRASE:
                continue
            has_own_end = len(street) > 1 and self._vocabulary.splitter.ends_street(street[-1])
            if stop == ending.start and self._state_is_part_of_street(words, ending, has_own_end):
                continue
            is_closed = stop == next_break or has_own_end
            phrase = " ".join(start.direction + street)
            between = words[stop : ending.start]
            for context in self._contexts(start.head, start.door, between, ending.place, is_closed, thorough):
                readings.append(Reading(phrase, context))
        return readings

    def _stops_past_commas(self, words: Words, first: int, ending: _Ending) -> Iterator[int]:
        """Yield where a street could stop that goes on after a comma, as `7TH ST , NW` and `24TH , ST` do."""
        ends_street = self._vocabulary.splitter.ends_street
        has_type = False
        is_past_comma = False
        for position in range(first, min(ending.start, first + 2 * _LONGEST_PHRASE)):
            word = words[position]
            if word == UNIT or (has_type and is_past_comma and word not in (",", *DIRECTIONS)):
                return
            is_past_comma = is_past_comma or word == ","
            has_type = has_type or (position > first and word in ROAD_TYPES)
            following = words[position + 1] if position + 1 < len(words) else ","
            # In `OAK ST , W ASHBY` and `OAK , ST PAUL`, a city begins.
            stands_alone = following in _BREAKS or not following.isalpha() or word in _QUADRANTS
            may_be_town = word in _CARDINALS and ending.place.state and not ending.place.city
            if is_past_comma and ends_street(word) and not may_be_town and (stands_alone or following in UNIT_TYPES):
                yield position + 1

    def _state_is_part_of_street(self, words: Words, ending: _Ending, has_own_end: bool) -> bool:
        """Say whether a last `NE` or `CT`, with no city before it, is the street's directional or type."""
        if ending.place.city or not ending.place.state or ending.start < len(words) - 2:
            return False
        if words[-1] in DIRECTIONS:
            return ending.place.state not in self._vocabulary.states
        return words[-1] in ROAD_TYPES and not has_own_end and words[-2] != ","

    def _starts(self, words: Words, position: int) -> Iterator[_Start]:
        """Yield the ways to read a text up to its street, with the door at this position."""
        door = words[position]
        if position == 1 and words[0] in _GRID:
            yield _start_after(words, 2, (), words[0] + door)
            yield _start_after(words, 2, (), door, direction=words[:1])
            return
        head = words[:position]
        yield _start_after(words, position + 1, head, door)
        if position + 2 < len(words) and self._continues_door(words[position + 1]):
            yield _start_after(words, position + 2, head, f"{door} {words[position + 1]}")

    def _could_continue_door(self, word: str) -> bool:
        """Say whether a word after a house number could be part of it, as the `A` of `12 A` and the `1/2`."""
        is_letter = len(word) == 1 and word.isalpha() and word not in DIRECTIONS
        is_second_half = word.isdigit() and self._vocabulary.is_hyphenated
        return is_letter or is_second_half or word in self._vocabulary.suffixes or bool(_CONTINUES_DOOR.fullmatch(word))

    def _street_stops(self, words: Words, first: int, last_stop: int) -> range:
        """Return where the street could stop. A route's number or letter is never cut off and taken for a unit."""
        stops = range(first + 1, last_stop + 1)
        if any(word[0].isdigit() for word in words[first + 1 : last_stop]):
            readings = self._vocabulary.splitter.readings(words[first:last_stop])
            # `WASHINGTON ST 104` is seldom a state's route.
            may_be_street = last_stop - first > 2 and words[last_stop - 2] == "ST"
            if not readings or not readings[0].is_route or may_be_street:
                return stops
            after_number = next(stop for stop in stops if any(map(str.isdigit, words[stop - 1])))
            letter = readings[0].key[-1]
            ends_in_its_letter = letter.isalpha() and words[after_number:last_stop] == (letter,)
            return range(last_stop if ends_in_its_letter else after_number, last_stop + 1)
        if first + 1 < last_stop and words[first] in ROUTE_WORDS:
            for stop in stops:
                route = read_route(words[first:stop], typos=False)
                if route and route.is_sure:
                    return range(stop, last_stop + 1)
        return stops

    def _endings(self, words: Words, thorough: bool) -> list[_Ending]:
        """Return where the place could begin. In a quick reading, the street may not swallow a city that is known."""
        without_city = []
        with_city = []
        for stop, state in _states_ending(words):
            if words[stop - 1] == ",":
                stop -= 1
            without_city.append(_Ending(stop, Place((), state)))
            # One word more than any town has, as a stray space may have split one.
            last_words = words[max(0, stop - self._towns.most_words - 1) : stop]
            for city in self._cities_ending(last_words, thorough):
                # A last NH is New Hampshire, though it is also New Haven's initials.
                if state or len(city) > 1 or city[0] not in STATE_CODES:
                    with_city.append(_Ending(stop - len(city), Place(city, state)))
        if len(with_city) > 1:
            with_city = self._without_swallowed_state(with_city)
        if with_city and not thorough:
            return with_city
        # A state after a comma is no part of a street or of an unknown city.
        has_state_after_comma = len(without_city) > 1 and words[without_city[1].start] == ","
        if has_state_after_comma and words[-1] not in DIRECTIONS:
            del without_city[0]
        return with_city + without_city

    def _without_swallowed_state(self, endings: list[_Ending]) -> list[_Ending]:
        """`MILWAUKEE WI` is two letters from `MILWAUKEE`, but is no slip. Nor is `MILWAUKEE IL`."""
        starts_with_state = {start for start, place in endings if place.state}
        return [
            ending
            for ending in endings
            if ending.place.state or ending.start not in starts_with_state or self._is_listed(ending.place.city)
        ]

    def _is_listed(self, city: Words) -> bool:
        return 0 in self.towns_meant(city, False).values()

    def _find_cities_ending(self, words: Words, thorough: bool) -> list[Words]:
        """Return each run of last words that could name one of the list's towns, the shortest first."""
        cities = []
        for length in range(1, len(words) + 1):
            if not words[-length].replace("-", "").isalpha():
                break
            if self.towns_meant(words[-length:], thorough):
                cities.append(words[-length:])
        return cities

    def _find_towns_meant(self, city: Words, thorough: bool) -> dict[str, int]:
        """Return each of the list's towns that a typed city could name, with the faults."""
        return self._towns.meant(city, thorough=thorough) if city else {}

    def _read_contexts(
        self, head: Words, door: str, between: Words, place: Place, is_closed: bool, thorough: bool
    ) -> list[Context]:
        """Return the ways to read the words around a street. `is_closed` says that the street clearly stops there."""
        allows_strays = is_closed and (thorough or not self._towns.names)
        contexts = []
        as_typed = self._read_context(head, door, between, place, allows_strays)
        if as_typed:
            contexts.append(as_typed)
        # In `12 MAIN ST E` the E may be a unit.
        words = [word for word in between if word != ","]
        if len(words) == 1 and len(words[0]) < 3 and words[0] in DIRECTIONS:
            as_unit = self._read_context(head, door, ("#", words[0]), place, allows_strays)
            if as_unit:
                contexts.append(as_unit._replace(faults=as_unit.faults | faults.UNIT_BARE | faults.UNIT_LETTER))
        return contexts

    def _read_context(
        self, head: Words, door: str, between: Words, place: Place, allows_strays: bool
    ) -> Context | None:
        before = read_extras(head, frozenset(), allow_bare=False)
        after = read_extras(between, self._vocabulary.unit_words, allow_bare=True)
        strays = after.strays
        if strays and not allows_strays:
            return None
        found = faults_before(before)
        if after.is_bare:
            found |= faults.UNIT_BARE
        if " " in door and "/" not in door:
            found |= faults.NUMBER_RESPELLED

        if strays and not place.city and not is_remark(strays[-1]):
            unknown_city = strays[-1]
            if not place.state and len(unknown_city) > 1 and unknown_city[-1] in STATES:
                return None
            if names_no_place(unknown_city) and not (place.state and _CARDINALS.issuperset(unknown_city)):
                return None
            found |= _faults_of_unknown_city(unknown_city, is_after_comma="," in between)
            place = Place(unknown_city, place.state)
            strays = strays[:-1]
        elif after.ends_in_stray and place.city and _is_part_of_city(after, between):
            return None
        unit = f"{before.unit} {after.unit}".strip()
        ignored = ", ".join(" ".join(words) for words in (*before.strays, *strays))
        return Context(door, unit, place, found | faults_after(strays), ignored, between)

    def _rate_implausibility(self, context: Context, thorough: bool) -> int:
        """Rank a reading: the cleanest first, then that with the longest known town, with any town, with a state."""
        city, state = context.place
        fault_by_town = self.towns_meant(city, thorough)
        is_listed = 0 in fault_by_town.values()
        swallows_state = len(city) > 1 and city[-1] in _STATE_ENDINGS and not state and not is_listed
        known_words = len(city) if fault_by_town and not swallows_state else 0
        cost = round(10_000 * faults.DEFAULT_COSTS[context.faults])
        return cost - 400 * known_words - 200 * bool(city) - 100 * bool(state) - len(city)


def _door_positions(words: Words, thorough: bool) -> list[int]:
    if thorough:
        return [position for position, word in enumerate(words) if _DOOR.fullmatch(word)][:_MOST_DOORS]
    return [words.index(DOOR)] if DOOR in words else []


def _start_after(words: Words, position: int, head: Words, door: str, direction: Words = ()) -> _Start:
    """Return a start whose street begins at a position, or after the commas and the unit that stand there."""
    while position < len(words) and words[position] in _BREAKS:
        if words[position] == UNIT:
            head = (*head, ",", UNIT)
        position += 1
    return _Start(head, door, direction, position)


def _next_break(words: Words, position: int) -> int:
    """Return the position of the next comma or unit, or the end."""
    while position < len(words) and words[position] not in _BREAKS:
        position += 1
    return position


def _states_ending(words: Words) -> list[tuple[int, str]]:
    """Return where a state could begin, with its code. The first has none, and begins at the end."""
    states = [(len(words), "")]
    if words[-1] in _STATE_ENDINGS:
        for length in range(1, min(_LONGEST_STATE, len(words)) + 1):
            name = " ".join(words[-length:])
            if name in STATES:
                states.append((len(words) - length, STATES[name]))
    return states


def _only_place_follows(words: Words, position: int, endings: list[_Ending]) -> bool:
    """In `4 OAK ST 7, BETHEL`, the 7 is no door on a Bethel Road."""
    following = position + 1
    return words[following : following + 1] == (",",) or any(ending.start == following for ending in endings)


def _faults_of_unknown_city(city: Words, *, is_after_comma: bool) -> int:
    """Return a doubt if words that are taken for a city could go on with the street, or say that it is elsewhere."""
    could_go_on = not is_after_comma and faults_after((city[:1],)) & faults.STRAY_DOUBT
    return faults.STRAY_DOUBT if could_go_on or says_elsewhere(city) else 0


def _is_part_of_city(extras: Extras, between: Words) -> bool:
    """`NEW` in `NEW BERLIN` is no stray word before the list's `BERLIN`."""
    words = extras.strays[-1]
    return not is_remark(words) and (len(words) == 1 or "," in between)
