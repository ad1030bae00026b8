"""Coordinate systems, and the shapes of a GIS file's rows. Any other system than WGS 84 needs the extra `geo`."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.advice import advised
from cbr.errors import InputError, require_extra

if TYPE_CHECKING:
    import pyproj

WGS_84 = "EPSG:4326"
# About a millimetre.
DEGREE_DECIMALS = 8


def require_geo() -> None:
    """Say what to install, unless the extra `geo` is there."""
    require_extra("geo", "pyogrio", "pyproj")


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
        in_wgs_84 = parsed if self.crs == WGS_84 else shapes_in_degrees(parsed, self.crs)
        return shapely.to_geojson(in_wgs_84).tolist()


def parsed_shapes(cells: pl.Series) -> np.ndarray:
    """Return a column of well-known text or binary as flat Shapely geometries, with None for any other cell."""
    import shapely

    with warnings.catch_warnings(action="ignore"):
        if cells.dtype == pl.Binary:
            shapes = shapely.from_wkb(cells.to_numpy(), on_invalid="fix")
        else:
            # PostGIS writes the coordinate system first, and Shapely has no curves.
            texts = cells.cast(pl.String).str.normalize("NFKC").str.replace(r"(?i)^\s*SRID=\d+;", "")
            texts = texts.set(texts.str.contains(r"(?i)CURVE|CIRCULAR|SURFACE").fill_null(False), None)
            shapes = shapely.from_wkt(texts.to_numpy(), on_invalid="fix")
    return shapely.force_2d(shapes)


def commonest_kind(shapes: np.ndarray) -> str:
    """Name the commonest type among some Shapely geometries, for a message: `point`, `polygon` or `missing`."""
    kinds = Counter(shape.geom_type.lower() for shape in shapes if shape is not None)
    return max(kinds, key=kinds.__getitem__, default="missing")
