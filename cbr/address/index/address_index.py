"""An address list as streets, buildings and units, read from the base as a search meets them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from cbr.address.index import entries
from cbr.address.index.buildings import Block, Building
from cbr.address.index.list_vocabulary import ListVocabulary, StoredVocabulary
from cbr.address.index.names import Names
from cbr.address.index.streets import NUMBERS_PER_BLOCK, Segment, Street, block_of
from cbr.address.index.word_tables import WordTable
from cbr.address.parse.doors import door_key, door_value, is_padded
from cbr.store.lookups import Lookups

_MOST_STREETS_HELD = 20_000
_MOST_NAMES_HELD = 50_000
# The blocks in memory are dropped when their stored texts add up to this.
_MOST_BLOCK_CHARACTERS = 50_000_000


class NamedStreet(NamedTuple):
    """One way to read a listed street: its name's words in full, and its `Parts.affixes` joined by commas."""

    name: str
    affixes: str
    street: Street


class AddressIndex:
    """One list at one revision. Memory follows what has been searched for, up to a bound, and not the list."""

    def __init__(self, lookups: Lookups) -> None:
        self.lookups = lookups
        self.vocabulary = ListVocabulary(StoredVocabulary.read(lookups.text(entries.VOCABULARY)))
        self.names = Names(lookups)
        self.street = lru_cache(maxsize=_MOST_STREETS_HELD)(self._read_street)
        self.streets_named = lru_cache(maxsize=_MOST_NAMES_HELD)(self._read_name)
        self._streets_by_name = WordTable(lookups, entries.NAME)
        self._blocks: dict[tuple[str, int], Block] = {}
        self._block_characters = 0

    def door_key(self, text: str) -> str:
        """Return one spelling of a typed house number. It keeps a leading zero if that counts anywhere in the list."""
        if self.vocabulary.has_padded_doors and is_padded(text):
            return f"0{door_key(text)}"
        return door_key(text)

    def buildings_at(self, street: Street, door: str) -> Sequence[Building]:
        """Return a street's buildings with a house number: one for each place that has it."""
        block = block_of(door)
        if block not in street.blocks:
            return ()
        return self._block(street, block).buildings_at(door)

    def buildings_on(self, street: Street, door: str, segment_numbers: Iterable[int]) -> Sequence[Building]:
        """Return the buildings with a house number on the segments at these positions of a street."""
        block = block_of(door)
        if block not in street.blocks:
            return ()
        return self._block(street, block).buildings_on(door, segment_numbers)

    def streets_with_door(self, door: str) -> list[Street]:
        """Return the streets that have a house number, in their order."""
        streets = map(self.street, self.lookups.lines(entries.DOOR + door))
        return sorted(streets, key=lambda street: street.text)

    def all_streets(self) -> Iterator[Street]:
        """Yield every street."""
        for key, text in self.lookups.starting_with(entries.STREET):
            yield Street(key.removeprefix(entries.STREET), text)

    def segment(self, key: str) -> Segment:
        """Return the segment with this `Segment.key`."""
        street = self.street(key.partition(";")[0])
        return next(segment for segment in street.segments if segment.key == key)

    def first_building(self, segment: Segment) -> Building:
        """Return the building with the lowest number on a segment."""
        block = self._block(segment.street, block_of(segment.low))
        return next(building for building in block.buildings_at(segment.low) if building.segment.place == segment.place)

    def nth_building(self, street: Street, position: int) -> Building:
        """Return a street's building by its position along the street, from 0."""
        for block_number, building_count in street.blocks.items():
            if position < building_count:
                return self._block(street, block_number).nth_building(position)
            position -= building_count
        raise IndexError(position)

    def upwards(self, street: Street, number: int, town_of: Segment | None = None) -> Iterator[Building]:
        """Yield a street's buildings from a number on: all of them, or those in the town of one segment."""
        blocks = _blocks_in_town(street, town_of)
        for block_number in blocks[bisect_left(blocks, number // NUMBERS_PER_BLOCK) :]:
            block = self._block(street, block_number)
            doors = list(block.lines_by_door)
            for door in doors[bisect_left(doors, number, key=door_value) :]:
                yield from _in_town(block.buildings_at(door), town_of)

    def downwards(self, street: Street, number: int, town_of: Segment | None = None) -> Iterator[Building]:
        """Yield a street's buildings below a number, the nearest first. `town_of` is as for `upwards`."""
        blocks = _blocks_in_town(street, town_of)
        for block_number in reversed(blocks[: bisect_right(blocks, number // NUMBERS_PER_BLOCK)]):
            block = self._block(street, block_number)
            doors = list(block.lines_by_door)
            for door in reversed(doors[: bisect_left(doors, number, key=door_value)]):
                yield from reversed(_in_town(block.buildings_at(door), town_of))

    def _read_street(self, key: str) -> Street:
        return Street(key, self.lookups.text(entries.STREET + key))

    def _read_name(self, key: str) -> list[NamedStreet]:
        """Return the streets that can be read as having the name with this `Parts.key`."""
        readings = [line.split("\t") for line in self._streets_by_name.lines(key)]
        return [NamedStreet(name, affixes, self.street(street_key)) for name, affixes, street_key in readings]

    def _block(self, street: Street, number: int) -> Block:
        block = self._blocks.get((street.key, number))
        if block:
            return block
        text = self.lookups.text(f"{entries.BLOCK}{street.key} {number}")
        self._block_characters += len(text)
        if self._block_characters > _MOST_BLOCK_CHARACTERS:
            self._blocks = {}
            self._block_characters = len(text)
        block = Block(street, self.vocabulary.columns, text)
        self._blocks[street.key, number] = block
        return block


def _blocks_in_town(street: Street, segment: Segment | None) -> list[int]:
    if segment is None:
        return list(street.blocks)
    return street.blocks_by_town[segment.place.town, segment.place.state]


def _in_town(buildings: Sequence[Building], segment: Segment | None) -> Sequence[Building]:
    if segment is None:
        return buildings
    return [building for building in buildings if segment.shares_town_with(building.segment)]
