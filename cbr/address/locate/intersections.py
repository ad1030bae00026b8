"""Where centrelines meet."""

import numpy as np
import polars as pl

from cbr.address.arrays import expand
from cbr.address.locate.geometry import Lines, distances, metres_per_degree

# A line that ends this near to another meets it.
_TOUCH_METRES = 3
_PIECE_METRES = 60


def meetings(lines: Lines, names: np.ndarray) -> pl.DataFrame:
    """Return the places where lines of different names meet: `line`, `other`, `lon` and `lat`, once each way round.

    Where a file splits its lines at every corner, two that only cross are a bridge and the road under it.
    """
    from scipy.spatial import KDTree

    line, start, stop, is_end = _short_pieces(lines)
    middles = (start + stop) / 2
    # The scale of the point nearest the pole keeps every distance at or below its true one.
    tree = KDTree(middles * metres_per_degree(middles).min(axis=0))
    one, other = tree.query_pairs(_PIECE_METRES + _TOUCH_METRES, output_type="ndarray").T
    is_other = names[line[one]] != names[line[other]]
    one, other = np.concatenate([one[is_other], other[is_other]]), np.concatenate([other[is_other], one[is_other]])
    scale = metres_per_degree(start[one])
    a, b, c, d = ((points - start[one]) * scale for points in (start[one], stop[one], start[other], stop[other]))

    found = []
    for side, (own, points) in enumerate(((a, start), (b, stop))):
        is_shared = np.minimum(np.hypot(*(own - c).T), np.hypot(*(own - d).T)) < 0.01
        touches = is_shared | is_end[one, side] & (_from_piece(own, c, d) < _TOUCH_METRES)
        found.append(_table(line[one[touches]], line[other[touches]], points[one[touches]]))
    touching = pl.concat(found)
    with np.errstate(divide="ignore", invalid="ignore"):
        on_one, on_other = _cross(c, d - c) / _cross(b, d - c), _cross(c, b) / _cross(b, d - c)
    at = np.flatnonzero((np.minimum(on_one, on_other) >= 0) & (np.maximum(on_one, on_other) <= 1))
    crossing = _table(line[one[at]], line[other[at]], start[one[at]] + (stop - start)[one[at]] * on_one[at, None])
    touching = pl.concat([touching, touching.select(line="other", other="line", lon="lon", lat="lat")]).unique()
    crossing = crossing.join(touching, on=["line", "other"], how="anti")
    is_split = len(np.unique(names)) * 1.5 < len(names) and crossing.height < 0.1 * touching.height
    return (touching if is_split else pl.concat([touching, crossing])).unique().sort(pl.all())


def _short_pieces(lines: Lines) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Cut the pieces short. Return each one's line, start and stop, and whether these are the ends of its line."""
    start, stop = lines.ends[:, :2], lines.ends[:, 2:]
    counts = np.ceil(distances(start, stop) / _PIECE_METRES).astype(int)
    piece, step = expand(np.zeros_like(counts), counts)
    cuts = [start[piece] + (stop - start)[piece] * ((step + n) / counts[piece])[:, None] for n in (0, 1)]
    line = lines.line[piece]
    breaks = (line[1:] != line[:-1]) | (distances(cuts[0][1:], cuts[1][:-1]) > 0.01)
    return line, cuts[0], cuts[1], np.column_stack([np.append(True, breaks), np.append(breaks, True)])


def _cross(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0]


def _from_piece(points: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    step = stop - start
    share = (((points - start) * step).sum(axis=1) / (step**2).sum(axis=1)).clip(0, 1)
    return np.hypot(*(start + step * share[:, None] - points).T)


def _table(line: np.ndarray, other: np.ndarray, points: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"line": line, "other": other, "lon": points[:, 0].round(7), "lat": points[:, 1].round(7)})
