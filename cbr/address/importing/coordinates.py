"""A list's coordinates: finding their columns, putting them into degrees, and saying what is wrong with them."""

import struct
from collections.abc import Mapping

import numpy as np
import polars as pl

from cbr.address.index.case_points import COORDINATES, PointReader, read_degrees
from cbr.address.locate.geometry import coordinate_fault, valid
from cbr.address.parse.column_parts import as_text
from cbr.advice import advised, preceded
from cbr.errors import InputError, unknown
from cbr.files.geometry import in_degrees
from cbr.schema import ROW, matching_header

PARTS = ("lon", "lat")
_POINT_TEXT = r"(?i)^\s*POINT\s*Z?\s*\(\s*(\S+)\s+([^\s)]+)"
_ROWS_SEARCHED = 100
_MOST_ROWS_NAMED = 5


class ListCoordinates:
    """Reads the coordinates of a list, part by part. Its first part shows which columns hold them.

    `user_layout` may name the columns of `lon` and `lat`, or drop them with a blank. `crs` is their coordinate system.
    """

    def __init__(self, first_part: pl.DataFrame, user_layout: Mapping[str, str], crs: str | None) -> None:
        self._crs = crs
        self._are_dropped = any(user_layout.get(part) == "" for part in PARTS)
        self._layout = {} if self._are_dropped else _named_columns(first_part, user_layout)
        self._shapes = None if self._are_dropped or self._layout else _column_of_points(first_part)
        if self._shapes:
            self._layout = dict.fromkeys(PARTS, self._shapes)
        self._fault: str | None = None
        self._sound_count = 0
        self._lost_count = 0
        self._lost_rows: list[int] = []

    @property
    def used_columns(self) -> dict[str, str]:
        """The columns of `lon` and `lat`, if rows will be located by them."""
        return {} if self._fault else self._layout

    def with_points(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return the next part of the list, with its coordinates where a search will find them."""
        if self._are_dropped:
            # A search looks for these names first, so it will not go on to the list's own.
            return _with_points(table, None)
        if not self._layout:
            return table
        if self._shapes:
            points = _points_in(table[self._shapes])
        else:
            points = _as_points(*(as_text(table[self._layout[part]]) for part in PARTS))
        if self._crs:
            points = np.column_stack(in_degrees(self._crs, *points.T))
        self._note_faults(table, points)
        are_found_as_they_are = (self._layout["lon"], self._layout["lat"]) == PointReader.of(table.columns)
        return table if are_found_as_they_are and not self._crs else _with_points(table, points)

    def notes(self) -> list[str]:
        """Return what is wrong with the coordinates of the parts so far."""
        if self._fault:
            return [_fault_note(self._fault, self._layout)]
        if not self._lost_count:
            return []
        examples = ", ".join(map(str, self._lost_rows[:_MOST_ROWS_NAMED]))
        return [f"Rows with no sound coordinates: {self._lost_count:,}, such as row {examples}."]

    def _note_faults(self, table: pl.DataFrame, points: np.ndarray) -> None:
        if not self._sound_count:
            self._fault = self._fault or coordinate_fault(points)
        lost = np.flatnonzero(np.isnan(valid(points)[:, 0]))
        first_lost = lost[:_MOST_ROWS_NAMED]
        row_numbers = table[ROW].to_numpy() if ROW in table.columns else np.arange(1, table.height + 1)
        self._lost_rows += row_numbers[first_lost].tolist()
        self._lost_count += len(lost)
        self._sound_count += len(points) - len(lost)


def _as_points(lon: pl.Series, lat: pl.Series) -> np.ndarray:
    """Return columns of text as rows of two numbers, with NaN for what is no number."""
    return np.column_stack([np.array([read_degrees(text) for text in texts], dtype=float) for texts in (lon, lat)])


def _named_columns(table: pl.DataFrame, user_layout: Mapping[str, str]) -> dict[str, str]:
    """Return the columns of `lon` and `lat`, by the user's word or else by their headers: both or neither."""
    by_headers = dict(zip(PARTS, PointReader.of(table.columns) or (), strict=False))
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


def _column_of_points(table: pl.DataFrame) -> str | None:
    """Return the first column with points as well-known text, such as `POINT (-72.5 42.5)`, or well-known binary."""
    for column in table.head(_ROWS_SEARCHED):
        if column.dtype in (pl.String, pl.Binary) and np.isfinite(_points_in(column)).any():
            return column.name
    return None


def _points_in(shapes: pl.Series) -> np.ndarray:
    if shapes.dtype == pl.Binary:
        return np.array([_binary_point(shape) for shape in shapes], dtype=float).reshape(-1, 2)
    return _as_points(*shapes.str.extract_groups(_POINT_TEXT).struct.unnest())


def _binary_point(shape: bytes | None) -> tuple[float, float]:
    """Read a point as GeoParquet stores it: a byte for the byte order, its type, and its coordinates."""
    if shape and len(shape) >= struct.calcsize("<BIdd"):
        byte_order = "<" if shape[0] else ">"
        _, shape_type, x, y = struct.unpack_from(f"{byte_order}BIdd", shape)
        # A point with a height or a measure has the type 1001, 2001 or 3001.
        if shape_type in (1, 1001, 2001, 3001):
            return x, y
    return np.nan, np.nan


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
