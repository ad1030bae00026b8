"""The plausible ways to divide a masked text into door, street phrase, unit and place. The list chooses among them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import Towns
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.extras import Extras, faults_after, faults_before, is_remark, read_extras, says_elsewhere
from cbr.address.parse.phrases import Words
from cbr.address.parse.routes import ROUTE_WORDS, read_route
from cbr.address.parse.vocabulary import DIRECTIONS, STATE_CODES, STATES

_LONGEST_PHRASE = 10
_MOST_DOORS = 3
_DOOR = re.compile(rf"{DOOR}|[NSEW]?\d+(?:-?[A-Z]|-\d+[A-Z]?|-?[NSEW]\d+)?")
_CONTINUES_DOOR = re.compile(r"\d/\d.*|[NSEW]\d+")
_GRID = ("N", "S", "E", "W")
_STATE_ENDINGS = {name.split()[-1] for name in STATES}


class Place(NamedTuple):
    """A typed city and state."""

    city: Words = ()
    state: str = ""


class Context(NamedTuple):
    """All of a reading but its street phrase. `door` and `unit` may hold the marks of the masked text."""

    door: str = ""
    unit: str = ""
    place: Place = Place()
    faults: int = 0
    ignored: str = ""


Reading = tuple[str, Context]
Ending = tuple[int, Place]


class Reader:
    """Divides masked texts into their parts.

    A quick reading takes only the first number for the door, and leaves no word after the street unexplained.
    """

    def __init__(self, index: AddressIndex, towns: Towns) -> None:
        self._index, self.could_be_town = index, towns.could_hold
        self._ending_words = towns.most_words + 1
        self.towns = lru_cache(maxsize=100_000)(lambda words, thorough: towns.meant(words, thorough=thorough))
        self.implausibility = lru_cache(maxsize=100_000)(self._implausibility)
        self.readings = lru_cache(maxsize=100_000)(self._readings)
        self._contexts = lru_cache(maxsize=100_000)(self._read_contexts)
        self._town_endings = lru_cache(maxsize=100_000)(self._find_towns)

    def _readings(self, masked: str, thorough: bool) -> list[Reading]:
        words = tuple(masked.split())
        if thorough:
            doors = [at for at, word in enumerate(words) if _DOOR.fullmatch(word)][:_MOST_DOORS]
        else:
            doors = [words.index(DOOR)] if DOOR in words else []
        endings = self._endings(words, thorough) if doors else []
        found, ends_street = [], self._index.splitter.ends_street
        for at in (at for at in doors if at == doors[0] or not _only_place_follows(words, at, endings)):
            for head, door, direction, start in self._doors(words, at):
                while start < len(words) and words[start] in (",", UNIT):
                    head = (*head, ",", UNIT) if words[start] == UNIT else head
                    start += 1
                limit = start
                while limit < len(words) and words[limit] not in (",", UNIT):
                    limit += 1
                for end, place in endings:
                    last = min(limit, end)
                    for stop in self._cuts(words, start, last) if thorough else (last,):
                        if start < stop <= start + _LONGEST_PHRASE:
                            is_closed = stop == limit or stop > start + 1 and ends_street(words[stop - 1])
                            for context in self._contexts(head, door, words[stop:end], place, is_closed, thorough):
                                found.append((" ".join((*direction, *words[start:stop])), context))
        return found

    def most_plausible(self, readings: list[Reading]) -> Reading | None:
        """Return the most plausible of some thorough readings, and of equals the one with the longest phrase."""

        def rank(reading: Reading) -> tuple[int, int]:
            phrase, context = reading
            return self.implausibility(context, True), -len(phrase)

        return min(readings, key=rank, default=None)

    def _implausibility(self, context: Context, thorough: bool) -> int:
        """Rank readings with no help from the streets: the cleanest, with the longest known town, any town, a state."""
        city, state = context.place
        towns = self.towns(city, thorough) if city else {}
        swallows_state = len(city) > 1 and city[-1] in _STATE_ENDINGS and not state and 0 not in towns.values()
        known = len(city) * (bool(towns) and not swallows_state)
        return (
            round(10_000 * faults.cost_of(context.faults))
            - 400 * known
            - 200 * bool(city)
            - 100 * bool(state)
            - len(city)
        )

    def _doors(self, words: Words, at: int) -> Iterator[tuple[Words, str, Words, int]]:
        """Yield the words before the door, the door, a directional typed before it, and where the street starts."""
        if at == 1 and words[0] in _GRID:
            yield (), words[0] + words[1], (), 2
            yield (), words[1], words[:1], 2
            return
        yield words[:at], words[at], (), at + 1
        if at + 2 < len(words) and self.continues_door(words[at + 1]):
            yield words[:at], f"{words[at]} {words[at + 1]}", (), at + 2

    def could_be_door(self, word: str) -> bool:
        """Say whether a thorough reading could take a word for the house number."""
        return bool(_DOOR.fullmatch(word))

    def continues_door(self, word: str) -> bool:
        """Say whether a word after a house number could be part of it."""
        is_letter = len(word) == 1 and word.isalpha() and word not in DIRECTIONS
        is_second_half = word.isdigit() and self._index.is_hyphenated
        return is_letter or is_second_half or word in self._index.suffixes or bool(_CONTINUES_DOOR.fullmatch(word))

    def _cuts(self, words: Words, start: int, last: int) -> range:
        """A route's number or letter is never cut off and taken for a unit."""
        first = start + 1
        if any(word[0].isdigit() for word in words[first:last]):
            readings = self._index.splitter.readings(words[start:last])
            if readings and readings[0].is_route:
                first = next(at for at in range(start, last) if any(map(str.isdigit, words[at]))) + 1
                first += words[first:last] == tuple(readings[0].key[-1]) and readings[0].key[-1].isalpha()
        elif first < last and words[start] in ROUTE_WORDS:
            routes = ((stop, read_route(words[start:stop], typos=False)) for stop in range(first, last + 1))
            first = next((stop for stop, route in routes if route and route.is_sure), first)
        return range(first, last + 1)

    def _endings(self, words: Words, thorough: bool) -> list[Ending]:
        """Where the place could begin. Once a city is recognised, the street may not swallow all of it."""
        states = [(len(words), "")]
        if words[-1] in _STATE_ENDINGS:
            states += [(len(words) - n, STATES[name]) for n in (1, 2, 3) if (name := " ".join(words[-n:])) in STATES]
        bare, with_city = [], []
        for end, state in states:
            end -= words[end - 1] == ","
            bare.append((end, Place((), state)))
            for length, city in self._town_endings(words[max(0, end - self._ending_words) : end], thorough):
                # A last NH is New Hampshire, though it is also New Haven's initials.
                if state or length > 1 or city[0] not in STATE_CODES:
                    with_city.append((end - length, Place(city, state)))
        if with_city and not thorough:
            return with_city
        # A state after a comma is no part of a street or of an unknown city.
        return with_city + (bare[1:] if len(bare) > 1 and words[bare[1][0]] == "," else bare)

    def _find_towns(self, words: Words, thorough: bool) -> list[tuple[int, Words]]:
        found = []
        for length in range(1, len(words) + 1):
            if not words[-length].replace("-", "").isalpha():
                break
            if self.towns(words[-length:], thorough):
                found.append((length, words[-length:]))
        return found

    def _read_contexts(
        self, head: Words, door: str, tail: Words, place: Place, is_closed: bool, thorough: bool
    ) -> list[Context]:
        found = [self._read_context(head, door, tail, place, is_closed, thorough)]
        rest = [word for word in tail if word != ","]
        if len(rest) == 1 and len(rest[0]) < 3 and rest[0] in DIRECTIONS:
            as_unit = self._read_context(head, door, ("#", rest[0]), place, is_closed, thorough)
            bare = faults.UNIT_BARE | faults.UNIT_LETTER
            found.append(as_unit and as_unit._replace(faults=as_unit.faults | bare))
        return [context for context in found if context]

    def _read_context(
        self, head: Words, door: str, tail: Words, place: Place, is_closed: bool, thorough: bool
    ) -> Context | None:
        before = read_extras(head, (), allow_bare=False)
        after = read_extras(tail, self._index.unit_words, allow_bare=True)
        strays = after.strays
        if strays and not (is_closed and (thorough or not self._index.towns.names)):
            return None
        found = faults_before(before) | (faults.UNIT_BARE if after.is_bare else 0)
        found |= faults.NUMBER_RESPELLED if " " in door and "/" not in door else 0
        if strays and not place.city and not is_remark(strays[-1]):
            city = strays[-1]
            if not place.state and city[-1] in STATES and len(city) > 1:
                return None
            if "," not in tail:
                found |= faults_after((city[:1],)) & faults.STRAY_DOUBT
            found |= faults.STRAY_DOUBT * says_elsewhere(city)
            place, strays = Place(city, place.state), strays[:-1]
        elif after.ends_in_stray and place.city and _is_part_of_city(after, tail):
            return None
        unit = f"{before.unit} {after.unit}".strip()
        ignored = ", ".join(" ".join(words) for words in (*before.strays, *strays))
        return Context(door, unit, place, found | faults_after(strays), ignored)


def _only_place_follows(words: Words, at: int, endings: list[Ending]) -> bool:
    """In `4 OAK ST 7, BETHEL`, the 7 is no door on a Bethel Road."""
    return words[at + 1 : at + 2] == (",",) or any(end == at + 1 for end, _ in endings)


def _is_part_of_city(extras: Extras, tail: Words) -> bool:
    """`NEW` in `NEW BERLIN` is no stray word before the list's `BERLIN`."""
    words = extras.strays[-1]
    return not is_remark(words) and (len(words) == 1 or "," in tail)
