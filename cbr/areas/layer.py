"""One layer of areas with their fields, as a base keeps it."""

import re
from functools import cached_property

import numpy as np
import polars as pl
import shapely

from cbr.areas.zones import IN_SEVERAL, ON_BORDER, OUTSIDE, Zones
from cbr.files.geo_json import SHAPE

# Why a located row has no area.
NO_AREA = {OUTSIDE: "outside every area", ON_BORDER: "too near a border to tell", IN_SEVERAL: "in several areas"}
_NAMING_HEADERS = (r"name|label", r"ward|precinct|district|zone|tract|n(eighbou?r)?hood|beat|geoid")


class AreaLayer:
    """Polygons with fields of text. `table` has those fields, and each polygon as well-known binary in `SHAPE`."""

    def __init__(self, name: str, table: pl.DataFrame) -> None:
        self.name = name
        self.table = table
        self.fields = [column for column in table.columns if column != SHAPE]
        # Fields that tell the same areas apart share their zones.
        self._zones_by_grouping: dict[bytes, Zones] = {}

    @cached_property
    def naming_field(self) -> str:
        """The field by which a report counts rows, and a map names the areas."""

        def rank(field: str) -> tuple[bool, ...]:
            values = self.table[field]
            header_fits = [bool(re.search(pattern, field.lower())) for pattern in _NAMING_HEADERS]
            is_measure = bool(values.str.contains(r"^-?\d+\.\d{3}").any())
            is_layers_own = field.lower() in (self.name.lower(), self.name.lower().removesuffix("s"))
            return values.n_unique() > 1, not is_measure, is_layers_own, *header_fits, values.is_unique().all()

        return max(self.fields, key=rank)

    def values_at(self, field: str, places: pl.DataFrame) -> pl.DataFrame:
        """Return a field's `value` at each `lon` and `lat`, or as `why_none` one of `NO_AREA`.

        A place may be off by its `margin`, in metres.
        """
        values, zones = self.zones_of(field)
        lon, lat, margin = (places[name].to_numpy() for name in ("lon", "lat", "margin"))
        zone = pl.Series(zones.containing(lon, lat, np.nan_to_num(margin)))
        return pl.DataFrame(
            {
                "value": values.gather(zone.set(zone < 0, None)),
                "why_none": zone.replace_strict(NO_AREA, default=None, return_dtype=pl.String),
            }
        )

    def zones_of(self, field: str) -> tuple[pl.Series, Zones]:
        """Return a field's distinct values, and the zone that has each."""
        values = self.table[field].unique(maintain_order=True)
        numbers = {value: number for number, value in enumerate(values)}
        zone_of_area = np.array([numbers[value] for value in self.table[field]])
        grouping = zone_of_area.tobytes()
        if grouping not in self._zones_by_grouping:
            self._zones_by_grouping[grouping] = Zones(self._shapes, zone_of_area)
        return values, self._zones_by_grouping[grouping]

    @cached_property
    def _shapes(self) -> np.ndarray:
        return shapely.from_wkb(self.table[SHAPE].to_numpy())
