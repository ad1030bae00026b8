"""The listed addresses that a text could be the beginning of."""

import re
from functools import lru_cache

from rapidfuzz import fuzz, process

from cbr.address.index.address_index import AddressIndex
from cbr.address.index.buildings import Building, ListedAddress
from cbr.address.index.streets import Segment
from cbr.address.parse.cleaning import LONGEST, comparable
from cbr.address.parse.phrases import name_word, name_words
from cbr.address.parse.vocabulary import UNIT_TYPES

_LEAST_SIMILARITY = 75
_UNIT = re.compile(rf" (?:{'|'.join(UNIT_TYPES)}) (\S+)")


def completions(index: AddressIndex, text: str, k: int) -> list[ListedAddress]:
    """Complete a house number and the beginnings of a street's and a town's words, with up to `k` cases.

    Where no street begins as typed, those most like it are given.
    """
    number, _, rest = comparable(text[:LONGEST]).partition(" ")
    door = index.door_key(number)
    unit = _UNIT.search(rest)
    rest = _UNIT.sub("", rest)
    streets = index.streets_with_door(door)
    segments = [segment for street in streets for segment in street.segments if segment.spans(door)]

    buildings = _buildings_on(index, _beginning_with(segments, rest), door, k)
    if not buildings:
        buildings = _buildings_on(index, _most_like(segments, rest), door, k)
    if len(buildings) == 1 and buildings[0].has_units:
        return _units(buildings[0], unit[1] if unit else "")[:k]
    return [building.address for building in buildings]


def _beginning_with(segments: list[Segment], typed: str) -> list[Segment]:
    """Return the segments in whose line each typed word begins a word. Those that fit by their street come first."""
    for word in typed.split():
        beginning = f" {word}"
        in_full = f" {name_word(word, '', 'X')} "
        segments = [
            segment for segment in segments if beginning in _words(segment.line) or in_full in _words(segment.line)
        ]

    def first_fit(segment: Segment) -> int:
        position = segment.line.find(typed[:3])
        return position if position >= 0 else LONGEST

    return sorted(segments, key=first_fit)


@lru_cache(maxsize=50_000)
def _words(line: str) -> str:
    """Return each word of a line as it is listed and in full, with a space on each side."""
    in_full = name_words(tuple(line.split()))
    return f" {line} {' '.join(in_full)} "


def _most_like(segments: list[Segment], typed: str) -> list[Segment]:
    beginnings = [segment.line[: len(typed)] for segment in segments]
    alike = process.extract(typed, beginnings, scorer=fuzz.ratio, score_cutoff=_LEAST_SIMILARITY, limit=None)
    return [segments[position] for _, _, position in alike]


def _buildings_on(index: AddressIndex, segments: list[Segment], door: str, k: int) -> list[Building]:
    """Return the building with a door on the first `k` segments that have one."""
    buildings = []
    for segment in segments:
        with_door = index.buildings_at(segment.street, door)
        buildings += [building for building in with_door if building.segment.place == segment.place]
        if len(buildings) == k:
            break
    return buildings


def _units(building: Building, beginning: str) -> list[ListedAddress]:
    """Return a building's units that begin as typed. With nothing typed, its own case comes first."""
    units = []
    for address in building.units():
        unit = address.case()["unit"]
        if unit and unit.upper().startswith(beginning):
            units.append(address)
    if building.own and not beginning:
        return [building.own, *units]
    return units
