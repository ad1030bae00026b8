"""The listed buildings nearest to a house number that the list lacks."""

from itertools import islice

from cbr.address.index.address_index import AddressIndex
from cbr.address.index.buildings import Building
from cbr.address.index.streets import Segment, Street
from cbr.address.parse.doors import door_value

_LOOKED_AT_EACH_WAY = 4


def neighbours(index: AddressIndex, segment: Segment, number: int) -> list[Building]:
    """Return the buildings around a number on a segment's street and in its town, the nearest first."""
    below = list(islice(index.downwards(segment.street, number, segment), _LOOKED_AT_EACH_WAY))
    above = list(islice(index.upwards(segment.street, number, segment), _LOOKED_AT_EACH_WAY))

    def distance(building: Building) -> float:
        apart = abs(door_value(building.door) - number)
        # The same side of the street comes first where it is about as near, and then the same ZIP.
        for_other_side = 1.5 if apart % 2 else 0
        for_other_zip = 0 if building.segment.place == segment.place else 0.5
        return apart + for_other_side + for_other_zip

    return sorted([*reversed(below), *above], key=distance)


def segment_with_nearest(index: AddressIndex, street: Street, number: int) -> Segment:
    """Return the segment of a street that has the nearest number, in whatever town."""
    if len(street.segments) == 1:
        return street.segments[0]
    nearest = [*islice(index.downwards(street, number), 1), *islice(index.upwards(street, number), 1)]
    return min(nearest, key=lambda building: abs(door_value(building.door) - number)).segment
