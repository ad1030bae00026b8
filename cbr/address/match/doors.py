"""From a street to its buildings with the typed house number, and from a building to its unit."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.buildings import Building, ListedAddress
from cbr.address.index.streets import Street
from cbr.address.match.places import TypedPlace
from cbr.address.parse.doors import door_readings, door_value, is_padded, number_range

# Of a door that more places have than this, only those in the typed place are weighed, beside a few others.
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
        self._positions_by_place = lru_cache(maxsize=1_000)(self._group_by_place)

    def buildings(self, street: Street, door: str, place: TypedPlace) -> Sequence[Building]:
        """Return the buildings with a door on a street that are worth weighing."""
        buildings = self._index.buildings_at(street, door)
        if len(buildings) <= _CROWDED:
            return buildings
        positions_by_place = self._positions_by_place(street, door)
        positions = set(range(_FEW_OTHERS))
        for part in (*place.towns, *place.towns_of_zip, place.zip, place.state):
            positions.update(positions_by_place.get(part, [])[:_FEW_OTHERS])
        return [buildings[position] for position in sorted(positions)]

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

    def _group_by_place(self, street: Street, door: str) -> dict[str, list[int]]:
        """Return the positions of a door's buildings by each town, ZIP and state."""
        positions: dict[str, list[int]] = {}
        for position, building in enumerate(self._index.buildings_at(street, door)):
            place = building.segment.place
            for part in filter(None, (place.town, place.alt_town, place.zip, place.state)):
                positions.setdefault(part, []).append(position)
        return positions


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
