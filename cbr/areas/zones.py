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

    def containing(self, lon: np.ndarray, lat: np.ndarray, margin: np.ndarray) -> np.ndarray:
        """Return the zone of each point. One within its `margin` of a border, in metres, is `ON_BORDER`."""
        placed = np.flatnonzero(np.isfinite(lon + lat))
        lon = lon[placed]
        lat = lat[placed]
        # A degree of longitude is the shorter one, so this reach is never too small.
        reach = margin[placed] / METRES_PER_DEGREE / np.cos(np.radians(lat))
        point, zone = self._tree.query(shapely.box(lon - reach, lat - reach, lon + reach, lat + reach))
        is_inside = shapely.intersects_xy(self.shapes[zone], lon[point], lat[point])
        is_near_border = shapely.dwithin(self._borders[zone], shapely.points(lon[point], lat[point]), reach[point])

        zones = np.full(len(placed), OUTSIDE)
        zones[point[is_inside]] = zone[is_inside]
        zones[np.bincount(point[is_inside], minlength=len(placed)) > 1] = IN_SEVERAL
        zones[point[is_near_border]] = ON_BORDER
        all_zones = np.full(len(margin), UNPLACED)
        all_zones[placed] = zones
        return all_zones
