"""Writing rows to a layer of a GIS file, through GDAL."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from cbr.files.geo_json import points_of
from cbr.files.geometry import WGS_84, RowShapes
from cbr.schema import ROW


def write_rows(
    path: Path, chunk: pl.DataFrame, names: Sequence[str], shapes: RowShapes | None, **options: object
) -> None:
    """Write rows under these column `names`, with their `shapes` or else as points. `options` are pyogrio's."""
    import pyogrio

    table = chunk.drop(ROW, strict=False)
    try:
        # A shapefile's layer of polygons may hold multipolygons too, of which GDAL warns though it stores them.
        with warnings.catch_warnings(action="ignore"):
            pyogrio.raw.write(
                path,
                shapes.as_wkb(chunk[ROW]) if shapes else _points_as_wkb(table),
                [_plain_values(column) for column in table],
                names,
                field_mask=[column.is_null().to_numpy() for column in table],
                geometry_type=shapes.kind if shapes else "Point",
                crs=shapes.crs if shapes else WGS_84,
                **options,
            )
    except RuntimeError as error:
        raise OSError(str(error)) from None


def _points_as_wkb(table: pl.DataFrame) -> np.ndarray:
    import shapely

    points = points_of(table)
    shapes = shapely.to_wkb(shapely.points(points.to_numpy()))
    shapes[points["lon"].is_null().to_numpy()] = None
    return shapes


def _plain_values(column: pl.Series) -> np.ndarray:
    """Return a column in a type that GDAL takes. Its gaps are passed apart, as a mask."""
    if column.dtype.is_integer() or column.dtype.is_float() or column.dtype == pl.Boolean:
        return column.fill_null(strategy="zero").to_numpy()
    return column.cast(pl.String).to_numpy()
