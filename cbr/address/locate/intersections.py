"""Where centrelines meet."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.address.locate.geometry import Lines, distances, lengths, metres_per_degree
from cbr.address.locate.overlaps import Boxes, TooManyOverlaps, overlapping_pairs
from cbr.errors import InputError

# A line that ends this near to another meets it.
_TOUCH_METRES = 3
_SAME_POINT_METRES = 0.01
# Longer pieces are cut, as the box around a long diagonal would overlap many others.
_PIECE_METRES = 60
_DIGITS = 7

# Any file may need this many short pieces, and this many pairs of them compared. Each of its own pieces allows
# `_ALLOWED_PER_PIECE` more of both, which keeps time and memory linear in its size.
_SHORT_PIECES_ALLOWED = 1_000_000
_PAIRS_ALLOWED = 200_000
_ALLOWED_PER_PIECE = 10

# A file splits its lines at corners if it has more lines per name, and fewer crossings per touch, than these.
_SPLIT_LINES_PER_NAME = 1.5
_SPLIT_CROSSINGS_PER_TOUCH = 0.1


class _Pieces(NamedTuple):
    """Short straight pieces: each one's line, its two ends, and whether its line begins or ends there."""

    line: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    begins_line: np.ndarray
    ends_line: np.ndarray

    def take(self, positions: np.ndarray) -> "_Pieces":
        return _Pieces(*(column[positions] for column in self))


def intersections(lines: Lines, names: np.ndarray) -> pl.DataFrame:
    """Return the places where lines of different names meet: `line`, `other`, `lon` and `lat`, once each way round.

    `names` has a code for each line's name. Where a file splits its lines at every corner, two that only cross are
    a bridge and the road under it.
    """
    pieces = _short_pieces(lines)
    first, second = _near_pairs(pieces, names, _PAIRS_ALLOWED + _ALLOWED_PER_PIECE * len(lines.line))
    touching, crossing = _touches_and_crossings(
        pieces.take(np.concatenate([first, second])),
        pieces.take(np.concatenate([second, first])),
    )
    mirrored = touching.select(line="other", other="line", lon="lon", lat="lat")
    touching = pl.concat([touching, mirrored]).unique()
    crossing = crossing.join(touching.select("line", "other").unique(), on=["line", "other"], how="anti")

    has_short_lines = len(names) > _SPLIT_LINES_PER_NAME * len(np.unique(names))
    has_few_crossings = crossing.height < _SPLIT_CROSSINGS_PER_TOUCH * touching.height
    if has_short_lines and has_few_crossings:
        return touching.sort(pl.all())
    return pl.concat([touching, crossing]).unique().sort(pl.all())


def _short_pieces(lines: Lines) -> _Pieces:
    """Cut each piece into equal parts of at most `_PIECE_METRES`."""
    counts = np.ceil(lines.metres / _PIECE_METRES).astype(int)
    if counts.sum() > _SHORT_PIECES_ALLOWED + _ALLOWED_PER_PIECE * len(counts):
        raise InputError(
            f"The lines run {lines.metres.sum() / 1000:,.0f} km in only {len(counts):,} straight pieces, "
            "which streets do not. Check the order of their vertices. Nothing was stored."
        )
    piece = np.arange(len(counts)).repeat(counts)
    first_part = counts.cumsum() - counts
    part = np.arange(len(piece)) - first_part[piece]
    origin = lines.ends[piece, :2]
    step = lines.ends[piece, 2:] - origin
    start = origin + step * (part / counts[piece])[:, None]
    stop = origin + step * ((part + 1) / counts[piece])[:, None]

    line = lines.line[piece]
    has_gap = distances(start[1:], stop[:-1]) > _SAME_POINT_METRES
    is_break = (line[1:] != line[:-1]) | has_gap
    return _Pieces(line, start, stop, begins_line=np.append(True, is_break), ends_line=np.append(is_break, True))


def _near_pairs(pieces: _Pieces, names: np.ndarray, most_pairs: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of pieces of different names that lie near enough to touch or cross."""
    reach_metres = np.where(pieces.begins_line | pieces.ends_line, _TOUCH_METRES, 0) + _SAME_POINT_METRES
    reach = reach_metres[:, None] / metres_per_degree(pieces.start)
    boxes = Boxes(
        low=np.minimum(pieces.start, pieces.stop) - reach,
        high=np.maximum(pieces.start, pieces.stop) + reach,
        name=names[pieces.line],
    )
    try:
        return overlapping_pairs(boxes, most_pairs)
    except TooManyOverlaps as crowding:
        lon, lat = crowding.point
        raise InputError(
            f"Too many lines lie on top of each other near latitude {lat:.4f}, longitude {lon:.4f}: "
            f"more than {most_pairs:,} pairs of their pieces overlap. Check their geometry. Nothing was stored."
        ) from None


def _touches_and_crossings(piece: _Pieces, other: _Pieces) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Compare pieces pair by pair. Return the ends of `piece` that touch `other`, and the points where they cross."""
    scale = metres_per_degree(piece.start)

    def in_metres(points: np.ndarray) -> np.ndarray:
        """Return points as metres east and north of the piece's start."""
        return (points - piece.start) * scale

    def table(is_kept: np.ndarray, points: np.ndarray) -> pl.DataFrame:
        lon, lat = points[is_kept].round(_DIGITS).T
        return pl.DataFrame({"line": piece.line[is_kept], "other": other.line[is_kept], "lon": lon, "lat": lat})

    other_start = in_metres(other.start)
    other_stop = in_metres(other.stop)
    touching = []
    for points, is_line_end in ((piece.start, piece.begins_line), (piece.stop, piece.ends_line)):
        vertex = in_metres(points)
        to_nearer_end = np.minimum(lengths(vertex - other_start), lengths(vertex - other_stop))
        is_shared = to_nearer_end < _SAME_POINT_METRES
        is_near = _distance_to_piece(vertex, other_start, other_stop) < _TOUCH_METRES
        touching.append(table(is_shared | (is_line_end & is_near), points))

    share = _crossing_share(in_metres(piece.stop), other_start, other_stop)
    crossings = piece.start + (piece.stop - piece.start) * share[:, None]
    return pl.concat(touching), table(~np.isnan(share), crossings)


def _crossing_share(stop: np.ndarray, other_start: np.ndarray, other_stop: np.ndarray) -> np.ndarray:
    """Return how far along a piece from the origin to `stop` another crosses it, from 0 to 1, or NaN."""
    other_step = other_stop - other_start
    determinant = _cross_product(stop, other_step)
    # Parallel pieces divide by zero, and fail the test below.
    with np.errstate(divide="ignore", invalid="ignore"):
        share = _cross_product(other_start, other_step) / determinant
        other_share = _cross_product(other_start, stop) / determinant
    is_on_both = (np.minimum(share, other_share) >= 0) & (np.maximum(share, other_share) <= 1)
    return np.where(is_on_both, share, np.nan)


def _cross_product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]


def _distance_to_piece(points: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    step = stop - start
    share = ((points - start) * step).sum(axis=1) / (step**2).sum(axis=1)
    nearest = start + step * share.clip(0, 1)[:, None]
    return lengths(nearest - points)
