"""Places between the points of a list's own addresses."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from cbr.address.index.address_index import AddressIndex
from cbr.address.index.buildings import Building
from cbr.address.index.streets import Segment
from cbr.address.output import formatting
from cbr.address.output.outcome import Location
from cbr.address.parse.doors import door_value, is_hyphenated, prefix_and_number
from cbr.earth import Point

# Between neighbours further apart, a number's place is too uncertain. A block's buildings lie no further apart either.
_FARTHEST_METRES = 400
# A seventh decimal of a degree is a centimetre.
_DIGITS = 7
# A place that is worked out may be off by this share of the stretch that it lies on, and by a street's width at least.
MARGIN_SHARE = 1 / 3
LEAST_MARGIN_METRES = 15
_NO_BEND = Point(0, 0)


class _Placed(NamedTuple):
    """A building that has a point: its numbers along the street, and its door as the list writes it.

    `low` and `high` differ only for a door such as `104-114`.
    """

    low: int
    high: int
    point: Point
    door: str


class Neighbours(NamedTuple):
    """The points of the buildings on either side of a house number, which lies at a `share` of the way between them."""

    below: Point
    above: Point
    share: float
    in_words: str

    def location(self, bend: Point = _NO_BEND) -> Location:
        """Return the number's place. `bend` is the step in degrees from the straight line to a curved street."""
        straight = self.below.towards(self.above, self.share)
        point = rounded(straight.lon + bend.lon, straight.lat + bend.lat)
        return Location(point, "interpolated", margin_within(self.below.metres_to(self.above)), self.in_words)


def margin_within(metres: float) -> float:
    """Return how far off a door may be that is placed by its number on a stretch of street."""
    return max(MARGIN_SHARE * metres, LEAST_MARGIN_METRES)


def rounded(lon: float, lat: float) -> Point:
    """Return a point that was worked out, without the digits that mean nothing."""
    return Point(round(lon, _DIGITS), round(lat, _DIGITS))


def neighbours_of(index: AddressIndex, segment: Segment, door: str) -> Neighbours | None:
    """Return a house number's nearest listed neighbours on the same side of the street, if they lie together."""
    prefix, number = prefix_and_number(door)
    value = door_value(door)

    def on_same_side(buildings: Iterable[Building]) -> Iterator[_Placed]:
        return (placed for placed in _placed(index, buildings, prefix) if placed.low % 2 == number % 2)

    upwards = index.upwards(segment.street, value, segment)
    if any(map(str.isdigit, prefix)):
        # The doors that begin with `34-` or `W180N` lie together, though not in the order of their numbers.
        together = takewhile(lambda building: door_value(building.door) == value, upwards)
        side = sorted(on_same_side(together), key=lambda placed: placed.low)
        below = next((placed for placed in reversed(side) if placed.low <= number), None)
        above = next((placed for placed in side if placed.low >= number), None)
    else:
        below = next(on_same_side(index.downwards(segment.street, value + 1, segment)), None)
        above = below if below and below.high >= number else next(on_same_side(upwards), None)
    if not below or not above or below.point.metres_to(above.point) > _FARTHEST_METRES:
        return None
    if below.door == above.door:
        return Neighbours(below.point, above.point, 0, f"at {below.door}")
    share = (number - below.high) / max(above.low - below.high, 1)
    return Neighbours(below.point, above.point, share, f"between {below.door} and {above.door}")


def middle_of_block(index: AddressIndex, segment: Segment, low: int, high: int) -> Location | None:
    """Return the middle of the buildings from one number to another, in a segment's town, if they lie together."""
    upwards = index.upwards(segment.street, low, segment)
    within = takewhile(lambda building: door_value(building.door) <= high, upwards)
    points = [placed.point for placed in _placed(index, within, prefix="")]
    if not points:
        return None
    south_west = Point(min(point.lon for point in points), min(point.lat for point in points))
    north_east = Point(max(point.lon for point in points), max(point.lat for point in points))
    metres = south_west.metres_to(north_east)
    if metres > _FARTHEST_METRES:
        return None
    return Location(south_west.towards(north_east, 0.5), "block", margin_within(metres))


def _placed(index: AddressIndex, buildings: Iterable[Building], prefix: str) -> Iterator[_Placed]:
    """Yield the buildings that have a point, and whose doors begin with a prefix."""
    reader = index.vocabulary.points
    if reader is None:
        return
    for building in buildings:
        building_prefix, low, high = _numbers_of(building, wants_plain=not prefix)
        if building_prefix != prefix:
            continue
        case = building.address.case()
        point = reader.point_of(case)
        if point:
            yield _Placed(low, high, point, formatting.door(case))


def _numbers_of(building: Building, *, wants_plain: bool) -> tuple[str, int, int]:
    """Return a door's prefix, and its first and last number. Among plain numbers, `104-114` is a range of them."""
    prefix, number = prefix_and_number(building.door)
    first = door_value(building.door)
    is_rising = prefix.endswith("-") and first < number and first % 2 == number % 2
    segment = building.segment
    is_numbered_as_in_queens = is_hyphenated(segment.low) and is_hyphenated(segment.high)
    if wants_plain and is_rising and not is_numbered_as_in_queens:
        return "", first, number
    return prefix, number, number
