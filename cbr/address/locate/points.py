"""Places between the points of a list's own addresses."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from cbr.address.index.address_index import AddressIndex
from cbr.address.index.buildings import Building
from cbr.address.index.case_points import Point
from cbr.address.index.streets import Segment
from cbr.address.output import formatting
from cbr.address.output.outcome import Location
from cbr.address.parse.doors import door_value, prefix_and_number

# Between neighbours further apart, a number's place is too uncertain. A block's buildings lie no further apart either.
_FARTHEST_METRES = 400
# A seventh decimal of a degree is a centimetre.
_DIGITS = 7


class _Placed(NamedTuple):
    """A building that has a point: its number along the street, and its door as the list writes it."""

    number: int
    point: Point
    door: str


def rounded(lon: float, lat: float) -> Point:
    """Return a point that was worked out, without the digits that mean nothing."""
    return Point(round(lon, _DIGITS), round(lat, _DIGITS))


def interpolated(index: AddressIndex, segment: Segment, door: str) -> Location | None:
    """Place a house number between its nearest listed neighbours on the same side of the street."""
    prefix, number = prefix_and_number(door)
    value = door_value(door)

    def on_same_side(buildings: Iterable[Building]) -> Iterator[_Placed]:
        return (placed for placed in _placed(index, buildings, prefix) if placed.number % 2 == number % 2)

    upwards = index.upwards(segment.street, value, segment)
    if any(map(str.isdigit, prefix)):
        # The doors that begin with `34-` or `W180N` lie together, though not in the order of their numbers.
        together = takewhile(lambda building: door_value(building.door) == value, upwards)
        side = sorted(on_same_side(together), key=lambda placed: placed.number)
        below = next((placed for placed in reversed(side) if placed.number <= number), None)
        above = next((placed for placed in side if placed.number >= number), None)
    else:
        below = next(on_same_side(index.downwards(segment.street, value + 1, segment)), None)
        above = next(on_same_side(upwards), None)
    if not below or not above or below.point.metres_to(above.point) > _FARTHEST_METRES:
        return None

    share = (number - below.number) / max(above.number - below.number, 1)
    lon = below.point.lon + (above.point.lon - below.point.lon) * share
    lat = below.point.lat + (above.point.lat - below.point.lat) * share
    between = f"at {below.door}" if below.door == above.door else f"between {below.door} and {above.door}"
    return Location(rounded(lon, lat), "interpolated", between)


def middle_of_block(index: AddressIndex, segment: Segment, low: int, high: int) -> Point | None:
    """Return the middle of the buildings from one number to another, in a segment's town, if they lie together."""
    upwards = index.upwards(segment.street, low, segment)
    within = takewhile(lambda building: door_value(building.door) <= high, upwards)
    points = [placed.point for placed in _placed(index, within, prefix="")]
    if not points:
        return None
    south_west = Point(min(point.lon for point in points), min(point.lat for point in points))
    north_east = Point(max(point.lon for point in points), max(point.lat for point in points))
    if south_west.metres_to(north_east) > _FARTHEST_METRES:
        return None
    return Point((south_west.lon + north_east.lon) / 2, (south_west.lat + north_east.lat) / 2)


def _placed(index: AddressIndex, buildings: Iterable[Building], prefix: str) -> Iterator[_Placed]:
    """Yield the buildings that have a point, and whose doors begin with a prefix."""
    reader = index.vocabulary.points
    if reader is None:
        return
    for building in buildings:
        building_prefix, number = prefix_and_number(building.door)
        if building_prefix != prefix:
            continue
        case = building.address.case()
        point = reader.point_of(case)
        if point:
            yield _Placed(number, point, formatting.door(case))
