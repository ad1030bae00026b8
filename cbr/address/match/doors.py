"""From a street to its buildings with the typed house number, and from a building to its unit."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.buildings import Building, ListedAddress
from cbr.address.index.streets import Street
from cbr.address.match.places import TypedPlace
from cbr.address.parse.doors import block_range, door_readings, door_value, is_padded, number_range, unit_keys

# On a street that more towns have than this, a door in the typed place has no rival in the others.
_MANY_TOWNS = 16
# Where the typed place lacks a door that more places have than this, only a few of them are weighed.
_CROWDED = 64
_FEW_OTHERS = 16


class DoorMeant(NamedTuple):
    """A door that a typed one may stand for, with a unit that it held: `12-4` may be unit `4` at door `12`."""

    key: str
    held_unit: str
    faults: int


class DoorFinder:
    """Finds the buildings that a typed house number could mean on a street."""

    def __init__(self, index: AddressIndex) -> None:
        self._index = index
        self.doors_meant = lru_cache(maxsize=100_000)(self._find_doors_meant)

    def buildings(self, street: Street, door: str, place: TypedPlace) -> Sequence[Building]:
        """Return the buildings with a door on a street that are worth weighing."""
        if len(street.blocks_by_town) <= _MANY_TOWNS:
            return self._index.buildings_at(street, door)
        in_typed_place = self._buildings_in(street, door, (*place.towns, *place.towns_of_zip, place.zip))
        if in_typed_place:
            return in_typed_place
        buildings = self._index.buildings_at(street, door)
        if len(buildings) <= _CROWDED:
            return buildings
        in_typed_state = [building for building in buildings if building.segment.place.state == place.state]
        return list(dict.fromkeys([*buildings[:_FEW_OTHERS], *in_typed_state[:_FEW_OTHERS]]))

    def with_letter_of_unit(self, street: Street, door: str, unit: str, place: TypedPlace) -> DoorMeant | None:
        """Return the door `16A` for `16 APT A`, if the street has it, and no door 16 that lists units of its own."""
        _, value, _ = unit_keys(unit)
        if len(value) != 1 or not value.isalpha() or not self.buildings(street, door + value, place):
            return None
        if any(building.has_units for building in self.buildings(street, door, place)):
            return None
        return DoorMeant(door + value, "", faults.NUMBER_TAKES_UNIT)

    def in_block_range(self, street: Street, typed: str) -> list[DoorMeant]:
        """Return what a range such as `33-15 TO 33-35` means: its first door, or else the doors on its side."""
        block, numbers = block_range(typed)
        keys = [f"{block}{hyphen}{number:02}" for number in numbers for hyphen in ("-", "")]
        listed = [key for key in keys if self._index.buildings_at(street, key)]
        if listed and listed[0] in keys[:2]:
            # A building with several entrances goes by its first number.
            listed = listed[:1]
        fault = faults.NUMBER_RANGE_END if len(listed) == 1 else faults.NUMBER_IN_RANGE
        return [DoorMeant(key, "", fault) for key in listed]

    def is_alone_in_range(self, building: Building, typed_door: str) -> bool:
        """Say whether a building is the only one of its street and town within a typed range, such as `1210-18`."""
        street = building.segment.street
        if street.has_hyphens:
            # Here a number with a hyphen is no range.
            return False
        numbers = number_range(typed_door)
        upwards = self._index.upwards(street, numbers.start, building.segment)
        values = takewhile(lambda value: value < numbers.stop, (door_value(other.door) for other in upwards))
        return sum(value in numbers for value in values) == 1

    def _find_doors_meant(self, typed: str) -> list[DoorMeant]:
        as_typed = DoorMeant(typed, "", 0)
        if is_padded(typed):
            return [as_typed, *self._find_doors_meant(typed.lstrip("0"))]
        others = door_readings(typed, hyphenated=self._index.vocabulary.is_hyphenated)
        return [as_typed, *(DoorMeant(*other) for other in others)]

    def _buildings_in(self, street: Street, door: str, places: Iterable[str]) -> Sequence[Building]:
        segment_numbers = {number for place in places for number in street.segment_numbers_by_place.get(place, ())}
        return self._index.buildings_on(street, door, segment_numbers) if segment_numbers else ()


def address_in(building: Building, unit: str) -> tuple[ListedAddress, int]:
    """Return the address of a typed unit, or else that of the building, with the faults."""
    address = building.address
    if not unit:
        found = 0 if building.own else faults.UNIT_MISSING
    elif not building.has_units:
        found = faults.UNIT_UNVERIFIED
    elif match := building.find_unit(unit):
        address = match.address
        found = faults.UNIT_RESPELLED if match.is_respelled else 0
        if match.has_rivals:
            found |= faults.UNIT_SEVERAL
    else:
        found = faults.UNIT_UNKNOWN
    if address.is_retired:
        found |= faults.RETIRED
    return address, found
