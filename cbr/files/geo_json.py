"""GeoJSON Features as flat records, and result rows as Features."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError

# The column in which a reader gives each row's line, as well-known text in WGS 84, where that is asked for.
LINE = "cbr_line"
HOLDS_LINES = advised("The file holds lines.", "holds_lines")
# A row's point is taken from the first of these pairs that it has.
_POINTS = [("cbr_lon", "cbr_lat"), ("geometry_lon", "geometry_lat"), ("lon", "lat"), ("longitude", "latitude")]
_WGS_84 = re.compile(r"CRS84|4326|4269")


def is_collection(start: str) -> bool:
    """Say whether a text begins as a FeatureCollection does."""
    return bool(re.match(r'\s*\{(?:(?!"Feature").)*?(?:"FeatureCollection"|"features"\s*:\s*\[)', start, re.DOTALL))


def features_of(text: str) -> tuple[list[Any], str | None]:
    """Return a FeatureCollection's Features, and its coordinate system if it names another than WGS 84."""
    try:
        collection = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is cut off, or no valid GeoJSON: {error}") from None
    if not isinstance(collection.get("features"), list):
        raise InputError("it is no valid GeoJSON: it has no list of features")
    match collection.get("crs"):
        case {"properties": {"name": str(name)}} if not _WGS_84.search(name):
            return collection["features"], name
    return collection["features"], None


def flat_feature(feature: dict[str, Any], *, lines: bool) -> dict[str, Any]:
    """Return a Feature's properties, with its own id, and its point or with `lines` its line."""
    if not isinstance(properties := feature.get("properties", 0), dict | None):
        return feature
    properties = properties or {}
    if "id" in feature:
        has_own = any(name.lower() == "id" for name in properties)
        properties = {"feature_id" if has_own else "id": feature["id"]} | properties
    if lines:
        return properties | {LINE: _line_text(feature.get("geometry"))}
    match feature.get("geometry") if "cbr_lat" not in properties else None:
        case {"type": "Point", "coordinates": [lon, lat, *_]} | {"type": "MultiPoint", "coordinates": [[lon, lat, *_]]}:
            return {"lon": lon, "lat": lat} | properties
        case {"type": "Polygon", "coordinates": [list(ring), *_]}:
            return _middle(ring) | properties
        case {"type": "MultiPolygon", "coordinates": [[list(ring), *_], *_]}:
            return _middle(ring) | properties
    return properties


def _middle(ring: list[Any]) -> dict[str, float]:
    try:
        lons, lats = [point[0] for point in ring], [point[1] for point in ring]
        return {"lon": (min(lons) + max(lons)) / 2, "lat": (min(lats) + max(lats)) / 2}
    except (TypeError, ValueError, LookupError):
        return {}


def _line_text(geometry: Any) -> str | None:
    match geometry:
        case {"type": "LineString" | "MultiLineString" as kind, "coordinates": list(points)}:
            try:
                return line_text([points] if kind == "LineString" else points)
            except (TypeError, LookupError):
                return "damaged"
        case {"type": str(kind)}:
            return kind.upper()
    return None


def line_text(parts: Iterable[Iterable[Any]]) -> str:
    """Write a line of one or more parts as well-known text."""
    texts = ("(" + ", ".join(f"{point[0]} {point[1]}" for point in part) + ")" for part in parts)
    return f"MULTILINESTRING ({', '.join(texts)})"


def points_of(table: pl.DataFrame) -> pl.DataFrame:
    """Return the `lon` and `lat` of each row, or nulls."""
    columns = {column.name.lower(): column for column in table}
    pair = next(([columns[name] for name in names] for names in _POINTS if columns.keys() >= set(names)), None)
    blank = pl.repeat(None, table.height, dtype=pl.Float64, eager=True)
    lon, lat = (own.cast(pl.String).cast(pl.Float64, strict=False) for own in pair or (blank, blank))
    is_valid = (pl.col("lon").abs() <= 180) & (pl.col("lat").abs() <= 90)
    return pl.DataFrame({"lon": lon, "lat": lat}).select(pl.when(is_valid).then(pl.all()).name.keep())


def feature_texts(table: pl.DataFrame) -> Iterator[str]:
    """Yield each row as a Feature. One with no point has no geometry."""
    rows = table.write_ndjson().split("\n")
    for properties, (lon, lat) in zip(rows, points_of(table).iter_rows(), strict=False):
        geometry = "null" if lon is None else f'{{"type":"Point","coordinates":[{lon},{lat}]}}'
        yield f'{{"type":"Feature","properties":{properties},"geometry":{geometry}}}'
