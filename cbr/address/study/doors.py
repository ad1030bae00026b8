"""The distinct doors of a sample, each with the towns of the list that have it."""

import re
from collections.abc import Iterable

from cbr.address import faults
from cbr.address.index.list_vocabulary import ListVocabulary
from cbr.address.index.streets import Street
from cbr.address.index.towns import town_name
from cbr.address.match.candidates import Candidate, Search
from cbr.address.study.ties import Door

_MOST_COMMONNESS = 0.6
_REPAIRS = faults.NAME_SLIPS | faults.OTHER_AFFIXES | faults.DIRECTION_MISSING | faults.DIRECTION_MOVED
# A case in another place, or a retired one, still shows that the door exists.
_TOLERATED_VETOES = faults.OTHER_CITY | faults.ZIP_FOREIGN | faults.RETIRED
_NOT_FOUND = (faults.VETOES & ~_TOLERATED_VETOES) | faults.NAME_FAR


def typed_doors(searches: Iterable[Search], vocabulary: ListVocabulary) -> list[Door]:
    """Return the sample's distinct doors, each with the towns that have it."""
    doors: dict[tuple[str, str, str, str], Door] = {}
    for search in searches:
        if not search.is_street_address:
            continue
        typed = search.typed
        city_words = search.place().city
        city = town_name(" ".join(city_words))
        # The masked text from the house number's mark on, with no commas and no mark of a unit.
        street = re.sub(r"^[^@]*| [,%]", "", typed.masked)
        door = doors.setdefault((city, typed.zip, street, typed.door), Door(city, typed.zip, street))
        has_listed_zip = typed.zip in vocabulary.zips
        for candidate in search.candidates:
            if not candidate.faults & (_REPAIRS | _NOT_FOUND):
                door.listed_street = candidate.segment.street.key
            # Another reading of the text may take other words for its city.
            if candidate.reading.context.place.city == city_words and _has_door(candidate, has_listed_zip):
                _add_town(door, candidate, vocabulary)
    return list(doors.values())


def _has_door(candidate: Candidate, has_listed_zip: bool) -> bool:
    """Say whether a candidate shows that the typed door exists. Another ZIP of the list speaks against it."""
    is_in_other_zip = has_listed_zip and candidate.faults & faults.ZIP_WRONG
    return candidate.is_stored and not candidate.faults & _NOT_FOUND and not is_in_other_zip


def _add_town(door: Door, candidate: Candidate, vocabulary: ListVocabulary) -> None:
    place = candidate.segment.place
    is_by_other_name = place.alt_town and place.alt_town == door.city.replace(" ", "")
    town = place.alt_town if is_by_other_name else place.town
    door.towns.add(town)
    if not candidate.faults & _REPAIRS:
        street = candidate.segment.street
        door.as_typed[town] = street.key
        door.commonness = _commonness(street, len(vocabulary.towns.names))


def _commonness(street: Street, town_count: int) -> float:
    """Return the chance that a town has a door on a street by accident."""
    other_towns = len(street.blocks_by_town) - 1
    return min(2 * other_towns / (town_count + 1), _MOST_COMMONNESS)
