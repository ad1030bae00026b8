"""The distinct doors of a sample, each with the towns of the list that have it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import pair
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import town_name
from cbr.address.match.passes import Search
from cbr.address.study.ties import Door

_MOST_COMMONNESS = 0.6
_REPAIRS = faults.NAME_SLIPS | faults.OTHER_AFFIXES | faults.DIRECTION_MISSING | faults.DIRECTION_MOVED
# A case in another place, or a retired one, still shows that the door exists.
_TOLERATED_VETOES = faults.OTHER_CITY | faults.ZIP_FOREIGN | faults.RETIRED
_NOT_FOUND = (faults.VETOES & ~_TOLERATED_VETOES) | faults.NAME_FAR


def typed_doors(search: Search, index: AddressIndex) -> list[Door]:
    """Return the sample's distinct doors, each with the towns that have it."""
    doors, door_of_text = _distinct_doors(search)
    places, place_of_text = search.places
    contexts = list(search.typed.contexts)
    commonness = _commonness_of_streets(index)
    for text, context, is_as_typed, street, town, alt_town in _hits(search, index):
        door = door_of_text[text]
        # Another reading of the text may take other words for its city.
        if door is None or contexts[context].place.city != places[place_of_text[text]].city:
            continue
        if alt_town >= 0 and index.towns.code(door.city) == alt_town:
            town = alt_town
        door.towns.add(town)
        if is_as_typed:
            door.as_typed[town] = street
            door.commonness = commonness[street]
    return doors


def _distinct_doors(search: Search) -> tuple[list[Door], list[Door | None]]:
    """Return the doors once each, and the door of each text that is a street address."""
    places, place_of_text = search.places
    cities = [town_name(" ".join(place.city)) for place in places]
    extracted = search.extracted
    # The masked text from the house number's mark on, with no commas and no mark of a unit.
    streets = extracted["masked"].str.replace_all(r" [,%]", "").str.replace(r"^[^@]*", "")

    doors: dict[tuple[str, int, str, str], Door] = {}
    door_of_text: list[Door | None] = []
    texts = zip(search.is_street, place_of_text, extracted["zip"], streets, extracted["door"], strict=True)
    for is_street, place, zip_code, street, number in texts:
        if not is_street:
            door_of_text.append(None)
            continue
        key = (cities[place], zip_code, street, number)
        if key not in doors:
            doors[key] = Door(cities[place], zip_code, street)
        door_of_text.append(doors[key])
    return list(doors.values()), door_of_text


def _hits(search: Search, index: AddressIndex) -> Iterator[tuple[int, int, bool, int, int, int]]:
    """Yield for each case that has a text's door: text, context, whether as typed, street, town and second town."""
    candidates = search.found
    # A ZIP of the list that is not the case's own speaks against it.
    has_listed_zip = search.extracted["zip"].is_in(index.zips.implode()).to_numpy()
    is_in_other_zip = candidates.faults.has(faults.ZIP_WRONG) & has_listed_zip[candidates.query]
    is_hit = (candidates.row >= 0) & ~candidates.faults.has(_NOT_FOUND) & ~is_in_other_zip
    hits = candidates.take(np.flatnonzero(is_hit))
    columns = {
        "text": hits.query,
        "context": hits.context,
        "is_as_typed": ~hits.faults.has(_REPAIRS),
        "street": index.segments.street[hits.segment],
        "town": index.segments.town[hits.segment],
        "alt_town": index.segments.alt[hits.segment],
    }
    return pl.DataFrame(columns).iter_rows()


def _commonness_of_streets(index: AddressIndex) -> list[float]:
    """Return for each listed street the chance that a town has a door on it by accident."""
    streets_in_towns = pair(index.segments.street, index.segments.town + 1)
    _, first_segments = np.unique(streets_in_towns, return_index=True)
    other_towns = np.bincount(index.segments.street[first_segments]) - 1
    commonness = 2 * other_towns / (len(index.towns.names) + 1)
    return np.minimum(commonness, _MOST_COMMONNESS).tolist()
