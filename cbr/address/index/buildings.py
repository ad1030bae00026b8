"""The buildings of one block of a street, and the addresses in each.

A block is stored with a line for each door. It is taken apart only as far as a search needs.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from cbr.address.fields import ID
from cbr.address.index.streets import Segment, Street
from cbr.address.parse.doors import unit_keys, without_floor

# None of these can stand in a clean text, or in JSON.
_DOORS = "\n"
_BUILDINGS = "\t"
_ADDRESSES = "\x1e"
_PARTS = "\x1f"
_RETIRED = "R"
_decode = json.JSONDecoder().raw_decode


class ListedAddress:
    """One case of the list.

    Attributes:
        stored: the values of its `columns`, as JSON. No two cases have the same.
        unit: its unit, cleaned, or a blank.
        label: its id and its line, once an answer has written them.
    """

    __slots__ = ("columns", "is_retired", "label", "stored", "unit")

    def __init__(self, columns: Sequence[str], stored: str, unit: str = "", is_retired: bool = False) -> None:
        self.columns = columns
        self.stored = stored
        self.unit = unit
        self.is_retired = is_retired
        self.label: tuple[str, str] | None = None

    def case(self) -> dict[str, Any]:
        """Return its values by column."""
        values, _ = _decode(self.stored)
        return dict(zip(self.columns, values, strict=True))

    @property
    def id(self) -> str:
        """Its case's id."""
        return self.case()[ID]


class UnitMatch(NamedTuple):
    """The address that has a typed unit: whether it is written otherwise there, and whether other units fit too."""

    address: ListedAddress
    is_respelled: bool
    has_rivals: bool


class Building:
    """One house number on a segment.

    Attributes:
        addresses: its cases, the current ones first.
        own: its first case with no unit, if it has one.
        address: the case that stands for it: its own, or else that of its first unit.
    """

    __slots__ = ("_distinct_units", "_units_by_key", "address", "addresses", "door", "has_units", "own", "segment")

    def __init__(self, segment: Segment, door: str, addresses: list[ListedAddress]) -> None:
        self.segment = segment
        self.door = door
        self.addresses = addresses
        self.own: ListedAddress | None = None
        self.has_units = False
        for address in addresses:
            if address.unit:
                self.has_units = True
            elif self.own is None:
                self.own = address
        self.address = self.own or addresses[0]
        self._distinct_units: list[ListedAddress] | None = None
        self._units_by_key: dict[str, list[ListedAddress]] | None = None

    def is_same(self, other: "Building") -> bool:
        """Say whether another is this building, perhaps read at another time."""
        return self.address.stored == other.address.stored

    def units(self) -> list[ListedAddress]:
        """Return the first case of each of its units."""
        if self._distinct_units is None:
            first_by_key: dict[str, ListedAddress] = {}
            for address in self.addresses:
                if address.unit:
                    first_by_key.setdefault(unit_keys(address.unit)[0], address)
            self._distinct_units = list(first_by_key.values())
        return self._distinct_units

    def find_unit(self, typed: str) -> UnitMatch | None:
        """Return the case of a typed unit: by ever looser keys, and last with its floor left out."""
        typed_keys = unit_keys(typed)
        alike = self._units_like(typed_keys[-1])
        for level, typed_key in enumerate(typed_keys):
            fitting = [address for address in alike if unit_keys(address.unit)[level] == typed_key]
            if fitting:
                return _first_of(fitting, is_respelled=level > 0)
        fitting = self._units_like(unit_keys(without_floor(typed))[-1])
        return _first_of(fitting, is_respelled=True) if fitting else None

    def _units_like(self, loosest_key: str) -> list[ListedAddress]:
        """Return the cases whose unit has this as the loosest of its `unit_keys`."""
        if self._units_by_key is None:
            units_by_key: dict[str, list[ListedAddress]] = {}
            for address in self.addresses:
                if address.unit:
                    units_by_key.setdefault(unit_keys(address.unit)[-1], []).append(address)
            self._units_by_key = units_by_key
        return self._units_by_key.get(loosest_key, [])


def _first_of(fitting: list[ListedAddress], *, is_respelled: bool) -> UnitMatch:
    has_rivals = len(fitting) > 1 and len({unit_keys(address.unit)[0] for address in fitting}) > 1
    return UnitMatch(fitting[0], is_respelled, has_rivals)


class Block:
    """The doors of one street in one hundred of numbers."""

    __slots__ = ("_buildings", "_columns", "_street", "_texts_by_door", "lines_by_door")

    def __init__(self, street: Street, columns: Sequence[str], stored: str) -> None:
        self._street = street
        self._columns = columns
        self._buildings: dict[str, list[Building]] = {}
        self._texts_by_door: dict[str, dict[int, str]] = {}
        # In the order of the street.
        self.lines_by_door: dict[str, str] = {}
        for line in stored.split(_DOORS):
            door, _, buildings = line.partition(_BUILDINGS)
            self.lines_by_door[door] = buildings

    def buildings_at(self, door: str) -> Sequence[Building]:
        """Return the buildings with a house number: one for each segment that has it."""
        if door in self._buildings:
            return self._buildings[door]
        if door not in self.lines_by_door:
            return ()
        buildings = [self._read_building(door, stored) for stored in self.lines_by_door[door].split(_BUILDINGS)]
        self._buildings[door] = buildings
        return buildings

    def buildings_on(self, door: str, segment_numbers: Iterable[int]) -> list[Building]:
        """Return the buildings with a house number on some of the street's segments, and take no other apart."""
        if door not in self.lines_by_door:
            return []
        texts_by_segment = self._texts_by_segment(door)
        wanted = sorted(texts_by_segment.keys() & segment_numbers)
        return [self._read_building(door, texts_by_segment[number]) for number in wanted]

    def nth_building(self, position: int) -> Building:
        """Return a building by its position along the block, from 0."""
        for door, line in self.lines_by_door.items():
            building_count = line.count(_BUILDINGS) + 1
            if position < building_count:
                return self.buildings_at(door)[position]
            position -= building_count
        raise IndexError(position)

    def _texts_by_segment(self, door: str) -> dict[int, str]:
        """Return the text of each building with a house number, by its segment's position on the street."""
        if door not in self._texts_by_door:
            texts = self.lines_by_door[door].split(_BUILDINGS)
            self._texts_by_door[door] = {int(text.partition(_ADDRESSES)[0]): text for text in texts}
        return self._texts_by_door[door]

    def _read_building(self, door: str, stored: str) -> Building:
        segment_number, *stored_addresses = stored.split(_ADDRESSES)
        addresses = []
        for stored_address in stored_addresses:
            unit, status, values = stored_address.split(_PARTS)
            addresses.append(ListedAddress(self._columns, values, unit, status == _RETIRED))
        return Building(self._street.segments[int(segment_number)], door, addresses)


def block_text(addresses: Iterable[tuple[str, int, ListedAddress]]) -> str:
    """Return what the index keeps of a block. Each address comes with its door and its segment's number, in order."""
    pieces = []
    last_door = None
    last_segment_number = None
    for door, segment_number, address in addresses:
        if door != last_door:
            pieces.append(f"{_DOORS}{door}")
        if door != last_door or segment_number != last_segment_number:
            pieces.append(f"{_BUILDINGS}{segment_number}")
        status = _RETIRED if address.is_retired else ""
        pieces.append(f"{_ADDRESSES}{address.unit}{_PARTS}{status}{_PARTS}{address.stored}")
        last_door = door
        last_segment_number = segment_number
    return "".join(pieces).removeprefix(_DOORS)


def stored_cases(block: str) -> Iterator[str]:
    """Yield the `ListedAddress.stored` of every case in a block's text."""
    for stored_building in block.replace(_DOORS, _BUILDINGS).split(_BUILDINGS):
        for stored_address in stored_building.split(_ADDRESSES)[1:]:
            yield stored_address.rpartition(_PARTS)[2]
