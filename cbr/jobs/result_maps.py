"""Maps of a file's located rows, and of one answer with its rivals."""

from collections.abc import Sequence

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.kept import NOTHING_KEPT, AreaField
from cbr.files.svg_map import Marker, Outlines, map_svg

LonLat = tuple[float, float]
_MOST_ROWS = 10_000


class FileMap:
    """Collects the places of a file's results. Of a long file it keeps an even sample."""

    def __init__(self) -> None:
        self._places = pl.DataFrame(schema={"lon": pl.Float64, "lat": pl.Float64, "is_listed": pl.Boolean})

    def add(self, results: pl.DataFrame) -> None:
        """Take in one chunk's results."""
        if "cbr_located" not in results.columns:
            return
        new_places = results.select(
            lon=pl.col("cbr_lon").cast(pl.Float64, strict=False),
            lat=pl.col("cbr_lat").cast(pl.Float64, strict=False),
            is_listed=pl.col("cbr_located") == "point",
        )
        places = pl.concat([self._places, new_places.drop_nulls()]).unique()
        self._places = places.bottom_k(_MOST_ROWS, by=pl.col("lon").hash())

    def svg(self, domain: Domain, area_fields: Sequence[AreaField]) -> str | None:
        """Draw the map, with the areas of these fields, or return None if no row is located."""
        if domain.locating is None:
            return None
        kinds = {True: "at a listed point", False: "by neighbours or streets"}
        markers = [Marker(lon, lat, kinds[is_listed]) for lon, lat, is_listed in self._places.iter_rows()]
        return map_svg(markers, domain.locating.background, _outlines(area_fields)) if markers else None


def choices_map(domain: Domain, ids: Sequence[str], place: LonLat | None, own_point: LonLat | None) -> str | None:
    """Draw cases, numbered as the choices are, the answer's `place`, and the point that the row gives of itself."""
    if domain.locating is None:
        return None
    markers = []
    for number, point in enumerate(domain.locating.points(ids), 1):
        if point:
            markers.append(Marker(*point, "choice", str(number)))
    if place:
        markers.append(Marker(*place, "this address", "•"))
    if own_point:
        markers.append(Marker(*own_point, "the row's own coordinates", "×"))
    outlines = _outlines(NOTHING_KEPT.counted_fields(domain))
    return map_svg(markers, domain.locating.background, outlines) if markers else None


def _outlines(area_fields: Sequence[AreaField]) -> list[Outlines]:
    outlines = []
    for layer, field in area_fields:
        values, zones = layer.zones_of(field)
        outlines.append(Outlines(zones.shapes, values.to_list()))
    return outlines
