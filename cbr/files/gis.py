"""Reading GeoPackages, shapefiles and file geodatabases, in any coordinate system. These need the extra `geo`."""

import warnings
from collections.abc import Generator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.geo_json import HOLDS_LINES, SHAPE
from cbr.files.geometry import DEGREE_DECIMALS, WGS_84, RowShapes, require_geo, shapes_in_degrees
from cbr.files.geopackage import is_our_layer
from cbr.files.gis_datasets import Dataset, LayerContent, find_datasets, gdal_errors_explained, read_layer
from cbr.files.shapefile import WHOLE_NAMES
from cbr.files.table_file import TableFile
from cbr.schema import ROW

# Parts of GDAL's names for the geometries that each of `Hints.shapes` asks for.
_TYPES_SOUGHT = {None: ("Point",), "lines": ("Line", "Curve"), "areas": ("Polygon", "Surface")}


class _Layer(NamedTuple):
    name: str
    dataset: Dataset
    geometry_type: str


class GisFile(TableFile):
    """One layer of a GIS file. A point or an area gives `lon` and `lat`."""

    def shapes(self) -> RowShapes | None:
        content = self._content
        if content.shapes is None:
            return None
        return RowShapes(dict(enumerate(content.shapes, 1)), self._crs or WGS_84, content.geometry_type)

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        yield self._table.clear()
        yield self._table

    @cached_property
    def _content(self) -> LayerContent:
        require_geo()
        with gdal_errors_explained():
            layer = self._chosen_layer()
            return read_layer(layer.dataset, layer.name, self.source.encoding)

    @property
    def _crs(self) -> str | None:
        """The coordinate system that the user has named, or else the file's, if it has one."""
        crs = self.source.crs or self._content.crs
        return crs if crs and "undefined" not in crs.lower() else None

    @cached_property
    def _table(self) -> pl.DataFrame:
        content = self._content
        self.has_geometry = content.shapes is not None
        self._note_overruled_crs(content.crs)
        columns = [column.alias(WHOLE_NAMES.get(column.name, column.name)) for column in content.columns]
        names = [column.name for column in columns]
        if content.shapes is not None and "cbr_lat" not in names:
            columns += self._geometry_columns(content.shapes, {name.lower() for name in names})
        table = pl.DataFrame(columns)
        return table.with_columns(pl.int_range(1, table.height + 1, eager=True).alias(ROW))

    def _note_overruled_crs(self, file_crs: str | None) -> None:
        if self.source.crs and file_crs and self.source.crs.upper() != file_crs:
            shown = file_crs if file_crs.startswith("EPSG") else "another"
            self._note(f"{self.source.crs} is used, though {self.source} names its own coordinate system ({shown}).")

    def _chosen_layer(self) -> _Layer:
        """Return the layer that the user has named, or else the first that has the kind of geometry sought."""
        import pyogrio

        layers = {}
        for dataset in find_datasets(self.source.path):
            for name, geometry_type in pyogrio.list_layers(dataset.path):
                layers[name] = _Layer(name, dataset, geometry_type or "")
        if not layers:
            raise InputError("it holds no shapefile, GeoPackage or geodatabase with a layer")
        if self.source.sheet is not None:
            if self.source.sheet not in layers:
                raise InputError(f"it has no layer {self.source.sheet!r}, only {', '.join(layers)}")
            return layers[self.source.sheet]
        chosen = max(layers.values(), key=self._rank)
        if others := [repr(name) for name in layers if name != chosen.name]:
            self._note(advised(f"Read the layer {chosen.name!r}. Not read: {', '.join(others)}.", "other_layer"))
        return chosen

    def _rank(self, layer: _Layer) -> tuple[bool, bool, bool]:
        """Order the layers. Our own results go first where decisions are sought, in all sheets, and else last."""
        holds_results = is_our_layer(layer.dataset.path, layer.name)
        has_sought_type = any(name in layer.geometry_type for name in _TYPES_SOUGHT[self.hints.shapes])
        return holds_results == self.source.all_sheets, has_sought_type, bool(layer.geometry_type)

    def _geometry_columns(self, wkb: np.ndarray, taken_names: set[str]) -> list[pl.Series]:
        """Return each row's shape where shapes are sought, and else its `lon` and `lat`."""
        import shapely

        with warnings.catch_warnings(action="ignore"):
            shapes = shapely.force_2d(shapely.from_wkb(wkb, on_invalid="ignore"))
            if not self.hints.shapes:
                shapes = self._as_points(shapes)
        shapes = self._in_degrees(shapes)
        if self.hints.shapes:
            texts = shapely.to_wkt(shapes, rounding_precision=DEGREE_DECIMALS)
            return [pl.Series(SHAPE, texts.tolist(), pl.String)]
        prefix = "" if taken_names.isdisjoint({"lon", "lat"}) else "geometry_"
        bounds = shapely.bounds(shapes)
        lons = pl.Series(f"{prefix}lon", bounds[:, 0], nan_to_null=True)
        lats = pl.Series(f"{prefix}lat", bounds[:, 1], nan_to_null=True)
        return [column for column in (lons, lats) if column.name not in taken_names]

    def _as_points(self, shapes: np.ndarray) -> np.ndarray:
        """Return a point on each shape. A line has no one place, and gets none."""
        import shapely

        is_line = shapely.get_dimensions(shapes) == 1
        if is_line.any():
            self._note(HOLDS_LINES)
        points = shapely.point_on_surface(shapes)
        points[is_line] = None
        return points

    def _in_degrees(self, shapes: np.ndarray) -> np.ndarray:
        import shapely

        if self._crs:
            return shapes_in_degrees(shapes, self._crs)
        if (np.abs(shapely.get_coordinates(shapes)) > 180).any():
            raise InputError(advised("it names no coordinate system, and its coordinates are no degrees.", "crs"))
        self._note(advised(f"{self.source} names no coordinate system, so WGS 84 is assumed.", "assumed_crs"))
        return shapes
