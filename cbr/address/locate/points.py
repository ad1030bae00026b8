"""The points of a list's own addresses, and places between them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl

from cbr.address.arrays import expand, located, pair
from cbr.address.index.address_index import AddressIndex
from cbr.address.locate.geometry import coordinate_fault, distances, valid
from cbr.address.output.formatting import door_parts
from cbr.address.parse.columns import plain_header

# The names of a list's longitude and latitude, the likeliest first. An import uses the first for columns it is told of.
COORDINATES = [
    ("point_lon", "point_lat"),
    ("geometry_lon", "geometry_lat"),
    *((lon, lat) for lat in ("lat", "latitude") for lon in ("lon", "longitude", "long", "lng")),
    *(("x", "y"), ("pointx", "pointy"), ("xcoord", "ycoord"), ("xcoordinate", "ycoordinate")),
]
# Between neighbours further apart, a number's place is too uncertain. A block's buildings lie no further apart either.
_FARTHEST_METRES = 400


def coordinate_columns(columns: Iterable[str]) -> tuple[str, str] | None:
    """Return a list's columns of longitude and latitude, if it has them."""
    names = {plain_header(name): name for name in columns}
    pairs = (tuple(map(plain_header, own)) for own in COORDINATES)
    return next(((names[lon], names[lat]) for lon, lat in pairs if lon in names and lat in names), None)


def as_points(lon: pl.Series, lat: pl.Series) -> np.ndarray:
    """Return columns of text as rows of two numbers, with NaN for what is no number."""

    def numbers(texts: pl.Series) -> np.ndarray:
        # One comma with no point is a decimal mark, and any other groups the thousands.
        plain = texts.cast(pl.String).str.replace(r"^([^.,]*),([^.,]*)$", "$1.$2").str.replace_all(",", "")
        return plain.cast(pl.Float64, strict=False).to_numpy()

    return np.column_stack([numbers(lon), numbers(lat)])


class ListPoints:
    """The coordinates of a list's cases."""

    def __init__(self, index: AddressIndex, settled: "ListPoints | None" = None) -> None:
        """Of a list that was `settled` with sound points, only the added ones are read."""
        self._index, names = index, coordinate_columns(index.cases.columns)
        known = settled.points if settled else np.zeros((0, 2))
        points = as_points(*index.cases[len(known) :].select(names).iter_columns()) if names else None
        self.exist = points is not None and (len(known) > 0 or not coordinate_fault(points))
        self.points: np.ndarray = np.vstack([known, valid(points)]) if points is not None and self.exist else known

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return the point of each case, and NaN for -1 or a case with none."""
        if not len(self.points):
            return np.full((len(rows), 2), np.nan)
        return np.where((rows >= 0)[:, None], self.points[rows], np.nan)

    def between(self, segment: np.ndarray, doors: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Return a point for each number between its neighbours on the same side, or NaN, and the rows of these."""
        (keys, rows, _), (prefix, value) = self._sides, self._parts(doors)
        if not len(keys):
            return np.full((len(value), 2), np.nan), np.full((len(value), 2), -1)
        side = self._side(segment, prefix, value % 2)
        below = np.searchsorted(keys, pair(side, value), "right") - 1
        above = np.searchsorted(keys, pair(side, value))
        near = np.column_stack([below, above]).clip(0, len(keys) - 1)
        (low, high), (start, stop) = (keys[near] - pair(side, 0)[:, None]).T, self.points[rows[near].T]
        is_sure = (side >= 0) & (low >= 0) & (low <= value) & (value <= high) & (high < 2**31)
        is_sure &= distances(start, stop) <= _FARTHEST_METRES
        points = start + (stop - start) * ((value - low) / np.maximum(high - low, 1))[:, None]
        return np.where(is_sure[:, None], points, np.nan), rows[near]

    def of_blocks(self, segment: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Return the middle of the buildings with numbers in each range, or NaN."""
        (keys, rows, _), found = self._sides, np.full((len(segment), 2), np.nan)
        side = np.concatenate([self._side(segment, np.zeros_like(low), odd) for odd in (0, 1)])
        owner, at = expand(*(np.searchsorted(keys, pair(side, np.tile(own, 2))) for own in (low, high + 1)))
        owner, points = owner % max(len(segment), 1), self.points[rows[at]]
        corners = [found.copy(), found.copy()]
        np.fmin.at(corners[0], owner, points)
        np.fmax.at(corners[1], owner, points)
        return np.where((distances(*corners) <= _FARTHEST_METRES)[:, None], (corners[0] + corners[1]) / 2, np.nan)

    def _parts(self, doors: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Return a code for each door's prefix, which is 0 for none, and its number."""
        prefix, value = door_parts(pl.lit(doors))
        found = pl.select(
            prefix=pl.when(prefix == "").then(0).otherwise(prefix.hash() % 2**31), value=value.fill_null(0)
        )
        return found["prefix"].to_numpy().astype(np.int64), found["value"].to_numpy()

    def _side(self, segment: np.ndarray, prefix: np.ndarray, odd: np.ndarray | int) -> np.ndarray:
        return located(self._sides[2], pair(2 * self._index.stretches[segment] + odd, prefix))

    @cached_property
    def _sides(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The buildings that have a point, by side and number: their keys and rows. Then what each side stands for."""
        index, buildings = self._index, self._index.buildings
        rows, (prefix, value) = (
            index.row_of(slice(None)),
            (own[buildings.door] for own in self._parts(index.parts["doors"]["key"])),
        )
        sides, side = np.unique(pair(2 * index.stretches[buildings.segment] + value % 2, prefix), return_inverse=True)
        keys, has_point = pair(side, value), np.flatnonzero(~np.isnan(self.of_rows(rows)[:, 0]))
        order = has_point[np.argsort(keys[has_point], kind="stable")]
        return keys[order], rows[order], sides
