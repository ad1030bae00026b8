"""A list's coordinates: finding their columns, putting them into degrees, and saying what is wrong with them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.address.index.case_points import COORDINATES, PointReader, read_degrees
from cbr.address.locate.geometry import coordinate_fault, valid
from cbr.address.parse.column_parts import as_text
from cbr.advice import advised, preceded
from cbr.errors import InputError, unknown
from cbr.files.geometry import in_degrees, parsed_shapes
from cbr.schema import ROW, matching_header

PARTS = ("lon", "lat")
_ROWS_SEARCHED = 100
_MOST_ROWS_NAMED = 5


class CoordinateColumns(NamedTuple):
    """A table's columns of `lon` and `lat`, or twice its one column of shapes, and their coordinate system."""

    lon: str
    lat: str
    crs: str | None

    @classmethod
    def of(cls, table: pl.DataFrame, user_layout: Mapping[str, str], crs: str | None) -> "CoordinateColumns | None":
        """Find them by the user's word, their headers or their values. A blank in `user_layout` asks for none."""
        if are_dropped(user_layout):
            return None
        named = _named_columns(table, user_layout)
        if named:
            return cls(named["lon"], named["lat"], crs)
        shapes = _column_of_points(table)
        return cls(shapes, shapes, crs) if shapes else None

    def points(self, table: pl.DataFrame) -> np.ndarray:
        """Return each row's longitude and latitude, with NaN for what is no number."""
        if self.lon == self.lat:
            points = _points_in(table[self.lon])
        else:
            points = _as_points(as_text(table[self.lon]), as_text(table[self.lat]))
        return np.column_stack(in_degrees(self.crs, *points.T)) if self.crs else points


def are_dropped(user_layout: Mapping[str, str]) -> bool:
    """Say whether the user wants no coordinates read."""
    return any(user_layout.get(part) == "" for part in PARTS)


class ListCoordinates:
    """Reads the coordinates of a list, part by part. Its first part shows which columns hold them."""

    def __init__(self, first_part: pl.DataFrame, user_layout: Mapping[str, str], crs: str | None) -> None:
        self._are_dropped = are_dropped(user_layout)
        self._columns = CoordinateColumns.of(first_part, user_layout, crs)
        self._layout = {"lon": self._columns.lon, "lat": self._columns.lat} if self._columns else {}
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
        if not self._columns:
            return table
        points = self._columns.points(table)
        self._note_faults(table, points)
        reader = PointReader.of(table.columns)
        are_found_as_they_are = reader is not None and reader.columns == (self._columns.lon, self._columns.lat)
        return table if are_found_as_they_are and not self._columns.crs else _with_points(table, points)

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
    reader = PointReader.of(table.columns)
    by_headers = dict(zip(PARTS, reader.columns, strict=True)) if reader else {}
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
        names_points = column.dtype == pl.String and column.str.contains(r"(?i)POINT[ ZM]*\(").any()
        if (names_points or column.dtype == pl.Binary) and np.isfinite(_points_in(column)).any():
            return column.name
    return None


def _points_in(cells: pl.Series) -> np.ndarray:
    import shapely

    shapes = parsed_shapes(cells)
    is_point = (shapely.get_type_id(shapes) == shapely.GeometryType.POINT) & ~shapely.is_empty(shapes)
    points = np.full((len(shapes), 2), np.nan)
    points[is_point] = shapely.get_coordinates(shapes[is_point])
    return points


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
