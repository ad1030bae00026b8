"""Distances and lines. A point is a row of longitude and latitude."""

import numpy as np
import polars as pl

from cbr.advice import advised

METRES_PER_DEGREE = 111_200
_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"


def metres_per_degree(points: np.ndarray) -> np.ndarray:
    """Return the metres in a degree of longitude and of latitude at each point."""
    return np.column_stack([np.cos(np.radians(points[:, 1])), np.ones(len(points))]) * METRES_PER_DEGREE


def distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the metres between points that are near each other."""
    return np.hypot(*((one - other) * metres_per_degree(one)).T)


def pieces_of(texts: pl.Series) -> pl.DataFrame:
    """Return the straight pieces of lines in well-known text: `line`, `x`, `y`, `x2` and `y2`, in order.

    A text that is no line, or has a broken coordinate, gives none.
    """
    text, pair = pl.col("text"), pl.col("text").str.extract_groups(rf"^\s*({_NUMBER})\s+({_NUMBER})(?:\s|$)").struct
    return (
        texts.to_frame("text")
        .with_row_index("line")
        .filter(text.str.contains(r"(?i)^\s*(?:SRID=\d+;)?(?:MULTI)?LINESTRING"))
        .with_columns(text.str.extract_all(r"\([^()]+\)"))
        .explode("text", empty_as_null=False)
        .with_columns(text.str.strip_chars("()").str.split(","), part=pl.int_range(pl.len()))
        .explode("text", empty_as_null=False)
        .select("line", "part", x=pair[0].cast(pl.Float64, strict=False), y=pair[1].cast(pl.Float64, strict=False))
        .filter((pl.col("x") + pl.col("y")).is_finite().fill_null(False).all().over("line"))
        .with_columns(x2=pl.col("x").shift(-1), y2=pl.col("y").shift(-1))
        .filter(
            pl.col("part") == pl.col("part").shift(-1), (pl.col("x") != pl.col("x2")) | (pl.col("y") != pl.col("y2"))
        )
        .drop("part")
    )


def coordinate_fault(points: np.ndarray) -> str | None:
    """Say what is wrong with most of these points, if anything."""
    lon, lat = points[np.isfinite(points).all(axis=1) & (points != 0).any(axis=1)].T
    if 2 * ((np.abs(lon) > 180) | (np.abs(lat) > 180)).sum() > len(lon):
        return advised("the coordinates are no degrees.", "coordinates_crs")
    # No address lies south of 60 degrees, and in America every longitude does.
    if 2 * ((lat < -60) | (lat > 90)).sum() > len(lon):
        return "latitude and longitude are swapped"
    return None


def valid(points: np.ndarray) -> np.ndarray:
    """Return the points, with NaN for those that cannot be an address's. Many files write 0 for none."""
    lon, lat = points.T
    return np.where(
        ((np.abs(lon) <= 180) & (lat > -60) & (lat < 90) & (lon != 0) & (lat != 0))[:, None], points, np.nan
    )


class Lines:
    """Lines, numbered from 0, as their straight pieces."""

    def __init__(self, pieces: pl.DataFrame) -> None:
        self.line, self.ends = pieces["line"].to_numpy(), pieces.select("x", "y", "x2", "y2").to_numpy()
        self._lengths = distances(self.ends[:, :2], self.ends[:, 2:])
        self._reached = np.concatenate([[0], np.cumsum(self._lengths)])
        self._bounds = np.searchsorted(self.line, np.arange(int(self.line.max(initial=0)) + 2))

    def along(self, line: np.ndarray, share: np.ndarray, to_left: np.ndarray | float = 0) -> np.ndarray:
        """Return the points at a share of each line's length, moved some metres to its left."""
        first, stop = self._bounds[line], self._bounds[line + 1]
        wanted = self._reached[first] + share * (self._reached[stop] - self._reached[first])
        at = (np.searchsorted(self._reached, wanted) - 1).clip(first, stop - 1)
        start, step = self.ends[at, :2], self.ends[at, 2:] - self.ends[at, :2]
        scale = metres_per_degree(start)
        left = (step * scale / self._lengths[at, None])[:, ::-1] * [-1, 1] / scale
        return start + step * ((wanted - self._reached[at]) / self._lengths[at])[:, None] + left * np.c_[to_left]
