"""From a user's table of polygons to a layer of areas."""

import re

import numpy as np
import polars as pl
import shapely

from cbr.advice import advised
from cbr.areas.layer import AreaLayer
from cbr.errors import InputError
from cbr.files.geo_json import SHAPE
from cbr.files.geometry import commonest_kind, parsed_shapes, shapes_in_degrees
from cbr.schema import ROW, text_frame

_POLYGONS = [shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON]
_ROWS_SEARCHED = 20
_ROWS_NAMED = 5


def layer_name(file_name: str) -> str:
    """Return the name of the layer that a file holds: `city_wards` for `City wards.geojson.gz`."""
    stem, _, _ = file_name.partition(".")
    return "_".join(re.findall(r"[^\W_]+", stem.lower())) or "areas"


def read_areas(name: str, table: pl.DataFrame, crs: str | None) -> tuple[AreaLayer, list[str]]:
    """Return a table's polygons with their fields, and notes on its rows. `crs` is that of well-known text."""
    shape_column = _column_of_shapes(table)
    shapes = parsed_shapes(table[shape_column])
    areas = _as_areas(shapes)
    is_area = ~shapely.is_empty(areas)
    if not is_area.any():
        raise InputError(advised(f"The file has no areas. Its geometry is {commonest_kind(shapes)}.", "no_areas"))
    areas = shapes_in_degrees(areas[is_area], crs) if crs else areas[is_area]
    _require_degrees(areas)
    # Published polygons often cross themselves a little.
    areas = shapely.make_valid(areas, method="structure", keep_collapsed=False)

    own_columns = [column for column in table if column.name != shape_column and not column.name.startswith("cbr_")]
    numbers = pl.int_range(1, table.height + 1, eager=True).alias("area")
    fields = text_frame(pl.DataFrame(own_columns or [numbers])).drop(ROW).filter(is_area)
    stored = fields.with_columns(pl.Series(SHAPE, shapely.to_wkb(areas).tolist(), pl.Binary))
    return AreaLayer(name, stored), _notes_on_lost_rows(table[ROW].filter(~is_area))


def _column_of_shapes(table: pl.DataFrame) -> str:
    if SHAPE in table.columns:
        return SHAPE
    for column in table:
        if column.dtype in (pl.String, pl.Binary):
            first_shapes = parsed_shapes(column.drop_nulls().head(_ROWS_SEARCHED))
            if np.isin(shapely.get_type_id(first_shapes), _POLYGONS).any():
                return column.name
    raise InputError("The file has no areas. Use GeoJSON, a GeoPackage, a shapefile, or a column of well-known text.")


def _as_areas(shapes: np.ndarray) -> np.ndarray:
    """Return the polygons of each shape as one, which is empty for a shape that has none."""
    members, shape_of_member = shapely.get_parts(shapes, return_index=True)
    parts, member_of_part = shapely.get_parts(members, return_index=True)
    is_polygon = (shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)
    areas = np.full(len(shapes), shapely.MultiPolygon())
    if is_polygon.any():
        shapely.multipolygons(parts[is_polygon], indices=shape_of_member[member_of_part][is_polygon], out=areas)
    return areas


def _require_degrees(areas: np.ndarray) -> None:
    is_degrees = np.abs(shapely.get_coordinates(areas)) <= (360, 90)
    if not is_degrees.all():
        raise InputError(advised("The areas cannot be placed: their coordinates are no degrees.", "coordinates_crs"))


def _notes_on_lost_rows(rows: pl.Series) -> list[str]:
    if rows.is_empty():
        return []
    examples = ", ".join(map(str, rows.head(_ROWS_NAMED)))
    return [f"Rows whose geometry is missing, damaged or no area are left out: {len(rows):,}, such as row {examples}."]
