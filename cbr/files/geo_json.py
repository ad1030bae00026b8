"""GeoJSON Features as flat records, and result rows as Features."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.documents import Record

# The column in which a reader gives each row's line, as well-known text in WGS 84, where that is asked for.
LINE = "cbr_line"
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


def flat_feature(feature: Record, *, lines: bool) -> Record:
    """Return a Feature's properties, with its own id, and its point or with `lines` its line."""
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
    if lines:
        return properties | {LINE: _geometry_text(feature.get("geometry"))}
    if "cbr_lat" in properties:
        return properties
    point = _point_of(feature.get("geometry"))
    record = point | properties
    # Properties named `lon` and `lat` win over the geometry, unless they are blank.
    if point and all(properties.get(name) in (None, "") for name in point):
        record |= point
    return record


def _point_of(geometry: object) -> Record:
    """Return the `lon` and `lat` of a point or of the middle of an area, and nothing for any other geometry."""
    match geometry:
        case {"type": "Point", "coordinates": [lon, lat, *_]} | {"type": "MultiPoint", "coordinates": [[lon, lat, *_]]}:
            return {"lon": lon, "lat": lat}
        case {"type": "Polygon", "coordinates": [list(ring), *_]}:
            return _middle_of_bounds(ring)
        case {"type": "MultiPolygon", "coordinates": [[list(ring), *_], *_]}:
            return _middle_of_bounds(ring)
    return {}


def _middle_of_bounds(ring: Sequence[Sequence[float]]) -> Record:
    try:
        lons = [point[0] for point in ring]
        lats = [point[1] for point in ring]
        middle_lon = (min(lons) + max(lons)) / 2
        middle_lat = (min(lats) + max(lats)) / 2
    except (TypeError, ValueError, LookupError):
        return {}
    return {"lon": middle_lon, "lat": middle_lat}


def _geometry_text(geometry: object) -> str | None:
    """Return a line as well-known text, and for any other geometry its type, which a message can name."""
    match geometry:
        case {"type": "LineString" | "MultiLineString" as kind, "coordinates": list(coordinates)}:
            try:
                return line_text([coordinates] if kind == "LineString" else coordinates)
            except (TypeError, LookupError):
                return "damaged"
        case {"type": str(kind)}:
            return kind.upper()
    return None


def line_text(parts: Iterable[Iterable[Sequence[float]]]) -> str:
    """Write a line of one or more parts as well-known text."""
    part_texts = []
    for part in parts:
        points = ", ".join(f"{point[0]} {point[1]}" for point in part)
        part_texts.append(f"({points})")
    return f"MULTILINESTRING ({', '.join(part_texts)})"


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
