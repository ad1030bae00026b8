"""Where centrelines meet."""

import numpy as np
import polars as pl
import shapely

from cbr.address.locate.geometry import Lines, metres_per_degree
from cbr.errors import InputError

# A line that ends this near to another meets it.
_TOUCH_METRES = 3
_DIGITS = 7
_PATHS_PER_QUERY = 200

# Any file may have this many pairs of lines that come near each other. Each of its lines allows `_PAIRS_PER_LINE` more,
# which keeps memory linear in its size.
_PAIRS_ALLOWED = 200_000
_PAIRS_PER_LINE = 20

# A file splits its lines at corners if it has more lines per name, and fewer crossings per touch, than these.
_SPLIT_LINES_PER_NAME = 1.5
_SPLIT_CROSSINGS_PER_TOUCH = 0.1


def intersections(lines: Lines, names: np.ndarray) -> pl.DataFrame:
    """Return the places where lines of different names meet: `line`, `other`, `lon` and `lat`, once each way round.

    `names` has a code for each line's name. Where a file splits its lines at every corner, two that only cross are
    a bridge and the road under it.
    """
    paths = _FlatPaths(lines)
    first, second = paths.near_pairs(names)
    touching = pl.concat(
        [paths.shared_vertices(first, second), paths.near_ends(first, second), paths.near_ends(second, first)]
    )
    touching = _both_ways(touching)
    crossing = _both_ways(paths.crossings(first, second))
    crossing = crossing.join(touching.select("line", "other").unique(), on=["line", "other"], how="anti")

    has_short_lines = len(names) > _SPLIT_LINES_PER_NAME * len(np.unique(names))
    has_few_crossings = crossing.height < _SPLIT_CROSSINGS_PER_TOUCH * touching.height
    if has_short_lines and has_few_crossings:
        return touching.sort(pl.all())
    return pl.concat([touching, crossing]).sort(pl.all())


def _both_ways(meetings: pl.DataFrame) -> pl.DataFrame:
    mirrored = meetings.select(line="other", other="line", lon="lon", lat="lat")
    return pl.concat([meetings, mirrored]).unique()


class _FlatPaths:
    """The unbroken parts of some lines, on a plane that is measured in metres.

    Methods that compare them take two arrays of positions, and return the places where each pair meets.
    """

    def __init__(self, lines: Lines) -> None:
        middle = np.median(lines.ends[:, :2], axis=0, keepdims=True)
        self._scale = metres_per_degree(middle)
        self._line, in_degrees = lines.paths
        self._shapes = shapely.transform(in_degrees, lambda points: points * self._scale)

    def near_pairs(self, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pairs of different names that come near enough to touch or cross, each once."""
        tree = shapely.STRtree(self._shapes)
        path_names = names[self._line]
        most_pairs = _PAIRS_ALLOWED + _PAIRS_PER_LINE * len(self._shapes)
        batches = []
        pair_count = 0
        for start in range(0, len(self._shapes), _PATHS_PER_QUERY):
            shapes = self._shapes[start : start + _PATHS_PER_QUERY]
            reach = shapely.bounds(shapes) + np.array([-1, -1, 1, 1]) * _TOUCH_METRES
            first, second = tree.query(shapely.box(*reach.T))
            first += start
            pairs = np.array([first, second])[:, path_names[first] < path_names[second]]
            pairs = pairs[:, shapely.dwithin(self._shapes[pairs[0]], self._shapes[pairs[1]], _TOUCH_METRES)]
            batches.append(pairs)
            pair_count += pairs.shape[1]
            if pair_count > most_pairs:
                raise self._crowding_error(np.bincount(pairs[0]).argmax(), most_pairs)
        first, second = np.concatenate(batches, axis=1)
        return first, second

    def shared_vertices(self, first: np.ndarray, second: np.ndarray) -> pl.DataFrame:
        """Return the vertices that both paths of a pair have."""
        vertices = shapely.extract_unique_points(self._shapes)
        return self._meetings(first, second, shapely.intersection(vertices[first], vertices[second]))

    def near_ends(self, first: np.ndarray, second: np.ndarray) -> pl.DataFrame:
        """Return the ends of a pair's first path that lie near its second."""
        tables = []
        for end in (0, -1):
            points = shapely.get_point(self._shapes[first], end)
            is_near = shapely.dwithin(points, self._shapes[second], _TOUCH_METRES)
            tables.append(self._meetings(first[is_near], second[is_near], points[is_near]))
        return pl.concat(tables)

    def crossings(self, first: np.ndarray, second: np.ndarray) -> pl.DataFrame:
        """Return the points that both paths of a pair pass through."""
        return self._meetings(first, second, shapely.intersection(self._shapes[first], self._shapes[second]))

    def _meetings(self, first: np.ndarray, second: np.ndarray, places: np.ndarray) -> pl.DataFrame:
        """Return a row for each point of each pair's place."""
        points, pair = shapely.get_coordinates(places, return_index=True)
        lon, lat = (points / self._scale).round(_DIGITS).T
        return pl.DataFrame(
            {"line": self._line[first[pair]], "other": self._line[second[pair]], "lon": lon, "lat": lat}
        )

    def _crowding_error(self, path: np.intp, most_pairs: int) -> InputError:
        lon, lat = (shapely.get_coordinates(self._shapes[path]) / self._scale)[0]
        return InputError(
            f"Too many lines lie on top of each other near latitude {lat:.4f}, longitude {lon:.4f}: "
            f"more than {most_pairs:,} pairs of them meet. Check their geometry. Nothing was stored."
        )
