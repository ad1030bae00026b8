"""Postal towns against townships. A post office serves the country around it, so its name is on others' doors too.

Too few rows name each pair of a postal town and a township for `ties.py`. So the file first shows that its names are
postal ones, and then a door counts that only one place in the list has.
"""

from collections import defaultdict
from collections.abc import Mapping

from cbr.address.index.towns import Towns
from cbr.address.study.ties import Door, TypedPlace

# The share of a list's towns that are townships, where its names are taken for municipalities.
_LEAST_TOWNSHIP_SHARE = 0.25
_FEWEST_DOORS = 5
_MOST = 2 / 3
# A street that the file has in so many cities without the list's doors is a common one, as MAIN ST is.
_CITIES_OF_COMMON_STREET = 2
_REGION_DIGITS = 3


def tie_postal_towns(cities: Mapping[str, TypedPlace], towns: Towns) -> None:
    """Add to each city's `ties` the townships in which its doors lie, if the file's names are postal ones."""
    township_count = sum(name.endswith(" TOWNSHIP") or name.startswith("TOWNSHIP OF") for name in towns.names.values())
    if not township_count or township_count < _LEAST_TOWNSHIP_SHARE * len(towns.names):
        return
    listed = [city for city in cities.values() if city.named_towns]
    at_home = [door for city in listed for door in city.doors if not city.named_towns.isdisjoint(door.as_typed)]
    regions = {_region(door) for door in at_home}
    # A town of the same name in another county has another region's ZIP.
    away = [door for city in listed for door in city.unexplained_doors if _region(door) in regions]
    found_away = [door for door in away if door.as_typed]
    if len(found_away) < max(_FEWEST_DOORS, _MOST * len(away)):
        return

    common_streets = _common_streets(cities, regions)
    for city in cities.values():
        doors = [door for door in city.unexplained_doors if _region(door) in regions and _is_unique(door)]
        if city.named_towns or _is_village(city, doors, common_streets):
            for town in {town for door in doors for town in door.as_typed}:
                city.ties.setdefault(town, sum(town in door.towns for door in doors))


def _is_village(city: TypedPlace, doors: list[Door], common_streets: set[str]) -> bool:
    """Say whether a name that the list lacks lies within it: most of its doors are found, and not by chance."""
    streets = {street for door in doors for street in door.as_typed.values()}
    is_telling = len(streets) > 1 or not streets <= common_streets
    return is_telling and len(doors) >= _MOST * len(city.doors)


def _common_streets(cities: Mapping[str, TypedPlace], regions: set[str]) -> set[str]:
    """Return the listed streets whose names the file shows in several places outside the list."""
    cities_by_street = defaultdict(set)
    for name, city in cities.items():
        for door in city.doors:
            if door.listed_street and (not door.as_typed or _region(door) not in regions):
                cities_by_street[door.listed_street].add(name)
    return {street for street, names in cities_by_street.items() if len(names) >= _CITIES_OF_COMMON_STREET}


def _is_unique(door: Door) -> bool:
    """Say whether just one town has a door as it was typed."""
    return len(door.as_typed) == 1 and "" not in door.as_typed


def _region(door: Door) -> str:
    """Return the first digits of a door's ZIP, which neighbouring post offices share. With no ZIP, it is blank."""
    return door.zip[:_REGION_DIGITS]
