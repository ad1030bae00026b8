"""Maps of a file's located rows, and of one answer with its rivals."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cbr.cycle.domain import Domain
from cbr.files.svg_map import Marker, map_svg

_MOST_ROWS = 10_000


class FileMap:
    """Collects the places of a file's results. Of a long file it keeps an even sample."""

    def __init__(self) -> None:
        self._places = pl.DataFrame(schema={"lon": pl.Float64, "lat": pl.Float64, "is_listed": pl.Boolean})

    def add(self, results: pl.DataFrame) -> None:
        """Take in one chunk's results."""
        if "cbr_located" in results.columns:
            lon, lat = (pl.col(f"cbr_{name}").cast(pl.Float64, strict=False).alias(name) for name in ("lon", "lat"))
            own = results.select(lon, lat, is_listed=pl.col("cbr_located") == "point").drop_nulls()
            self._places = pl.concat([self._places, own]).unique().bottom_k(_MOST_ROWS, by=pl.col("lon").hash())

    def svg(self, domain: Domain) -> str | None:
        """Draw the map, or return None if no row is located."""
        if domain.locating is None:
            return None
        kinds = {True: "at a listed point", False: "by neighbours or streets"}
        markers = [Marker(lon, lat, kinds[is_listed]) for lon, lat, is_listed in self._places.iter_rows()]
        return map_svg(markers, domain.locating.background) if markers else None


def choices_map(domain: Domain, ids: Sequence[str], place: tuple[float, float] | None) -> str | None:
    """Draw cases by their position among the choices, and the longitude and latitude of the query if it has them."""
    if domain.locating is None:
        return None
    rows = domain.matcher.rows_of(ids)
    points = domain.locating.points(np.array([rows.get(key, -1) for key in ids], dtype=int))
    markers = [
        Marker(lon, lat, "choice", str(at)) for at, (lon, lat) in enumerate(points.tolist(), 1) if not np.isnan(lon)
    ]
    markers += [Marker(*place, "this address", "•")] if place else []
    return map_svg(markers, domain.locating.background) if markers else None
