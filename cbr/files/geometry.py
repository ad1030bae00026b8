"""Coordinate systems, and the shapes of a GIS file's rows. These need the extra `geo`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from cbr.advice import advised
from cbr.errors import InputError, require_extra

if TYPE_CHECKING:
    import pyproj

WGS_84 = "EPSG:4326"
# About a millimetre.
DEGREE_DECIMALS = 8


def require_geo() -> None:
    """Say what to install, unless the extra `geo` is there."""
    require_extra("geo", "pyogrio", "pyproj", "shapely")


def in_degrees(crs: str, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the longitudes and latitudes in WGS 84 of points in a coordinate system."""
    lon, lat = _transformer(crs).transform(x.tolist(), y.tolist())
    return np.round(lon, DEGREE_DECIMALS), np.round(lat, DEGREE_DECIMALS)


def shapes_in_degrees(shapes: np.ndarray, crs: str) -> np.ndarray:
    """Return Shapely geometries in WGS 84, with no heights."""
    import shapely

    return shapely.transform(shapes, lambda points: np.column_stack(in_degrees(crs, *points.T)))


@cache
def _transformer(crs: str) -> "pyproj.Transformer":
    require_geo()
    import pyproj

    try:
        return pyproj.Transformer.from_crs(crs, WGS_84, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(advised(f"the coordinate system {crs[:60]!r} is not known.", "coordinates_crs")) from None


@dataclass(frozen=True)
class RowShapes:
    """The geometry of each row of an input, to be written out again.

    Attributes:
        by_row: for each row's number, its geometry as well-known binary or as GeoJSON text, or None.
        crs: the coordinate system that the geometries are in.
        kind: GDAL's name for their type, such as `Polygon Z`.
    """

    by_row: Mapping[int, bytes | str | None]
    crs: str = WGS_84
    kind: str = "Unknown"

    def as_wkb(self, rows: Iterable[int]) -> np.ndarray:
        """Return these rows' geometries as well-known binary, in `crs`."""
        import shapely

        shapes = [self.by_row[row] for row in rows]
        for position, shape in enumerate(shapes):
            if isinstance(shape, str):
                shapes[position] = shapely.to_wkb(shapely.from_geojson(shape, on_invalid="ignore"))
        return np.array(shapes, dtype=object)

    def as_geojson(self, rows: Iterable[int]) -> list[str | None]:
        """Return these rows' geometries as GeoJSON text, in WGS 84."""
        shapes = [self.by_row[row] for row in rows]
        if not any(isinstance(shape, bytes) for shape in shapes):
            return [shape if isinstance(shape, str) else None for shape in shapes]
        import shapely

        parsed = shapely.from_wkb(np.array(shapes, dtype=object), on_invalid="ignore")
        return shapely.to_geojson(shapes_in_degrees(parsed, self.crs)).tolist()
