"""Places on the earth, and the distances between them."""

import math
from typing import NamedTuple

METRES_PER_DEGREE = 111_200


class Point(NamedTuple):
    """A place in degrees of WGS 84."""

    lon: float
    lat: float

    def metres_to(self, other: "Point") -> float:
        """Return the distance along a great circle, by the haversine formula."""
        north = math.sin(math.radians(other.lat - self.lat) / 2)
        east = math.sin(math.radians(other.lon - self.lon) / 2)
        narrowing = math.cos(math.radians(self.lat)) * math.cos(math.radians(other.lat))
        half_chord = math.sqrt(north**2 + narrowing * east**2)
        angle = 2 * math.asin(min(half_chord, 1))
        return math.degrees(angle) * METRES_PER_DEGREE

    def towards(self, other: "Point", share: float) -> "Point":
        """Return the point at a share of the way to another that is near."""
        return Point(self.lon + (other.lon - self.lon) * share, self.lat + (other.lat - self.lat) * share)
