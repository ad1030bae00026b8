"""Distances and lines. A point is a row of longitude and latitude."""

from functools import cached_property

import numpy as np
import polars as pl
import shapely

from cbr.address.index.case_points import NULL_ISLAND_DEGREES, SOUTHMOST
from cbr.advice import advised
from cbr.earth import METRES_PER_DEGREE

# The columns of a straight piece of line: its start, then its end.
PIECE_COLUMNS = ("x", "y", "x2", "y2")


def metres_per_degree(points: np.ndarray) -> np.ndarray:
    """Return the metres in a degree of longitude and of latitude at each point."""
    latitudes = np.radians(points[:, 1])
    shares = np.column_stack([np.cos(latitudes), np.ones(len(points))])
    return shares * METRES_PER_DEGREE


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Return the length of each row of x and y."""
    return np.hypot(vectors[:, 0], vectors[:, 1])


def distances(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Return the metres between points that are near each other."""
    return lengths((starts - stops) * metres_per_degree(starts))


def points_where(is_kept: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the points, with NaN for those that are not kept."""
    return np.where(is_kept[:, None], points, np.nan)


def pieces_of(shapes: np.ndarray) -> pl.DataFrame:
    """Return the straight pieces of Shapely's lines: `line`, `x`, `y`, `x2` and `y2`, in order.

    A shape that is no line, or has a broken coordinate, gives none.
    """
    line_types = [shapely.GeometryType.LINESTRING, shapely.GeometryType.MULTILINESTRING]
    lines = np.where(np.isin(shapely.get_type_id(shapes), line_types), shapes, np.array(None))
    parts, line_of_part = shapely.get_parts(lines, return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    vertices = pl.DataFrame(
        {"line": line_of_part[part].astype(np.uint32), "part": part, "x": points[:, 0], "y": points[:, 1]}
    )

    is_finite = (pl.col("x") + pl.col("y")).is_finite()
    vertices = vertices.filter(is_finite.all().over("line"))
    pieces = vertices.with_columns(x2=pl.col("x").shift(-1), y2=pl.col("y").shift(-1))
    is_within_part = pl.col("part") == pl.col("part").shift(-1)
    has_length = (pl.col("x") != pl.col("x2")) | (pl.col("y") != pl.col("y2"))
    return pieces.filter(is_within_part, has_length).drop("part")


def coordinate_fault(points: np.ndarray) -> str | None:
    """Say what is wrong with most of these points, if anything."""
    is_filled = np.isfinite(points).all(axis=1) & (points != 0).any(axis=1)
    lon, lat = points[is_filled].T
    is_no_degree = (np.abs(lon) > 180) | (np.abs(lat) > 180)
    if is_no_degree.sum() > len(lon) / 2:
        return advised("the coordinates are no degrees.", "coordinates_crs")
    # Every American longitude, read as a latitude, lies too far south.
    is_no_latitude = (lat < SOUTHMOST) | (lat > 90)
    if is_no_latitude.sum() > len(lon) / 2:
        return "latitude and longitude are swapped"
    return None


def valid(points: np.ndarray) -> np.ndarray:
    """Return the points, with NaN for those that cannot be an address's. Many files write 0 for none."""
    lon, lat = points.T
    is_in_range = (np.abs(lon) <= 180) & (lat > SOUTHMOST) & (lat < 90)
    is_filled = (lon != 0) & (lat != 0) & (np.abs(points).max(axis=1) >= NULL_ISLAND_DEGREES)
    return points_where(is_in_range & is_filled, points)


class Lines:
    """Lines, numbered from 0, as their straight pieces.

    Attributes:
        line: the line that each piece belongs to.
        ends: a row of `PIECE_COLUMNS` for each piece.
        metres: the length of each piece.
    """

    def __init__(self, pieces: pl.DataFrame) -> None:
        self.line = pieces["line"].to_numpy()
        self.ends = pieces.select(PIECE_COLUMNS).to_numpy()
        self.metres = distances(self.ends[:, :2], self.ends[:, 2:])
        # The distance to each piece's start, as if all lines were laid end to end.
        self._metres_before = np.concatenate([[0], np.cumsum(self.metres)])
        line_count = int(self.line.max(initial=0)) + 1
        self._first_piece = np.searchsorted(self.line, np.arange(line_count + 1))

    @cached_property
    def paths(self) -> tuple[np.ndarray, np.ndarray]:
        """The line of each unbroken run of pieces, and the run as a Shapely `LineString`."""
        starts = self.ends[:, :2]
        stops = self.ends[:, 2:]
        is_break = (self.line[1:] != self.line[:-1]) | (starts[1:] != stops[:-1]).any(axis=1)
        begins_path = np.append(True, is_break)
        path = begins_path.cumsum() - 1
        first_pieces = np.flatnonzero(begins_path)
        vertices = np.insert(stops, first_pieces, starts[first_pieces], axis=0)
        path_of_vertex = np.insert(path, first_pieces, path[first_pieces])
        return self.line[first_pieces], shapely.linestrings(vertices, indices=path_of_vertex)

    @cached_property
    def shapes(self) -> np.ndarray:
        """Each line as a Shapely `MultiLineString`."""
        line_of_path, paths = self.paths
        return shapely.multilinestrings(paths, indices=line_of_path)

    @cached_property
    def length(self) -> np.ndarray:
        """The metres of each line."""
        return np.diff(self._metres_before[self._first_piece])

    def along(self, line: np.ndarray, share: np.ndarray, to_left: np.ndarray | float = 0) -> np.ndarray:
        """Return the points at a share of each line's length, moved some metres to its left."""
        first_piece = self._first_piece[line]
        stop_piece = self._first_piece[line + 1]
        line_start = self._metres_before[first_piece]
        line_length = self._metres_before[stop_piece] - line_start
        distance = line_start + share * line_length

        piece = np.searchsorted(self._metres_before, distance) - 1
        piece = piece.clip(first_piece, stop_piece - 1)
        start = self.ends[piece, :2]
        step = self.ends[piece, 2:] - start
        share_of_piece = (distance - self._metres_before[piece]) / self.metres[piece]
        on_line = start + step * share_of_piece[:, None]

        scale = metres_per_degree(start)
        heading = step * scale / self.metres[piece, None]
        one_metre_left = heading[:, ::-1] * [-1, 1] / scale
        return on_line + one_metre_left * np.reshape(to_left, (-1, 1))
