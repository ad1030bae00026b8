"""A loose search of the list, for a reviewer who has no good candidate."""

from rapidfuzz import fuzz, process

from cbr.address.index.buildings import ListedAddress
from cbr.address.index.neighbours import neighbours
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.cleaning import DOOR
from cbr.address.parse.doors import door_value


def loosely(finder: CandidateFinder, text: str, k: int) -> list[ListedAddress]:
    """Return the cases that a text could mean, the nearest numbers on its streets, and its number on other streets."""
    has_number = DOOR in finder.mask(text).masked
    search = finder.find(text if has_number else f"0 {text}")
    number = door_value(search.typed.door)
    addresses = []
    for candidate in search.candidates[:k]:
        addresses.append(candidate.address or neighbours(finder.index, candidate.segment, number)[0].address)
    return addresses + same_door_in_town(finder, text, k)


def same_door_in_town(finder: CandidateFinder, text: str, k: int) -> list[ListedAddress]:
    """Return the cases with the text's house number in its town, on the most similar streets first.

    A renamed street keeps its numbers.
    """
    index = finder.index
    typed = finder.mask(text)
    door = index.door_key(typed.door)
    cities = {reading.context.place.city for reading in finder.reader.readings(typed.masked, False)}
    towns = {town for city in cities for town in finder.reader.towns_meant(city, False)}

    in_zip = []
    in_town = []
    for street in index.streets_with_door(door):
        if typed.zip not in street.segment_by_zip and towns.isdisjoint(street.segment_by_town):
            continue
        for building in index.buildings_at(street, door):
            place = building.segment.place
            if typed.zip and place.zip == typed.zip:
                in_zip.append(building.address)
            if any(map(place.is_in, towns)):
                in_town.append(building.address)

    addresses = in_zip or in_town
    names = [address.case()["street"] for address in addresses]
    alike = process.extract(typed.masked, names, scorer=fuzz.partial_ratio, processor=str.upper, limit=k)
    return [addresses[position] for _, _, position in alike]
