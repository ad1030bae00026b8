"""The coordinates that a list gives its own addresses."""

import math
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from cbr.address.fields import ID, plain_header
from cbr.address.index.state_boxes import is_outside_state
from cbr.address.index.stray_points import cell_of
from cbr.earth import Point
from cbr.minus import with_plain_sign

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
# No address lies south of this latitude. Every American longitude, read as a latitude, does.
SOUTHMOST = -60
# The coordinates 0, 0 stand for none, and a change of coordinate system leaves them a little beside that.
NULL_ISLAND_DEGREES = 1


class PointKind(StrEnum):
    """What a case's coordinates are worth."""

    SOUND = "sound"
    NO_DEGREES = "unsound"
    OUTSIDE_STATE = "outside"


class PointReader(NamedTuple):
    """Reads a case's point from two of the list's columns.

    The cases with `stray_ids`, and those in `lonely_cells`, lie far from all their neighbours and have no point.
    """

    lon_column: str
    lat_column: str
    stray_ids: frozenset[str] = frozenset()
    lonely_cells: frozenset[str] = frozenset()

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

    @property
    def columns(self) -> tuple[str, str]:
        """The columns of the longitude and of the latitude."""
        return self.lon_column, self.lat_column

    def point_of(self, case: Mapping[str, Any]) -> Point | None:
        """Return a case's point, unless it has none that can be its address's."""
        point, kind = self.judged(case)
        if point is None or kind != PointKind.SOUND or case.get(ID) in self.stray_ids:
            return None
        if self.lonely_cells and cell_of(point) in self.lonely_cells:
            return None
        return point

    def judged(self, case: Mapping[str, Any]) -> tuple[Point, PointKind] | tuple[None, None]:
        """Return a case's coordinates, if it has any, and what they are worth by themselves."""
        lon = read_degrees(case.get(self.lon_column))
        lat = read_degrees(case.get(self.lat_column))
        # Many files write 0 for none.
        if not lon or not lat or max(abs(lon), abs(lat)) < NULL_ISLAND_DEGREES:
            return None, None
        point = Point(lon, lat)
        if not _is_in_range(lon, lat):
            return point, PointKind.NO_DEGREES
        if is_outside_state(point, case.get("state"), case.get("zip")):
            return point, PointKind.OUTSIDE_STATE
        return point, PointKind.SOUND


def read_degrees(cell: object) -> float | None:
    """Return a cell as a number. One comma with no point is a decimal mark, and any other groups the thousands."""
    if cell is None:
        return None
    text = with_plain_sign(str(cell))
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
