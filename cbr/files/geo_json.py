"""GeoJSON Features as flat records, and result rows as Features."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.documents import Record

if TYPE_CHECKING:
    import shapely

# The column in which a reader gives each row's whole shape, as well-known text in WGS 84, where that is asked for.
SHAPE = "cbr_shape"
HOLDS_LINES = advised("The file holds lines.", "holds_lines")
# A row's point is taken from the first of these pairs that it has.
_POINT_COLUMNS = [("cbr_lon", "cbr_lat"), ("geometry_lon", "geometry_lat"), ("lon", "lat"), ("longitude", "latitude")]
_WGS_84_NAME = re.compile(r"CRS84|4326|4269")
_COLLECTION_START = re.compile(r'\s*\{(?:(?!"Feature").)*?(?:"FeatureCollection"|"features"\s*:\s*\[)', re.DOTALL)


def may_be_collection(start: str) -> bool:
    """Say whether a text begins as a FeatureCollection does. `is_collection` tells for sure, from the whole."""
    return bool(_COLLECTION_START.match(start))


def is_collection(document: object) -> bool:
    """Say whether a document is a FeatureCollection, and not just a record with a field named `features`."""
    match document:
        case {"type": "FeatureCollection"} | {"features": [{"type": "Feature"}, *_]}:
            return True
    return False


def features_of(collection: object) -> list[object]:
    """Return a FeatureCollection's Features."""
    match collection:
        case {"features": list(features)}:
            return features
    raise InputError("it is no valid GeoJSON: it has no list of features")


def crs_of(collection: object) -> str | None:
    """Return a FeatureCollection's coordinate system, if it names another than WGS 84."""
    match collection:
        case {"crs": {"properties": {"name": str(name)}}} if not _WGS_84_NAME.search(name):
            return name
    return None


def flat_feature(feature: Record, *, whole_shape: bool) -> Record:
    """Return a Feature's properties, with its own id, and its point or else its `whole_shape`."""
    match feature:
        case {"properties": dict(properties)}:
            pass
        case {"properties": None}:
            properties = {}
        case _:
            return feature
    if "id" in feature:
        has_id_property = any(name.lower() == "id" for name in properties)
        id_column = "feature_id" if has_id_property else "id"
        properties = {id_column: feature["id"]} | properties
    if whole_shape:
        shape = _shape_of(feature.get("geometry"))
        return properties | {SHAPE: None if shape is None else shape.wkt}
    if "cbr_lat" in properties:
        return properties

    own_names = {name.lower(): name for name in properties}
    point = {own_names.get(name, name): degrees for name, degrees in _point_of(feature.get("geometry")).items()}
    record = point | properties
    # Properties named `lon` and `lat` win over the geometry, unless one is blank.
    if any(record[name] in (None, "", 0) for name in point):
        record |= point
    return record


def _point_of(geometry: object) -> Record:
    """Return the `lon` and `lat` of a point or of a place inside an area, and nothing for any other geometry."""
    match geometry:
        case {"type": "Point", "coordinates": [lon, lat, *_]} | {"type": "MultiPoint", "coordinates": [[lon, lat, *_]]}:
            return {"lon": lon, "lat": lat}
        case {"type": "Polygon" | "MultiPolygon"} if area := _shape_of(geometry):
            inside = area.point_on_surface()
            return {"lon": inside.x, "lat": inside.y}
    return {}


def _shape_of(geometry: object) -> "shapely.Geometry | None":
    """Return a GeoJSON geometry as Shapely's, or None if it is missing or damaged."""
    import shapely

    return shapely.from_geojson(json.dumps(geometry), on_invalid="fix")


def points_of(table: pl.DataFrame) -> pl.DataFrame:
    """Return the `lon` and `lat` of each row, or nulls where it has no valid point."""
    columns = {column.name.lower(): column for column in table}
    for lon_name, lat_name in _POINT_COLUMNS:
        if lon_name in columns and lat_name in columns:
            points = pl.DataFrame({"lon": columns[lon_name], "lat": columns[lat_name]})
            points = points.cast(pl.String).cast(pl.Float64, strict=False)
            is_valid = (pl.col("lon").abs() <= 180) & (pl.col("lat").abs() <= 90)
            return points.select(pl.when(is_valid).then(pl.all()).name.keep())
    return pl.DataFrame(schema={"lon": pl.Float64, "lat": pl.Float64}).clear(table.height)


def feature_texts(table: pl.DataFrame, geometries: Iterable[str | None] | None = None) -> Iterator[str]:
    """Yield each row as a Feature, with the geometry given for it as JSON, or else with its point if it has one."""
    if geometries is None:
        geometries = (_point_text(lon, lat) for lon, lat in points_of(table).iter_rows())
    rows = table.write_ndjson().split("\n")
    for properties, geometry in zip(rows, geometries, strict=False):
        yield f'{{"type":"Feature","properties":{properties},"geometry":{geometry or "null"}}}'


def _point_text(lon: float | None, lat: float | None) -> str | None:
    return None if lon is None else f'{{"type":"Point","coordinates":[{lon},{lat}]}}'
