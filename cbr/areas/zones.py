"""Point in polygon, with a margin of error."""

import numpy as np
import shapely

from cbr.earth import METRES_PER_DEGREE

# What `Zones.containing` gives in place of a zone's number.
UNPLACED = -1
OUTSIDE = -2
ON_BORDER = -3
IN_SEVERAL = -4


class Zones:
    """Areas joined by a number, as the precincts of one ward are. The borders within a zone do not count."""

    def __init__(self, areas: np.ndarray, zone_of_area: np.ndarray) -> None:
        by_zone = np.argsort(zone_of_area, kind="stable")
        first_of_zone = np.flatnonzero(np.diff(zone_of_area[by_zone])) + 1
        groups = np.split(areas[by_zone], first_of_zone)
        self.shapes = np.array([group[0] if len(group) == 1 else shapely.union_all(group) for group in groups])
        self._borders = shapely.boundary(self.shapes)
        shapely.prepare(self.shapes)
        shapely.prepare(self._borders)
        self._tree = shapely.STRtree(self.shapes)
        self._last = b"", np.zeros(0, int)

    def containing(self, lon: np.ndarray, lat: np.ndarray, margin: np.ndarray) -> np.ndarray:
        """Return the zone of each point. One within its `margin` of a border, in metres, is `ON_BORDER`."""
        # The same rows are asked for by each kept field, and again to count them.
        asked = np.concatenate([lon, lat, margin]).tobytes()
        last_asked, zones = self._last
        if asked != last_asked:
            is_placed = np.isfinite(lon + lat)
            zones = np.full(len(lon), UNPLACED)
            zones[is_placed] = self._around(lon[is_placed], lat[is_placed])
            estimated = np.flatnonzero(is_placed & (margin > 0))
            zones[estimated[self._near_border(lon[estimated], lat[estimated], margin[estimated])]] = ON_BORDER
            self._last = asked, zones
        return zones

    def _around(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        point, zone = self._tree.query(shapely.points(lon, lat))
        is_inside = shapely.intersects_xy(self.shapes[zone], lon[point], lat[point])
        zones = np.full(len(lon), OUTSIDE)
        zones[point[is_inside]] = zone[is_inside]
        zones[np.bincount(point[is_inside], minlength=len(lon)) > 1] = IN_SEVERAL
        return zones

    def _near_border(self, lon: np.ndarray, lat: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """Return the positions of the points that lie within so many metres of a border."""
        # A degree of longitude is the shorter one, so this reach is never too small.
        reach = metres / METRES_PER_DEGREE / np.cos(np.radians(lat))
        point, zone = self._tree.query(shapely.box(lon - reach, lat - reach, lon + reach, lat + reach))
        return point[shapely.dwithin(self._borders[zone], shapely.points(lon[point], lat[point]), reach[point])]
