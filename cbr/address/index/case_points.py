"""The coordinates that a list gives its own addresses."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cbr.address.fields import plain_header

# The names of a list's longitude and latitude, the likeliest first. An import uses the first for columns it is told of.
COORDINATES = [
    ("point_lon", "point_lat"),
    ("geometry_lon", "geometry_lat"),
    *((lon, lat) for lat in ("lat", "latitude") for lon in ("lon", "longitude", "long", "lng")),
    ("x", "y"),
    ("pointx", "pointy"),
    ("xcoord", "ycoord"),
    ("xcoordinate", "ycoordinate"),
]
METRES_PER_DEGREE = 111_200
# No address lies south of this latitude. Every American longitude, read as a latitude, does.
SOUTHMOST = -60
_SOUND = "sound"
_UNSOUND = "unsound"


class Point(NamedTuple):
    """A place in degrees of WGS 84."""

    lon: float
    lat: float

    def metres_to(self, other: "Point") -> float:
        """Return the distance to a point that is near."""
        east = (other.lon - self.lon) * math.cos(math.radians(self.lat))
        north = other.lat - self.lat
        return math.hypot(east, north) * METRES_PER_DEGREE


class PointReader(NamedTuple):
    """Reads a case's point from two of the list's columns."""

    lon_column: str
    lat_column: str

    @classmethod
    def of(cls, columns: Iterable[str]) -> "PointReader | None":
        """Return the reader for a list with these columns, if two of them are coordinates."""
        by_plain_header = {plain_header(name): name for name in columns}
        for lon, lat in COORDINATES:
            lon_column = by_plain_header.get(plain_header(lon))
            lat_column = by_plain_header.get(plain_header(lat))
            if lon_column and lat_column:
                return cls(lon_column, lat_column)
        return None

    @classmethod
    def if_sound(cls, columns: Iterable[str], count_by_kind: Mapping[str, int]) -> "PointReader | None":
        """Return a list's reader, unless most of its coordinates are no degrees, or are swapped."""
        if count_by_kind.get(_UNSOUND, 0) > count_by_kind.get(_SOUND, 0):
            return None
        return cls.of(columns)

    def point_of(self, case: Mapping[str, Any]) -> Point | None:
        """Return a case's point, unless it has none that can be an address's. Many files write 0 for none."""
        lon = read_degrees(case.get(self.lon_column))
        lat = read_degrees(case.get(self.lat_column))
        if lon and lat and _is_in_range(lon, lat):
            return Point(lon, lat)
        return None

    def kind_of(self, case: Mapping[str, Any]) -> str:
        """Say whether a case's coordinates are sound or not, or return a blank if it has none."""
        lon = read_degrees(case.get(self.lon_column))
        lat = read_degrees(case.get(self.lat_column))
        if lon is None or lat is None or lon == lat == 0:
            return ""
        return _SOUND if _is_in_range(lon, lat) else _UNSOUND


def read_degrees(cell: object) -> float | None:
    """Return a cell as a number. One comma with no point is a decimal mark, and any other groups the thousands."""
    if cell is None:
        return None
    text = str(cell)
    if "," in text:
        is_decimal_mark = text.count(",") == 1 and "." not in text
        text = text.replace(",", "." if is_decimal_mark else "")
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _is_in_range(lon: float, lat: float) -> bool:
    return abs(lon) <= 180 and SOUTHMOST < lat < 90
