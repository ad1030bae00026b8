"""The points of a list's own addresses, and places between them."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.address.arrays import expand, located, pair
from cbr.address.index.address_index import AddressIndex
from cbr.address.locate.geometry import coordinate_fault, distances, points_where, valid
from cbr.address.output.formatting import door_parts
from cbr.address.parse.columns import plain_header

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
# Between neighbours further apart, a number's place is too uncertain. A block's buildings lie no further apart either.
_FARTHEST_METRES = 400
# The second code of a `pair` stays below this.
_CODE_LIMIT = 2**31


def coordinate_columns(columns: Iterable[str]) -> tuple[str, str] | None:
    """Return a list's columns of longitude and latitude, if it has them."""
    by_plain_header = {plain_header(name): name for name in columns}
    for lon, lat in COORDINATES:
        lon_column = by_plain_header.get(plain_header(lon))
        lat_column = by_plain_header.get(plain_header(lat))
        if lon_column and lat_column:
            return lon_column, lat_column
    return None


def as_points(lon: pl.Series, lat: pl.Series) -> np.ndarray:
    """Return columns of text as rows of two numbers, with NaN for what is no number."""
    return np.column_stack([_as_numbers(lon), _as_numbers(lat)])


def _as_numbers(texts: pl.Series) -> np.ndarray:
    # One comma with no point is a decimal mark, and any other groups the thousands.
    with_point = texts.cast(pl.String).str.replace(r"^([^.,]*),([^.,]*)$", "$1.$2")
    return with_point.str.replace_all(",", "").cast(pl.Float64, strict=False).to_numpy()


class _Buildings(NamedTuple):
    """The buildings that have a point, sorted by side of street and then by number.

    Attributes:
        keys: each building's `pair` of side and number.
        rows: each building's row in the list.
        side_keys: the `_side_key` of each side, sorted. A side is a position in this.
    """

    keys: np.ndarray
    rows: np.ndarray
    side_keys: np.ndarray


class ListPoints:
    """The coordinates of a list's cases.

    Attributes:
        exist: whether the list has coordinates that can be used.
        points: each case's point, or NaN. It is empty if there are none.
    """

    def __init__(self, index: AddressIndex, settled: "ListPoints | None" = None) -> None:
        """`settled` has the points of the list before cases were added. If they exist, only the added are read."""
        self._index = index
        self.points: np.ndarray = settled.points if settled else np.zeros((0, 2))
        self.exist = False
        columns = coordinate_columns(index.cases.columns)
        if not columns:
            return
        unread = index.cases[len(self.points) :]
        new_points = as_points(unread[columns[0]], unread[columns[1]])
        if len(self.points) or not coordinate_fault(new_points):
            self.exist = True
            self.points = np.vstack([self.points, valid(new_points)])

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return the point of each case, and NaN for -1 or a case with none."""
        if not len(self.points):
            return _no_points(len(rows))
        return points_where(rows >= 0, self.points[rows])

    def between(self, segment: np.ndarray, doors: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Interpolate house numbers between their nearest listed neighbours on the same side of the street.

        Return a point or NaN for each number, and the rows of its lower and its higher neighbour.
        """
        buildings = self._buildings
        prefix, number = _prefix_and_number(doors)
        if not len(buildings.keys):
            return _no_points(len(number)), np.full((len(number), 2), -1)

        side = self._side(segment, prefix, number % 2)
        last = len(buildings.keys) - 1
        below = (np.searchsorted(buildings.keys, pair(side, number), "right") - 1).clip(0, last)
        above = np.searchsorted(buildings.keys, pair(side, number)).clip(0, last)
        # For a neighbour that lies on another side, these fall outside the range of a code.
        low = buildings.keys[below] - pair(side, 0)
        high = buildings.keys[above] - pair(side, 0)
        is_on_side = (side >= 0) & (low >= 0) & (high < _CODE_LIMIT)
        is_between = (low <= number) & (number <= high)

        start = self.points[buildings.rows[below]]
        stop = self.points[buildings.rows[above]]
        is_close = distances(start, stop) <= _FARTHEST_METRES
        share = (number - low) / np.maximum(high - low, 1)
        points = start + (stop - start) * share[:, None]
        neighbours = np.column_stack([buildings.rows[below], buildings.rows[above]])
        return points_where(is_on_side & is_between & is_close, points), neighbours

    def of_blocks(self, segment: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Return the middle of the buildings with numbers in each range, or NaN."""
        buildings = self._buildings
        south_west = _no_points(len(segment))
        north_east = _no_points(len(segment))
        for parity in (0, 1):
            side = self._side(segment, np.zeros_like(low), parity)
            starts = np.searchsorted(buildings.keys, pair(side, low))
            stops = np.searchsorted(buildings.keys, pair(side, high + 1))
            block, building = expand(starts, stops)
            points = self.points[buildings.rows[building]]
            np.fmin.at(south_west, block, points)
            np.fmax.at(north_east, block, points)
        is_compact = distances(south_west, north_east) <= _FARTHEST_METRES
        return points_where(is_compact, (south_west + north_east) / 2)

    def _side_key(self, segment: np.ndarray, prefix: np.ndarray, parity: np.ndarray | int) -> np.ndarray:
        """Return one key for the odd or the even numbers with one prefix on one stretch of street."""
        return pair(2 * self._index.stretches[segment] + parity, prefix)

    def _side(self, segment: np.ndarray, prefix: np.ndarray, parity: np.ndarray | int) -> np.ndarray:
        """Return the number of each side of a street, or -1 where the list has no building on it."""
        return located(self._buildings.side_keys, self._side_key(segment, prefix, parity))

    @cached_property
    def _buildings(self) -> _Buildings:
        buildings = self._index.buildings
        door_prefix, door_number = _prefix_and_number(self._index.parts["doors"]["key"])
        number = door_number[buildings.door]
        side_key = self._side_key(buildings.segment, door_prefix[buildings.door], number % 2)
        side_keys, side = np.unique(side_key, return_inverse=True)
        keys = pair(side, number)

        rows = self._index.row_of(slice(None))
        lon = self.of_rows(rows)[:, 0]
        with_point = np.flatnonzero(~np.isnan(lon))
        order = with_point[np.argsort(keys[with_point], kind="stable")]
        return _Buildings(keys[order], rows[order], side_keys)


def _no_points(count: int) -> np.ndarray:
    return np.full((count, 2), np.nan)


def _prefix_and_number(doors: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Split doors such as `N150` into a code for the prefix, which is 0 for none, and the number."""
    prefix, number = door_parts(pl.lit(doors))
    code = pl.when(prefix == "").then(0).otherwise(prefix.hash() % _CODE_LIMIT)
    parts = pl.select(code=code, number=number.fill_null(0))
    return parts["code"].to_numpy().astype(np.int64), parts["number"].to_numpy()
