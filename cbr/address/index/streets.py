"""A listed street, and its parts in each place."""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from cbr.address.parse.doors import door_value

# A street's doors are stored together by hundreds.
NUMBERS_PER_BLOCK = 100


class ListedPlace(NamedTuple):
    """Where a segment lies. A town is its `town_key`, and whatever the list does not say is blank."""

    town: str
    state: str
    zip: str
    urbanization: str
    # Another name of the town, such as a municipality's beside the post office's.
    alt_town: str

    def is_in(self, town: str) -> bool:
        """Say whether it lies in a town, by either name. A blank town is that of a place that names none."""
        return town == self.town or (bool(town) and town == self.alt_town)


class StoredSegment(NamedTuple):
    """A segment as the index keeps it.

    Attributes:
        low, high: the keys of its first and last door.
        blocks: the blocks in which it has doors.
        line: its street and place, as the list writes them.
    """

    place: Sequence[str]
    low: str
    high: str
    blocks: list[int]
    line: str


class Segment:
    """A street's part in one town and ZIP."""

    __slots__ = ("blocks", "high", "line", "low", "place", "street")

    def __init__(self, street: "Street", stored: StoredSegment) -> None:
        self.street = street
        self.place = ListedPlace(*stored.place)
        self.low = stored.low
        self.high = stored.high
        self.blocks = stored.blocks
        self.line = stored.line

    @property
    def key(self) -> str:
        """What tells it from every other segment of the list."""
        return segment_key(self.street.key, self.place)

    def spans(self, door: str) -> bool:
        """Say whether a door lies between its first and its last."""
        return door_order(self.low) <= door_order(door) <= door_order(self.high)

    def shares_town_with(self, other: "Segment") -> bool:
        """Say whether another segment of the street is in the same town and state."""
        return self.place.town == other.place.town and self.place.state == other.place.state


class Street:
    """One street of the list, in all the towns that have a street of just that name, type and directionals.

    Attributes:
        key: its `Parts.identity`.
        text: the first of the ways in which the list writes it. Streets are ordered by this.
        is_padded: whether a leading zero makes another door here, as the list has both `0120` and `120`.
        has_hyphens: whether it has doors such as `34-17`.
        blocks: the number of its buildings in each block that has any, in order.
    """

    def __init__(self, key: str, stored: str) -> None:
        text, is_padded, has_hyphens, segments, blocks, building_counts = json.loads(stored)
        self.key = key
        self.text: str = text
        self.is_padded: bool = is_padded
        self.has_hyphens: bool = has_hyphens
        self.segments = [Segment(self, StoredSegment(*segment)) for segment in segments]
        self.blocks: dict[int, int] = dict(zip(blocks, building_counts, strict=True))

    @property
    def building_count(self) -> int:
        """The number of its buildings."""
        return sum(self.blocks.values())

    @cached_property
    def segment_by_zip(self) -> dict[str, Segment]:
        """Its first segment in each ZIP."""
        return {segment.place.zip: segment for segment in reversed(self.segments) if segment.place.zip}

    @cached_property
    def segment_by_town(self) -> dict[str, Segment]:
        """Its first segment in each town, by either name."""
        by_other_name = {segment.place.alt_town: segment for segment in reversed(self.segments)}
        by_name = {segment.place.town: segment for segment in reversed(self.segments)}
        by_other_name.pop("", None)
        return by_other_name | by_name

    @cached_property
    def segment_numbers_by_place(self) -> dict[str, list[int]]:
        """The positions of its segments in each town, ZIP and state."""
        numbers: dict[str, list[int]] = {}
        for number, segment in enumerate(self.segments):
            place = segment.place
            for part in filter(None, (place.town, place.alt_town, place.zip, place.state)):
                numbers.setdefault(part, []).append(number)
        return numbers

    @cached_property
    def blocks_by_town(self) -> dict[tuple[str, str], list[int]]:
        """Its blocks in each town and state, in order."""
        blocks: dict[tuple[str, str], set[int]] = {}
        for segment in self.segments:
            blocks.setdefault((segment.place.town, segment.place.state), set()).update(segment.blocks)
        return {town: sorted(numbers) for town, numbers in blocks.items()}


def street_text(
    text: str, is_padded: bool, has_hyphens: bool, segments: list[StoredSegment], blocks: dict[int, int]
) -> str:
    """Return what the index keeps of a street, which `Street` reads."""
    return json.dumps(
        [text, is_padded, has_hyphens, segments, list(blocks), list(blocks.values())], separators=(",", ":")
    )


def segment_key(street_key: str, place: ListedPlace) -> str:
    """Return the `Segment.key` of a street's part in a place."""
    return ";".join([street_key, place.town, place.state, place.zip, place.urbanization])


def door_order(door: str) -> tuple[int, str]:
    """Return what sorts doors along a street: `9`, `10`, `10A`."""
    return door_value(door), door


@lru_cache(maxsize=100_000)
def block_of(door: str) -> int:
    """Return the block in which a door is stored."""
    return door_value(door) // NUMBERS_PER_BLOCK
