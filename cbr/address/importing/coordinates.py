"""A list's coordinates: finding their columns, putting them into degrees, and saying what is wrong with them."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cbr.address.locate.geometry import coordinate_fault, valid
from cbr.address.locate.points import COORDINATES, as_points, coordinate_columns
from cbr.address.parse.columns import as_text
from cbr.advice import advised, preceded
from cbr.errors import InputError, unknown
from cbr.files.geometry import in_degrees
from cbr.schema import ROW, matching_header

PARTS = ("lon", "lat")
_POINT = r"(?i)^\s*POINT\s*Z?\s*\(\s*(\S+)\s+([^\s)]+)"


def with_coordinates(
    table: pl.DataFrame, given: Mapping[str, str], crs: str | None
) -> tuple[pl.DataFrame, dict[str, str], list[str]]:
    """Return the list with its coordinates where a search will find them, their columns, and notes on them.

    `given` may name the columns of `lon` and `lat`, or drop them. `crs` is their coordinate system.
    """
    usual = coordinate_columns(table.columns)
    names = dict(zip(PARTS, usual or (), strict=False)) | {part: given[part] for part in PARTS if part in given}
    if "" in names.values():
        return table.with_columns(pl.lit(None, pl.String).alias(name) for name in COORDINATES[0]), {}, []
    for part, name in names.items():
        if not (found := matching_header(name, table.columns)):
            raise InputError(unknown("column", name, table.drop(ROW, strict=False).columns))
        names[part] = found
    if len(names) == 1:
        raise InputError(advised("Only one coordinate is named.", "one_coordinate"))
    if names:
        points = as_points(*(as_text(table[names[part]]) for part in PARTS))
    elif shapes := [c for c in table if c.dtype == pl.String and c.head(100).str.contains(_POINT).any()]:
        names = dict.fromkeys(PARTS, shapes[0].name)
        points = as_points(*shapes[0].str.extract_groups(_POINT).struct.unnest())
    else:
        return table, {}, []
    if crs:
        points = np.column_stack(in_degrees(crs, *points.T))
    if crs or tuple(names[part] for part in PARTS) != usual:
        columns = zip(COORDINATES[0], points.T, strict=True)
        table = table.with_columns(pl.Series(name, own, nan_to_null=True) for name, own in columns)
    if fault := coordinate_fault(points):
        note = preceded(f"No row will be located by {names['lat']!r} and {names['lon']!r}: ", fault)
        if "swapped" in fault:
            note = advised(note, "swapped_coordinates", lat=names["lon"], lon=names["lat"])
        return table, {}, [note]
    if len(lost := np.flatnonzero(np.isnan(valid(points)[:, 0]))):
        rows = table[ROW].gather(lost[:5]) if ROW in table.columns else lost[:5] + 1
        return (
            table,
            names,
            [f"Rows with no sound coordinates: {len(lost):,}, such as row {', '.join(map(str, rows))}."],
        )
    return table, names, []
