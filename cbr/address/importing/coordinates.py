"""A list's coordinates: finding their columns, putting them into degrees, and saying what is wrong with them."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cbr.address.locate.geometry import coordinate_fault, valid
from cbr.address.locate.points import COORDINATES, as_points, coordinate_columns
from cbr.address.parse.column_parts import as_text
from cbr.advice import advised, preceded
from cbr.errors import InputError, unknown
from cbr.files.geometry import in_degrees
from cbr.schema import ROW, matching_header

PARTS = ("lon", "lat")
_POINT_TEXT = r"(?i)^\s*POINT\s*Z?\s*\(\s*(\S+)\s+([^\s)]+)"
_ROWS_SEARCHED = 100
_MOST_ROWS_NAMED = 5


def with_coordinates(
    table: pl.DataFrame, user_layout: Mapping[str, str], crs: str | None
) -> tuple[pl.DataFrame, dict[str, str], list[str]]:
    """Return the list with its coordinates where a search will find them, their columns, and notes on them.

    `user_layout` may name the columns of `lon` and `lat`, or drop them with a blank. `crs` is their coordinate system.
    """
    if any(user_layout.get(part) == "" for part in PARTS):
        # A search looks for these names first, so it will not go on to the list's own.
        return _with_points(table, None), {}, []

    layout = _named_columns(table, user_layout)
    if layout:
        points = as_points(as_text(table[layout["lon"]]), as_text(table[layout["lat"]]))
    else:
        shapes = _column_of_point_texts(table)
        if shapes is None:
            return table, {}, []
        layout = dict.fromkeys(PARTS, shapes.name)
        lon, lat = shapes.str.extract_groups(_POINT_TEXT).struct.unnest()
        points = as_points(lon, lat)

    if crs:
        points = np.column_stack(in_degrees(crs, *points.T))
    if crs or (layout["lon"], layout["lat"]) != coordinate_columns(table.columns):
        table = _with_points(table, points)
    fault = coordinate_fault(points)
    if fault:
        return table, {}, [_fault_note(fault, layout)]
    return table, layout, _notes_on_lost_rows(table, points)


def _named_columns(table: pl.DataFrame, user_layout: Mapping[str, str]) -> dict[str, str]:
    """Return the columns of `lon` and `lat`, by the user's word or else by their headers: both or neither."""
    by_headers = dict(zip(PARTS, coordinate_columns(table.columns) or (), strict=False))
    layout = {}
    for part in PARTS:
        name = user_layout.get(part) or by_headers.get(part)
        if not name:
            continue
        header = matching_header(name, table.columns)
        if not header:
            raise InputError(unknown("column", name, table.drop(ROW, strict=False).columns))
        layout[part] = header
    if len(layout) == 1:
        raise InputError(advised("Only one coordinate is named.", "one_coordinate"))
    return layout


def _column_of_point_texts(table: pl.DataFrame) -> pl.Series | None:
    """Return the first column with well-known text such as `POINT (-72.5 42.5)`."""
    for column in table:
        if column.dtype == pl.String and column.head(_ROWS_SEARCHED).str.contains(_POINT_TEXT).any():
            return column
    return None


def _with_points(table: pl.DataFrame, points: np.ndarray | None) -> pl.DataFrame:
    """Add points, or blanks, under the names that a search looks for first."""
    lon, lat = COORDINATES[0]
    if points is None:
        blank = pl.lit(None, pl.String)
        return table.with_columns(blank.alias(lon), blank.alias(lat))
    return table.with_columns(
        pl.Series(lon, points[:, 0], nan_to_null=True),
        pl.Series(lat, points[:, 1], nan_to_null=True),
    )


def _fault_note(fault: str, layout: Mapping[str, str]) -> str:
    note = preceded(f"No row will be located by {layout['lat']!r} and {layout['lon']!r}: ", fault)
    if "swapped" in fault:
        return advised(note, "swapped_coordinates", lat=layout["lon"], lon=layout["lat"])
    return note


def _notes_on_lost_rows(table: pl.DataFrame, points: np.ndarray) -> list[str]:
    lost = np.flatnonzero(np.isnan(valid(points)[:, 0]))
    if not len(lost):
        return []
    first_lost = lost[:_MOST_ROWS_NAMED]
    rows = table[ROW].gather(first_lost) if ROW in table.columns else first_lost + 1
    return [f"Rows with no sound coordinates: {len(lost):,}, such as row {', '.join(map(str, rows))}."]
